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
		files:  []string{"residual.go", "scan.go", "preflow.go", "refund.go", "incremental.go", "p2r.go"},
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
		if stuck := p.step(u, p.highest); p.stopped() || stuck && !p.updateIfDue() {
			return false
		}
	}
	return true
}

// step moves excess from u over two levels. It reports whether u was stuck instead, and so has
// been relabelled or has fallen to a gap.
func (p *p2r[C]) step(u, label uint32) (stuck bool) {
	tips, labels := p.tips.View, p.labels.View
	self, end := p.nodes.At(u), p.nodes.At(u+1).first
	i := self.current
	if end-i > longList {
		i = skipFours(tips, labels, i, end, label)
	}
	for ; i < end; i++ {
		t := *tips.At(i)
		if reach(t, labels) >= label {
			continue
		}
		if label > 1 && !p.advance(t.head(), label-1) {
			if *labels.At(u) == p.n {
				return true
			}
			continue
		}
		p.scan(i + 1 - self.current)
		self.current = i
		p.sendThrough(u, i, label)
		return false
	}
	p.scan(end - self.current)
	if p.leave(u, label) {
		p.scan(end - self.first)
		p.raise(u, lowest(tips, labels, self.first, end))
	}
	return true
}

// advance makes v's next admissible arc current. If there is none, it relabels v and returns false.
func (p *p2r[C]) advance(v, label uint32) bool {
	tips, labels := p.tips.View, p.labels.View
	self, end := p.nodes.At(v), p.nodes.At(v+1).first
	i := self.current
	if end-self.first > SHORT {
		if end-i > longList {
			i = skipFours(tips, labels, i, end, label)
		}
		for i < end && reach(*tips.At(i), labels) >= label {
			i++
		}
		if p.scan(min(i+1, end) - self.current); i < end {
			self.current = i
			return true
		}
	}
	p.scan(end - self.first)
	best := lowest(tips, labels, self.first, end)
	if best.label() < label {
		self.current = best.arc()
		return true
	}
	if p.leave(v, label) {
		p.raise(v, best)
	}
	return false
}

const SHORT = 12

// sendThrough offers u's excess to the head v of an arc, which passes it on with its own. It takes
// the whole offer if it is active anyway, and otherwise only what its admissible arcs have room for.
func (p *p2r[C]) sendThrough(u, entry, label uint32) {
	tips, labels := p.tips.View, p.labels.View
	sender, v := p.nodes.At(u), tips.At(entry).head()
	offer := min(sender.excess, int64(p.arcs.At(entry).residual))
	self, end := p.nodes.At(v), p.nodes.At(v+1).first
	label--
	had, left := self.excess, self.excess+offer
	i := self.current
	for ; i < end && label > 0; i++ {
		t := *tips.At(i)
		if reach(t, labels) >= label {
			continue
		}
		w, amount := t.head(), min(left, int64(p.arcs.At(i).residual))
		p.pushed(p.move(i, C(amount)), label)
		receiver := p.nodes.At(w)
		if receiver.excess == 0 {
			p.activate(w, label-1)
		}
		receiver.excess += amount
		if left -= amount; left == 0 {
			p.ArcScans++
			break
		}
	}
	p.scan(i - self.current)
	self.current = i
	if had == 0 && label > 0 {
		offer -= left
	} else if self.excess = left; left == 0 {
		p.retire(v, label)
	}
	p.pushed(p.move(entry, C(offer)), label+1)
	if sender.excess -= offer; sender.excess == 0 {
		p.retire(u, label+1)
	}
	if i == end && label > 0 && p.leave(v, label) {
		p.scan(end - self.first)
		p.raise(v, lowest(tips, labels, self.first, end))
	}
}

// leave begins a relabel, and reports whether there is more to do: a gap ends it.
func (p *p2r[C]) leave(v, label uint32) bool {
	p.Relabels++
	if p.alone(v) {
		p.dropFrom(label)
		p.exact = min(p.exact, label-1)
		return false
	}
	p.exact = min(p.exact, label)
	unlink(p.rings.View, v)
	return true
}

// raise puts v just above its lowest neighbour.
func (p *p2r[C]) raise(v uint32, best exit) {
	if best.label() >= p.n {
		*p.labels.At(v) = p.n
		return
	}
	self, label := p.nodes.At(v), best.label()+1
	*p.labels.At(v), self.current = label, best.arc()
	if self.excess == 0 {
		insertBefore(p.rings.View, p.n+label, v)
	} else {
		insertAfter(p.rings.View, p.n+label, v)
		p.highest = max(p.highest, label)
	}
}
