package maxflow

import "slices"

// In the graphs of image segmentation, stereo, matching and scheduling, nearly every node has an excess or a deficit,
// and most flow travels a few arcs. Pseudoflow then spends its time raising large trees label by label,
// where breadth-first search is done in a few passes. On long paths it is the other way round,
// by ten times and more, so the search gets a budget.

// suitsBreadthFirst reports whether over two thirds of the nodes have a terminal arc, and the graph is a picture or
// bipartite. It reads only the lists, so that reserve may ask too.
func (s *surge[C]) suitsBreadthFirst() bool {
	if s.terminalEnd-s.sourceArcs <= s.n/3*2 {
		return false
	}
	if s.pairedArcs > 0 {
		return !s.looksLikeVolume()
	}
	return s.looksBipartite()
}

// looksBipartite reports whether no node of a sample has both arcs in and arcs out, apart from terminal arcs.
func (s *surge[C]) looksBipartite() bool {
	const samples = 32
	for k := range uint32(samples) {
		v := s.sampledNode(k)
		if firstMate := *s.firstMate.At(v); s.nodes.At(v).first < firstMate && firstMate < s.nodes.At(v+1).first {
			return false
		}
	}
	return true
}

// looksSocial reports whether the graph is two-way, has hubs, and has terminal arcs at few nodes. Its paths are short,
// while pseudoflow would build a few huge trees and search them again for each label.
func (s *surge[C]) looksSocial() bool {
	const samples, fewestHubs, hubFactor, nodesPerTerminalArc = 64, 3, 4, 4
	if s.pairedArcs == 0 || s.terminalEnd-s.sourceArcs > s.n/nodesPerTerminalArc {
		return false
	}
	hubs := 0
	for k := range uint32(samples) {
		head := s.tips.At(sampled(k, s.pairedArcs)).head()
		degree := s.nodes.At(head+1).first - s.nodes.At(head).first
		if degree > longList && uint64(degree)*uint64(s.n) > hubFactor*uint64(s.pairedArcs) {
			hubs++
		}
	}
	return hubs >= fewestHubs
}

// looksLikeVolume reports whether nodes have five to seven neighbours, paired, and some much farther off than a picture's next row.
// A level of a breadth-first search is then a large surface, which does not stay in the cache.
func (s *surge[C]) looksLikeVolume() bool {
	if degree := s.pairedArcs / s.n; degree < 5 || degree >= 7 {
		return false
	}
	span := s.typicalSpan()
	return span*span > 8*int64(s.n)
}

// typicalSpan is the median, over a sample, of how far a node's number is from its farthest neighbour's. In a picture that is a row.
func (s *surge[C]) typicalSpan() int64 {
	var longest [16]int64
	for k := range longest {
		v := s.sampledNode(uint32(k))
		for i := s.nodes.At(v).first; i < min(s.nodes.At(v+1).first, s.nodes.At(v).first+longList); i++ {
			span := int64(s.tips.At(i).head()) - int64(v)
			longest[k] = max(longest[k], span, -span)
		}
	}
	slices.Sort(longest[:])
	return longest[len(longest)/2-1]
}

// searchBudget is smaller for a bipartite graph. A dense matching gets only the greedy start, since its orphans have long lists.
func (s *surge[C]) searchBudget() int64 {
	const denseDegree, bipartiteShare = 8, 4
	budget := s.searchPasses * (int64(s.n) + int64(s.m))
	switch {
	case s.pairedArcs > 0:
		return budget
	case s.m/s.n >= denseDegree && s.widest(s.sourceArcs, s.terminalEnd) == 1:
		return 0
	}
	return budget / bipartiteShare
}

// searchBreadthFirst runs [EIBFS] on the graph, and reports whether that has found the cut within its budget.
// The work of any strips counts towards that.
func (s *surge[C]) searchBreadthFirst() (found, ok bool) {
	search := &s.breadthFirst
	search.graph = s.graph
	if len(s.strips.borders) > 0 {
		ok = s.strips.solve(s.searchPasses)
	} else {
		ok = search.matchNeighbours(0, s.n)
	}
	if ok {
		found, ok = search.run(s.searchBudget())
	}
	if found {
		search.labelSides()
	}
	s.meter = search.meter
	return found, ok
}
