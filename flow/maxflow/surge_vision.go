package maxflow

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
