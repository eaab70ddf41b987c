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
		files: []string{"preflow.go", "incremental.go", "p2r.go"}, bytesPerNode: 20,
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
	for u := p.choose(); p.highest > 0 && !p.stopped(); u = p.choose() {
		label := p.highest
		for {
			entry, ok := p.advance(u, label)
			if ok {
				v := p.tips.At(entry).head()
				if label == 2 && p.nodes.At(v).excess < 0 {
					p.sendToSink(u, entry)
					break
				}
				_, ok = p.advance(v, label-1)
				if ok {
					p.sendThrough(u, entry, label)
					break
				}
				if *p.labels.At(u) == label { // no gap has taken u
					continue
				}
			}
			if p.updateDue() && !p.update() {
				return false
			}
			break
		}
	}
	return p.highest == 0
}

// advance makes v's next admissible arc current, and returns it. If there is none, it puts v just
// above its lowest neighbour, or drops it if that leaves a gap.
func (p *p2r[C]) advance(v, label uint32) (index uint32, ok bool) {
	self, end := p.nodes.At(v), p.nodes.At(v+1).first
	start, best := self.current, noExit
	if end-self.first > longList {
		best = lowest(p.tips.View, p.labels.View, start, end, label, best)
		if best.label() < label {
			p.scan(best.arc() + 1 - start)
			self.current = best.arc()
			return best.arc(), true
		}
		best = min(best, lowest(p.tips.View, p.labels.View, self.first, start, 0, noExit))
	} else {
		tips, labels := p.tips.View, p.labels.View
		for i := start; i < end; i++ {
			other := reach(*tips.At(i), labels)
			if other < label {
				p.scan(i + 1 - start)
				self.current = i
				return i, true
			}
			best = best.or(other, i)
		}
		for i := self.first; i < start; i++ {
			best = best.or(reach(*tips.At(i), labels), i)
		}
	}
	p.scan(end - self.first)
	p.Relabels++
	if p.alone(v) {
		p.exact = min(p.exact, label-1)
		p.dropFrom(label)
		return 0, false
	}
	p.exact = min(p.exact, label)
	unlink(p.rings.View, v)
	if best.label() >= p.n {
		*p.labels.At(v) = p.n
		return 0, false
	}
	label = best.label() + 1
	*p.labels.At(v), self.current = label, best.arc()
	if self.excess == 0 {
		insertBefore(p.rings.View, p.n+label, v)
	} else {
		insertAfter(p.rings.View, p.n+label, v)
		p.highest = max(p.highest, label)
	}
	return 0, false
}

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
	for ; i < end; i++ {
		t := *tips.At(i)
		if reach(t, labels) >= label {
			continue
		}
		w, amount := t.head(), min(left, int64(p.arcs.At(i).residual))
		mate, room := p.move(i, amount)
		p.pushed(mark(tips.At(i), tips.At(mate), room), label)
		p.receive(w, label-1, amount)
		left -= amount
		if left == 0 {
			p.ArcScans++
			break
		}
	}
	p.scan(i - self.current)
	self.current = i
	if had == 0 {
		offer -= left
	} else {
		self.excess = left
	}
	if had > 0 && left == 0 {
		unlink(p.rings.View, v)
		insertBefore(p.rings.View, p.n+label, v)
	}
	p.send(u, entry, label+1, offer)
	if i == end {
		p.advance(v, label)
	}
}

// sendToSink is sendThrough for a head with a deficit.
func (p *p2r[C]) sendToSink(u, entry uint32) {
	v := p.tips.At(entry).head()
	amount := min(p.nodes.At(u).excess, int64(p.arcs.At(entry).residual), -p.nodes.At(v).excess)
	p.receive(v, 1, amount)
	p.send(u, entry, 2, amount)
}

// send takes an amount from u, which has this label, along one of its arcs.
func (p *p2r[C]) send(u, entry, label uint32, amount int64) {
	mate, room := p.move(entry, amount)
	p.pushed(mark(p.tips.At(entry), p.tips.At(mate), room), label)
	sender := p.nodes.At(u)
	sender.excess -= amount
	if sender.excess == 0 {
		unlink(p.rings.View, u)
		insertBefore(p.rings.View, p.n+label, u)
	}
}
