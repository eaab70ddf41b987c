package maxflow

// takeHeadStart tries the starts that suit the graph, and reports whether one has found the cut.
func (s *surge[C]) takeHeadStart() (found, ok bool) {
	const mostDegree = 16
	sparse := s.m/s.n <= mostDegree // Otherwise a search of the whole graph would cost more than the solve.
	var limit int64
	if sparse {
		limit = s.poolLimit()
	}
	if limit > 0 {
		swept, ok := s.sweepPools(limit)
		s.replant()
		if swept || !ok {
			return false, ok && s.update(true)
		}
	}
	if s.hasFewTerminalArcs() && !s.mostlyPaths() {
		s.planted = false
		found, ok = s.augmentShortPaths()
		if found || !ok {
			return found, ok
		}
		s.replant()
	}
	if s.looksSocial() {
		s.planted = false
		found, ok = s.searchBreadthFirst()
		if found || !ok {
			return found, ok
		}
		s.replant()
	}
	return false, !sparse || s.hangFromShortestPaths()
}

func (s *surge[C]) mostlyPaths() bool { return s.m/5 < s.n/2 }

func (s *surge[C]) replant() { s.begin(s.Pushes > 0) }

// hangFromShortestPaths hangs the nodes in a tree of shortest paths to the deficits, where that is a good start.
// In layered graphs and open pits it saves the labels' long climb from 0, about half of the work.
// With under 2.5 arcs a node the tree is mostly long
// paths, along which pushes can take quadratic time. Where arcs lead both ways, excess floods such
// a tree and breaks it up, unless it has far to go between a few terminals.
func (s *surge[C]) hangFromShortestPaths() bool {
	const fewTerminals, far = 256, 64
	if s.pairedArcs > 0 || s.mostlyPaths() {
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
		s.replant()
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
