package maxflow

// update raises every label as far as the rules allow: to one more than the head of any residual
// arc, and no higher than any child. It searches breadth first, backwards from the weak roots.
// No excess may be waiting.
//
// Weak roots without a deficit keep the labels around them low, and excess may wander among them
// for long. With graft, the search starts from the deficits alone, and hangs the other weak trees
// from the arcs by which it finds them.
func (s *surge[C]) update(graft bool) bool {
	s.GlobalUpdates++
	if !s.sortByHead() || !s.searchBackwards(graft) {
		return false
	}
	for i := range s.nodes.At(s.n).first {
		*s.flows.At(i) = 0
	}
	s.refile()
	return true
}

// refile counts the nodes and queues the strong roots by their new labels.
func (s *surge[C]) refile() {
	for label := range s.n + 1 {
		*s.population.At(label), s.queues.At(label).first = 0, none
	}
	s.highest = 0
	for v := range s.n {
		label := s.labels.At(v)
		if *label = min(*label, s.n); !s.inPlay(v) {
			continue
		}
		*s.population.At(*label)++
		if s.vertices.At(v).parent == none && s.nodes.At(v).excess > 0 {
			s.enqueue(v, *label)
			s.highest = max(s.highest, *label)
		}
	}
}

func (s *surge[C]) inPlay(v uint32) bool { return *s.labels.At(v) != s.n && v != s.sink }

// sortByHead borrows flows for the tails of the listed arcs, with each node's from its first on.
func (s *surge[C]) sortByHead() bool {
	nodes, tips := s.nodes.View, s.tips.View
	for v := range s.n + 1 {
		nodes.At(v).first = 0
	}
	for v := range s.n {
		if s.inPlay(v) {
			for i, end := s.inflows(v); i < end; i++ {
				nodes.At(tips.At(i).head()).first++
			}
		}
	}
	for v := range s.n {
		nodes.At(v + 1).first += nodes.At(v).first
	}
	for v := range s.n {
		if !s.inPlay(v) {
			continue
		}
		self := s.vertices.At(v)
		for i := self.first; i < self.end; i++ {
			slot := &nodes.At(tips.At(i).head()).first
			*slot--
			*s.flows.At(*slot) = C(v)
		}
		self.current = self.first
		if s.scan(2 * (self.end - self.first)); s.stopped() {
			return false
		}
	}
	return true
}

// searchBackwards borrows population for its queue. Nodes that it does not reach end above n.
func (s *surge[C]) searchBackwards(graft bool) bool {
	vertices, labels, queue := s.vertices.View, s.labels.View, s.population.View
	unseen, filled := s.n+1, uint32(0)
	for v := range s.n {
		switch {
		case !s.inPlay(v):
		case vertices.At(v).parent == none && (s.nodes.At(v).excess < 0 || s.nodes.At(v).excess == 0 && !graft):
			*queue.At(filled) = v
			filled++
		default:
			*labels.At(v) = unseen
		}
	}
	visit := func(v, label uint32) {
		for ; v != none && *labels.At(v) == unseen; v = vertices.At(v).parent {
			*labels.At(v), *queue.At(filled) = label, v
			filled++
		}
	}
	for next := uint32(0); next < filled; next++ { //nolint:intrange // visit lengthens the queue
		v := *queue.At(next)
		label := *labels.At(v) + 1
		for child := vertices.At(v).child; child != none; child = vertices.At(child).next {
			s.ArcScans++
			visit(child, label)
		}
		first, end := s.nodes.At(v).first, s.nodes.At(v+1).first
		for i := first; i < end; i++ {
			tail, before := uint32(*s.flows.At(i)), filled
			if visit(tail, label); graft && filled > before {
				s.graft(tail, *queue.At(filled - 1), v)
			}
		}
		if s.scan(end - first); s.stopped() {
			return false
		}
	}
	return true
}

// graft hangs tail's tree from its arc to head, if top is its root and has no excess.
func (s *surge[C]) graft(tail, top, head uint32) {
	if s.vertices.At(top).parent != none || s.nodes.At(top).excess != 0 {
		return
	}
	self := s.vertices.At(tail)
	for s.tips.At(self.current).head() != head {
		self.current++
	}
	s.hang(tail)
	self.current = self.first
}
