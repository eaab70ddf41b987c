package maxflow

// Where much flow must follow a long wide route, narrow shortcuts keep the labels low: excess fills
// them one by one, and crosses the network again each time. So surge hides the narrow arcs until
// the wide ones have carried what they can. This is capacity scaling (Edmonds and Karp 1972; Gabow
// 1985), with a phase only where the capacities fall apart into classes.

// hide flags the arcs below the highest limit as full. Their mates' flags stay as they are.
func (s *surge[C]) hide() {
	limit := int64(highestBit(s.limits))
	if limit == 0 {
		return
	}
	for v := range s.n {
		self := s.vertices.At(v)
		s.scan(self.end - self.first)
		for i := self.first; i < self.end; i++ {
			*s.tips.At(i) |= tip((int64(s.arcs.At(i).residual)-limit)>>63) & full
		}
	}
}

// reveal undoes hide.
func (s *surge[C]) reveal() {
	for v := range s.n {
		self := s.vertices.At(v)
		for i := self.first; i < self.end; i++ {
			*s.tips.At(i) &^= tip(-int64(s.arcs.At(i).residual)>>63) & full
		}
	}
}

// nextPhase brings in the next class of arcs. The trees stay, but their labels no longer hold and
// start again: 0 for weak roots, and 1 for the rest.
func (s *surge[C]) nextPhase() {
	s.reveal()
	for v := range s.n {
		if v == s.source || v == s.sink {
			continue
		}
		self, excess := s.vertices.At(v), s.nodes.At(v).excess
		*s.labels.At(v), self.current = 1, self.first
		if self.parent == none && excess <= 0 {
			*s.labels.At(v) = 0
		} else if self.parent != none && excess > 0 {
			s.wait(v) // it was dropped before its wave
		}
	}
	s.refile()
	s.limits -= highestBit(s.limits)
	s.hide()
}

// restartToScale starts again with the narrow arcs hidden, if that promises a gain. It keeps the
// flow but not the trees, since narrow stems are shortcuts too.
func (s *surge[C]) restartToScale() bool {
	s.limits = s.lateLimits()
	if s.limits == 0 {
		return false
	}
	s.storeStems()
	s.begin(true)
	s.hide()
	return true
}
