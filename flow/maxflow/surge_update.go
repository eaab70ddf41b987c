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
	if !s.searchBackwards(graft) {
		return false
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
		*label = min(*label, s.n)
		if !s.inPlay(v) {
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

// searchBackwards leaves the nodes that it does not reach above n.
func (s *surge[C]) searchBackwards(graft bool) bool {
	vertices, labels, queue := s.vertices.View, s.labels.View, s.queue.View
	unseen, filled := s.n+1, uint32(0)
	for v := range s.n {
		vertices.At(v).current = vertices.At(v).first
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
			t := *s.tips.At(i)
			if *labels.At(t.head())|uint32(t&blocked)<<1 != unseen || s.limits != 0 && *s.tips.At(s.arcs.At(i).mate)&full != 0 {
				continue
			}
			visit(t.head(), label)
			if top := *queue.At(filled - 1); graft && vertices.At(top).parent == none && s.nodes.At(top).excess == 0 {
				s.hang(t.head(), s.arcs.At(i).mate)
			}
		}
		s.scan(end - first)
		if s.stopped() {
			return false
		}
	}
	return true
}
