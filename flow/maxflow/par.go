package maxflow

// PAR is Goldberg, "The partial augment-relabel algorithm for the maximum flow problem" (2008):
// highest-label push-relabel that looks for a path of four admissible arcs before it moves flow.
// As in Goldberg's program, a relabel adds one to the label. It takes O(n²√m) time.
func PAR() Algorithm {
	return Algorithm{
		Name: "par", Summary: "partial augment-relabel (Goldberg)",
		files: []string{"preflow.go", "incremental.go", "par.go"}, bytesPerNode: 20,
		narrow: func() engine { return new(par[uint32]) },
		wide:   func() engine { return new(par[int64]) },
	}
}

const parPathLength = 4

type step struct{ tail, arc uint32 }

type par[C capacity] struct {
	incremental[C]
	path [parPathLength]step
	// warm receives a word of each arc on the path, so that the arc is in the cache when flow moves.
	warm uint32
}

// findCut has the search written out, since a call for each of its steps is measurably slower.
func (p *par[C]) findCut() bool {
	p.start()
	for v := p.choose(); p.highest > 0; v = p.choose() {
		self, label, length := p.nodes.At(v), p.highest, uint32(0)
		for i := self.current; ; {
			end := p.nodes.At(v + 1).first
			start := i
			if end-i > longList {
				i = skipFours(p.tips.View, p.labels.View, i, end, label)
			}
			i = firstBelow(p.tips.View, p.labels.View, i, end, label)
			p.scan(i - start)
			if i < end {
				p.ArcScans++
				self.current, p.path[length%parPathLength] = i, step{v, i}
				p.warm += p.arcs.At(i).mate
				label, length, v = label-1, length+1, p.tips.At(i).head()
				self = p.nodes.At(v)
				if length == parPathLength || label == 1 && self.excess < 0 {
					p.augment(length)
					break
				}
				i = self.current
				continue
			}
			p.Relabels++
			if p.alone(v) {
				p.dropFrom(label)
				p.exact, length = min(p.exact, label-1), 0
			} else {
				p.exact = min(p.exact, label)
				label++
				*p.labels.At(v), self.current = label, self.first
				unlink(p.rings.View, v)
				if self.excess == 0 {
					insertBefore(p.rings.View, p.n+label, v)
				} else {
					insertAfter(p.rings.View, p.n+label, v)
					p.highest = max(p.highest, label)
				}
			}
			if length == 0 {
				break
			}
			if p.stopped() {
				return false
			}
			length--
			back := p.path[length%parPathLength]
			v, self, i = back.tail, p.nodes.At(back.tail), back.arc+1
		}
		if length == 0 && p.updateDue() && !p.update() || p.stopped() {
			return false
		}
	}
	return true
}

// augment follows current arcs from the chosen node. Each takes what it can of all the excess at its tail.
func (p *par[C]) augment(length uint32) {
	label, arriving := p.highest, int64(0)
	for k := range length {
		v, i := p.path[k%parPathLength].tail, p.path[k%parPathLength].arc
		self := p.nodes.At(v)
		had := self.excess
		amount := min(had+arriving, int64(p.arcs.At(i).residual))
		left := had + arriving - amount
		self.excess = left
		if had == 0 && left > 0 {
			unlink(p.rings.View, v)
			insertAfter(p.rings.View, p.n+label, v)
		} else if had > 0 && left == 0 {
			unlink(p.rings.View, v)
			insertBefore(p.rings.View, p.n+label, v)
		}
		mate, room := p.move(i, amount)
		p.pushed(mark(p.tips.At(i), p.tips.At(mate), room), label)
		label, arriving = label-1, amount
	}
	p.receive(p.tips.At(p.path[(length-1)%parPathLength].arc).head(), label, arriving)
}
