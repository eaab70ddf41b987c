package maxflow

// takeHeadStart hangs the nodes in a tree of shortest paths to the deficits, where that is a good start.
// In layered graphs and open pits it saves the labels' long climb from 0, about half of the work.
// On a dense graph the search costs more than the solve. With under 2.5 arcs a node the tree is mostly long
// paths, along which pushes can take quadratic time. Where arcs lead both ways, excess floods such
// a tree and breaks it up, unless it has far to go between a few terminals.
func (s *surge[C]) takeHeadStart(hasFlow bool) bool {
	const mostDegree, fewTerminals, far = 16, 256, 64
	if hasFlow || s.m/s.n > mostDegree {
		return true
	}
	if limit := s.poolLimit(); limit > 0 {
		moved, ok := s.sweepPools(limit)
		s.begin(moved)
		if moved || !ok {
			return ok && s.update(true)
		}
	}
	if s.pairedArcs > 0 || s.m/5 < s.n/2 {
		return true
	}
	oneWay := s.looksOneWay()
	if !oneWay && s.terminalEnd-s.sourceArcs > s.n/fewTerminals {
		return true
	}
	if !s.update(true) {
		return false
	}
	if !oneWay && s.highest < far {
		s.begin(false)
	}
	return true
}

// looksOneWay reports whether few arcs of a sample have an opposite.
func (s *surge[C]) looksOneWay() bool {
	const samples, longest = 32, 64
	twoWay := 0
	for k := range uint32(samples) {
		self := s.vertices.At(s.sampledNode(k))
		if self.first == self.end {
			continue
		}
		other := s.vertices.At(s.tips.At(self.first + k%(self.end-self.first)).head())
		for i := other.first; i < min(other.end, other.first+longest); i++ {
			if s.tips.At(i).head() == s.sampledNode(k) {
				twoWay++
			}
		}
	}
	return twoWay < samples/4
}

// In the graphs of image segmentation and stereo, nearly every node has an excess or a deficit, and
// most flow travels a few arcs. Pseudoflow then spends its time raising large trees label by label,
// where breadth-first search is done in a few passes. On long paths it is the other way round,
// by ten times and more, so the search gets a budget.

// looksLikeVision reports whether arcs are paired and over two thirds of the nodes have a terminal arc.
func (s *surge[C]) looksLikeVision() bool {
	return s.pairedArcs > 0 && s.terminalEnd-s.sourceArcs > s.n/3*2
}

// searchBreadthFirst runs [EIBFS] on the graph, and reports whether that has found the cut within its budget.
func (s *surge[C]) searchBreadthFirst() (found, ok bool) {
	search := &s.breadthFirst
	search.graph = s.graph
	found, ok = search.run(s.visionPasses * (int64(s.n) + int64(s.m)))
	s.meter = search.meter
	return found, ok
}
