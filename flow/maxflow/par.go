package maxflow

// PAR is Goldberg, "The partial augment-relabel algorithm for the maximum flow problem" (2008):
// highest-label push-relabel that looks for a path of four admissible arcs before it moves flow.
// As in Goldberg's program, a relabel adds one to the label. It takes O(n²√m) time.
func PAR() Algorithm {
	return Algorithm{
		Name: "par", Summary: "partial augment-relabel (Goldberg)",
		files:  []string{"residual.go", "scan.go", "preflow.go", "refund.go", "incremental.go", "par.go"},
		narrow: func() engine { return new(par[uint32]) },
		wide:   func() engine { return new(par[int64]) },
	}
}

const parPathLength = 4

type par[C capacity] struct {
	incremental[C]
	warm uint32
}

func (p *par[C]) findCut() bool {
	p.start()
	for v := p.choose(); p.highest > 0; v = p.choose() {
		if length := p.search(v); length > 0 {
			p.augment(v, length)
		} else if !p.updateIfDue() {
			return false
		}
		if p.stopped() {
			return false
		}
	}
	return true
}

// search makes current arcs form a path from the chosen node, and returns its length.
// That is 0 if the node had to be relabelled, or has fallen to a gap.
func (p *par[C]) search(v uint32) (length uint32) {
	var tails [parPathLength]uint32
	tips, labels, label := p.tips.View, p.labels.View, p.highest
	self := p.nodes.At(v)
	for i := self.current; ; {
		end := p.nodes.At(v + 1).first
		p.ArcScans -= int64(i)
		if end-i > longList {
			i = skipFours(tips, labels, i, end, label)
		}
		for i < end && reach(*tips.At(i), labels) >= label {
			i++
		}
		if i < end {
			p.ArcScans += int64(i) + 1
			self.current, tails[length%parPathLength] = i, v
			p.warm += p.arcs.At(i).link
			if label, length = label-1, length+1; length == parPathLength || label == 0 {
				return length
			}
			v = tips.At(i).head()
			self = p.nodes.At(v)
			i = self.current
			continue
		}
		p.ArcScans += int64(i)
		p.Relabels++
		if p.alone(v) {
			p.dropFrom(label)
			p.exact = min(p.exact, label-1)
			return 0
		}
		p.exact = min(p.exact, label)
		label++
		*labels.At(v), self.current = label, self.first
		unlink(p.rings.View, v)
		if self.excess == 0 {
			insertBefore(p.rings.View, p.n+label, v)
		} else {
			insertAfter(p.rings.View, p.n+label, v)
			if length == 0 {
				p.highest = label
				return 0
			}
		}
		length--
		v = tails[length%parPathLength]
		self = p.nodes.At(v)
		i = self.current + 1
	}
}

// augment follows current arcs from the chosen node. Each takes what it can of all the excess at its tail.
func (p *par[C]) augment(v, length uint32) {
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
		p.pushed(p.move(self.current, C(amount)), label)
		label--
		v, arriving = p.tips.At(self.current).head(), amount
	}
	if p.nodes.At(v).excess == 0 {
		p.activate(v, label)
	}
	p.nodes.At(v).excess += arriving
}
