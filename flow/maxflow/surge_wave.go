package maxflow

// Pseudoflow takes quadratic time where many small excesses follow one long path, each on its own.
// Surge lets them wait and travel together. Waiting has a cost too, since the labels ahead rise
// without that excess, so it begins only when pushes have come to outweigh searching.

// pass sends an amount from v to its root, or as far as the budget allows.
func (s *surge[C]) pass(v uint32, amount int64) {
	if s.vertices.At(v).parent != none {
		v, amount = s.send(v, amount, max(s.freeSteps, s.pushBudget()))
	}
	if s.vertices.At(v).parent == none {
		s.deposit(v, amount)
		return
	}
	s.nodes.At(v).excess += amount
	s.wait(v)
}

func (s *surge[C]) pushBudget() int64 {
	return s.pushesPerScan*(s.ArcScans-s.setup.ArcScans) - (s.Pushes - s.setup.Pushes)
}

func (s *surge[C]) wait(v uint32) {
	if self := s.nodes.At(v); self.current != waits {
		self.current, s.vertices.At(v).nextWaiting, s.waiting = waits, s.waiting, v
	}
}

// Until the cut is known, the forest has no use for a node's current. For a node that waits, it
// says so. In a wave, it counts the children that have yet to send, below the flag.
const waits = 1 << 31

// wave moves all waiting excess to the roots. It first counts, and so uses each stem once.
func (s *surge[C]) wave() {
	nodes, vertices := s.nodes.View, s.vertices.View
	for v := s.waiting; v != none; v = vertices.At(v).nextWaiting {
		for at := vertices.At(v).parent; at != none && *s.labels.At(v) < s.n; at = vertices.At(at).parent {
			nodes.At(at).current++
			if nodes.At(at).current != 1 {
				break
			}
		}
	}
	for ; s.waiting != none; s.waiting = vertices.At(s.waiting).nextWaiting {
		v := s.waiting
		nodes.At(v).current &^= waits
		for nodes.At(v).current == 0 && vertices.At(v).parent != none && *s.labels.At(v) < s.n {
			parent, amount := vertices.At(v).parent, nodes.At(v).excess
			if amount > 0 {
				nodes.At(v).excess = 0
				_, amount = s.send(v, amount, 1)
				s.highest = max(s.highest, *s.labels.At(v))
			}
			if vertices.At(parent).parent == none {
				s.deposit(parent, amount)
			} else {
				nodes.At(parent).excess += amount
			}
			nodes.At(parent).current--
			v = parent
		}
	}
}
