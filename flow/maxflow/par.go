package maxflow

// PAR is Goldberg, "The partial augment-relabel algorithm for the maximum flow problem" (2008):
// highest-label push-relabel that looks for a path of four admissible arcs before it moves flow.
// As in Goldberg's program, a relabel adds one to the label. It takes O(n²√m) time.
func PAR() Algorithm {
	return Algorithm{
		Name: "par", Summary: "partial augment-relabel (Goldberg)",
		files:  []string{"residual.go", "preflow.go", "refund.go", "incremental.go", "par.go"},
		narrow: func() engine { return new(par[uint32]) },
		wide:   func() engine { return new(par[int64]) },
	}
}

const parPathLength = 4

type par[C capacity] struct {
	incremental[C]
}

func (p *par[C]) findCut() bool {
	p.start()
	var path [parPathLength]uint32 // the tails of the path's arcs
	for v := p.choose(); p.highest > 0; v = p.choose() {
		label, depth := p.highest, uint32(0)
		for {
			self := p.nodes.At(v)
			start, end := self.current, p.nodes.At(v+1).first
			i := start
			for i < end && *p.labels.At(p.arcs.At(i).head)|ifFull(p.arcs.At(i).residual) >= label {
				i++
			}
			if i < end {
				p.ArcScans += int64(i - start + 1)
				self.current, path[depth%parPathLength] = i, v
				v, label, depth = p.arcs.At(i).head, label-1, depth+1
				if depth < parPathLength && label > 0 {
					continue
				}
				p.augment(path[0], depth)
				if p.poller.Spend(2 * parPathLength) {
					return false
				}
				break
			}
			p.Relabels++
			if p.scanned(end - start) {
				return false
			}
			if p.alone(v) {
				p.dropFrom(label)
				p.exact = min(p.exact, label-1)
				depth = 0
			} else {
				p.exact = min(p.exact, label)
				label++
				p.reach(label)
				unlink(p.rings, v)
				p.file(v, label)
				*p.labels.At(v), self.current = label, self.first
				p.highest = max(p.highest, label)
			}
			if depth == 0 {
				if !p.updateIfDue() {
					return false
				}
				break
			}
			depth--
			v = path[depth%parPathLength]
			p.nodes.At(v).current++
		}
	}
	return true
}

// augment follows current arcs from the chosen node. Each takes what it can of all the excess at its tail.
func (p *par[C]) augment(v, length uint32) {
	p.Pushes += int64(length)
	label, arriving := p.highest, int64(0)
	for range length {
		self := p.nodes.At(v)
		a := p.arcs.At(self.current)
		had := self.excess
		amount := min(had+arriving, int64(a.residual))
		left := had + arriving - amount
		self.excess = left
		if had == 0 && left > 0 {
			p.activate(v, label)
		} else if had > 0 && left == 0 {
			p.retire(v, label)
		}
		label--
		if move(p.arcs, self.current, C(amount)) != 0 {
			p.SaturatingPushes++
			p.exact = min(p.exact, label)
		}
		v, arriving = a.head, amount
	}
	if p.nodes.At(v).excess == 0 {
		p.activate(v, label)
	}
	p.nodes.At(v).excess += arriving
}
