package maxflow

// Where much flow must follow a long wide route, narrow shortcuts keep the labels low: excess fills
// them one by one, and crosses the network again each time. So surge hides the narrow arcs until
// the wide ones have carried what they can. This is capacity scaling (Edmonds and Karp 1972; Gabow
// 1985), with a phase only where the capacities fall apart into classes.

// hide moves the arcs below the highest limit before the start of their lists, and flags them full.
func (s *surge[C]) hide() {
	tips, arcs, limit := s.tips.View, s.arcs.View, highestBit(s.limits)
	if limit == 0 {
		return
	}
	for v := range s.n {
		if !s.inPlay(v) {
			continue
		}
		self := s.vertices.At(v)
		first, end := self.first, self.end
		s.scan(end - first)
		for i := first; i < end; i++ {
			if t, a := *tips.At(i), *arcs.At(i); uint64(a.residual) < limit {
				*tips.At(i), *arcs.At(i) = *tips.At(first), *arcs.At(first)
				*tips.At(first), *arcs.At(first) = t|full, a
				first++
			}
		}
		self.first, self.current = first, first
	}
}

// reveal undoes hide.
func (s *surge[C]) reveal() {
	floor := uint32(0)
	for v := range s.n {
		self := s.vertices.At(v)
		for ; self.first > floor && *s.tips.At(self.first - 1)&full != 0; self.first-- {
			*s.tips.At(self.first - 1) &^= full
		}
		floor = self.end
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

// restartToScale starts again with the narrow arcs hidden, if that promises a gain.
func (s *surge[C]) restartToScale() bool {
	if s.limits = s.lateLimits(); s.limits == 0 {
		return false
	}
	s.takeBackFlow()
	s.begin()
	s.hide()
	return true
}

// takeBackFlow returns the network to how it was loaded, but for the order of the lists. Scaling
// cannot go on from trees that have narrow stems, since those are shortcuts too.
func (s *surge[C]) takeBackFlow() {
	for v := range s.n {
		if s.vertices.At(v).parent != none {
			s.cut(v)
		}
	}
	for v := range s.n {
		self := s.vertices.At(v)
		s.nodes.At(v).excess, *s.labels.At(v), self.current = 0, 0, self.first
		s.scan(self.end - self.first)
		for i := self.first; i < self.end && v != s.sink; {
			if s.arcs.At(i).link&atTail != 0 {
				i++
			} else if tail, a := s.unlist(self, i); tail != s.source {
				s.list(tail, tip(v), arc[C]{link: a.link ^ atTail, residual: a.residual})
			}
		}
	}
	fill(s.population.View, s.n+1, 0)
}
