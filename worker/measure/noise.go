package measure

// noiseBranches is enough to clear the largest branch predictors measured; it takes about half a millisecond.
const noiseBranches = 160_000

// noise makes a core forget the branches of earlier runs. A predictor learns a small instance by
// heart, so that its fifth run would take a quarter of the time that anybody solving it once sees.
// Every mispredicted branch evicts a remembered one.
type noise struct {
	state uint64
	sink  [8]uint32
}

func (n *noise) make() {
	for range noiseBranches / len(n.sink) {
		n.state = n.state*6364136223846793005 + 1442695040888963407 // Knuth's generator; its high bits are good.
		// Written out, because each branch must have its own address.
		bits := n.state >> 56
		if bits&1 != 0 {
			n.sink[0]++
		}
		if bits&2 != 0 {
			n.sink[1]++
		}
		if bits&4 != 0 {
			n.sink[2]++
		}
		if bits&8 != 0 {
			n.sink[3]++
		}
		if bits&16 != 0 {
			n.sink[4]++
		}
		if bits&32 != 0 {
			n.sink[5]++
		}
		if bits&64 != 0 {
			n.sink[6]++
		}
		if bits&128 != 0 {
			n.sink[7]++
		}
	}
}
