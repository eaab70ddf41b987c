package maxflow

// P2R is Goldberg, "Two-level push-relabel algorithm for the maximum flow problem" (2009):
// highest-label push-relabel that sends a neighbour no more than it can pass on at once.
// It takes O(n²√m) time.
//
// Departure, which changes no push or relabel: the search for an admissible arc also notes the
// lowest neighbour, so a relabel scans only the arcs before the current one.
func P2R() Algorithm {
	return Algorithm{
		Name: "p2r", Summary: "two-level push-relabel (Goldberg)",
		files:  []string{"residual.go", "preflow.go", "refund.go", "incremental.go", "p2r.go"},
		narrow: func() engine { return new(p2r[uint32]) },
		wide:   func() engine { return new(p2r[int64]) },
	}
}

type p2r[C capacity] struct {
	incremental[C]
}

func (p *p2r[C]) findCut() bool {
	p.start()
	if p.sparse() && !p.update() {
		return false
	}
	for u := p.choose(); p.highest > 0; u = p.choose() {
		scans := p.ArcScans
		stuck := p.step(u, p.highest)
		if p.poller.Spend(int(p.ArcScans-scans)+1) || stuck && !p.updateIfDue() {
			return false
		}
	}
	return true
}

// step moves excess from u over two levels. It reports whether u was stuck instead, and so has
// been relabelled or has fallen to a gap.
func (p *p2r[C]) step(u, label uint32) (stuck bool) {
	self := p.nodes.At(u)
	for p.advance(u, label) {
		a := p.arcs.At(self.current)
		switch offer := min(self.excess, int64(a.residual)); {
		case label == 1:
			p.send(u, label, offer)
			p.nodes.At(p.sink).excess += offer
			return false
		case p.advance(a.head, label-1):
			p.sendThrough(u, a.head, label-1, offer)
			return false
		case p.top < label:
			return true
		}
	}
	return true
}

// send takes an amount from u, over its current arc.
func (p *p2r[C]) send(u, label uint32, amount int64) {
	self := p.nodes.At(u)
	p.push(self.current, label, amount)
	if self.excess -= amount; self.excess == 0 {
		p.retire(u, label)
	}
}

// advance makes v's next admissible arc current. If there is none, it relabels v and returns false.
func (p *p2r[C]) advance(v, label uint32) bool {
	self := p.nodes.At(v)
	start, end, best := self.current, p.nodes.At(v+1).first, noArc
	for i := start; i < end; i++ {
		a := p.arcs.At(i)
		other := *p.labels.At(a.head) | ifFull(a.residual)
		if other < label {
			self.current = i
			p.ArcScans += int64(i - start + 1)
			return true
		}
		best = min(best, uint64(other)<<32|uint64(i))
	}
	p.relabel(v, label, start, best)
	return false
}

// sendThrough has v pass on u's offer and its own excess. It takes the whole offer if it is active
// anyway, and otherwise only what its admissible arcs have room for.
func (p *p2r[C]) sendThrough(u, v, label uint32, offer int64) {
	self := p.nodes.At(v)
	had := self.excess
	left := had + offer
	start, end, best := self.current, p.nodes.At(v+1).first, noArc
	for i := start; i < end; i++ {
		a := p.arcs.At(i)
		if other := *p.labels.At(a.head) | ifFull(a.residual); other >= label {
			best = min(best, uint64(other)<<32|uint64(i))
			continue
		}
		amount := min(left, int64(a.residual))
		p.push(i, label, amount)
		receiver := p.nodes.At(a.head)
		if receiver.excess == 0 {
			p.activate(a.head, label-1)
		}
		receiver.excess += amount
		if left -= amount; left == 0 {
			p.ArcScans += int64(i - start + 1)
			self.current = i
			if had > 0 {
				self.excess = 0
				p.retire(v, label)
			}
			p.send(u, label+1, offer)
			return
		}
	}
	if had > 0 {
		self.excess = left
	} else {
		offer -= left
	}
	p.send(u, label+1, offer)
	back := p.arcs.At(p.nodes.At(u).current).link >> 1 // had perhaps no residual capacity when scanned
	p.relabel(v, label, start, min(best, uint64(label+1)<<32|uint64(back)))
}

func (p *p2r[C]) push(arc, label uint32, amount int64) {
	p.Pushes++
	if move(p.arcs, arc, C(amount)) != 0 {
		p.SaturatingPushes++
		p.exact = min(p.exact, label-1)
	}
}

// relabel is given the lowest neighbour among v's arcs from seen on.
func (p *p2r[C]) relabel(v, label, seen uint32, best uint64) {
	self := p.nodes.At(v)
	p.Relabels++
	p.ArcScans += int64(p.nodes.At(v+1).first - self.first)
	if p.alone(v) {
		p.dropFrom(label)
		p.exact = min(p.exact, label-1)
		return
	}
	p.exact = min(p.exact, label)
	unlink(p.rings, v)
	best = lowest(p.arcs, p.labels, self.first, seen, best)
	if best>>32 >= uint64(p.n) {
		*p.labels.At(v) = p.n
		return
	}
	label = uint32(best>>32) + 1
	*p.labels.At(v), self.current = label, uint32(best)
	p.reach(label)
	p.file(v, label)
	if self.excess > 0 {
		p.highest = max(p.highest, label)
	}
}
