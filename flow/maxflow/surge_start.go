package maxflow

// takeHeadStart tries the starts that suit the graph, and reports whether one has found the cut.
func (s *surge[C]) takeHeadStart() (found, ok bool) {
	if s.looksBipartite() {
		ok = s.matchNeighbours()
		s.order = stacked
		s.replant()
		return false, ok
	}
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

// looksBipartite reports whether all arcs of a sample lead from an excess to a deficit.
func (s *surge[C]) looksBipartite() bool {
	const samples = 32
	found := 0
	for k := range uint32(samples) {
		v := s.sampledNode(k)
		self, end := s.nodes.At(v), *s.firstMate.At(v)
		if self.first == end {
			continue
		}
		if self.excess <= 0 || s.nodes.At(s.tips.At(end-1).head()).excess >= 0 {
			return false
		}
		found++
	}
	return found > 0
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

// looksLikeVision reports whether arcs are paired and over two thirds of the nodes have a terminal arc, other than in a volume.
func (s *surge[C]) looksLikeVision() bool {
	return s.pairedArcs > 0 && s.terminalEnd-s.sourceArcs > s.n/3*2 && !s.looksLikeVolume()
}

// looksLikeVolume reports whether nodes have five to seven neighbours, paired, and some much farther off than a picture's next row.
// A level of a breadth-first search is then a large surface, which does not stay in the cache.
func (s *surge[C]) looksLikeVolume() bool {
	const samples = 16
	if degree := s.pairedArcs / s.n; degree < 5 || degree >= 7 {
		return false
	}
	far := 0
	for k := range uint32(samples) {
		v, longest := s.sampledNode(k), int64(0)
		for i := s.nodes.At(v).first; i < min(s.nodes.At(v+1).first, s.nodes.At(v).first+longList); i++ {
			span := int64(s.tips.At(i).head()) - int64(v)
			longest = max(longest, span, -span)
		}
		if longest*longest > 8*int64(s.n) {
			far++
		}
	}
	return far > samples/2
}

// searchBreadthFirst runs [EIBFS] on the graph, and reports whether that has found the cut within its budget.
func (s *surge[C]) searchBreadthFirst() (found, ok bool) {
	search := &s.breadthFirst
	search.graph = s.graph
	found, ok = search.run(s.visionPasses * (int64(s.n) + int64(s.m)))
	s.meter = search.meter
	return found, ok
}
