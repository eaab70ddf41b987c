package maxflow

import "math"

// Nodes that very wide arcs join in both directions lie on one side of the cut, as the frames of an RMF network or
// pixels that must share a label do. Pseudoflow would take such a pool apart and join it again for each narrow arc
// that leaves it. So surge first treats each pool as one node, and sends the excess forwards in one sweep.
// That is only a start: the search goes on from whatever pseudoflow it leaves.
//
// The queue lists the pools, nearest to the deficits first, and each from the root of a spanning tree.
// A node's label is its root's place there.

// poolLimit returns the capacity from which arcs join pools, or 0 unless most arcs of a sample do and others are far narrower.
func (s *surge[C]) poolLimit() int64 {
	const mostNodes = 64
	found := s.sample(min(mostNodes, s.n/8))
	limit := int64(highestBit(found.gaps()))
	if limit == 0 {
		return 0
	}
	var all, wide uint32
	for length, count := range found {
		all += count
		if length >= width(limit) {
			wide += count
		}
	}
	if wide < all/2 || s.looksOneWay() {
		return 0
	}
	var supply int64
	for i := s.sourceArcs; i < s.sinkArcs; i++ {
		supply += int64(s.arcs.At(i).residual)
	}
	// Each pool can leave an excess and a deficit as large as the supply.
	if max(supply, s.deficit) > math.MaxInt64/4/int64(s.n) {
		return 0
	}
	return limit
}

// sweepPools reports whether it has moved any flow. Either way the trees must be planted again.
func (s *surge[C]) sweepPools(limit int64) (moved, ok bool) {
	end, ok := s.findPools(limit)
	moved = end > 0
	for end > 0 && ok {
		start := *s.labels.At(*s.queue.At(end - 1))
		s.emptyPool(start, end)
		s.levelPool(start, end)
		end, ok = start, !s.stopped()
	}
	return moved, ok
}

// findPools searches backwards from the large deficits, and returns how many nodes it has listed.
// It returns 0 if a wide route leads to the first pool's root from a large excess, since the narrow arcs then decide nothing.
func (s *surge[C]) findPools(limit int64) (filled uint32, ok bool) {
	tips, labels, roots := s.tips.View, s.labels.View, s.queue.From(int(s.n))
	unseen, sighted, rootCount := s.n, s.n+1, uint32(0)
	large := min(limit, int64(1)<<max(s.widest(s.sinkArcs, s.terminalEnd)-2, 0))
	for v := range s.n {
		*labels.At(v) = unseen
		if s.nodes.At(v).excess <= -large {
			*labels.At(v), *roots.At(rootCount) = sighted, v
			rootCount++
		}
	}
	for next := uint32(0); next < rootCount; next++ { // The search adds roots.
		root, start := *roots.At(next), filled
		if *labels.At(root) != sighted {
			continue
		}
		*labels.At(root), *s.queue.At(filled) = start, root
		filled++
		for k := start; k < filled; k++ {
			v := *s.queue.At(k)
			if start == 0 && s.nodes.At(v).excess >= limit {
				return 0, true
			}
			first, end := s.nodes.At(v).first, s.nodes.At(v+1).first
			for i := first; i < end; i++ {
				t := *tips.At(i)
				switch w := t.head(); {
				case t&blocked != 0 || *labels.At(w) < unseen:
				case s.joinsPool(v, i, limit):
					*labels.At(w), *s.queue.At(filled) = start, w
					filled++
				case *labels.At(w) == unseen:
					*labels.At(w), *roots.At(rootCount) = sighted, w
					rootCount++
				}
			}
			s.scan(end - first)
			if s.stopped() {
				return 0, false
			}
		}
	}
	return filled, true
}

// joinsPool reports whether wide arcs lead both ways between v and the head of one of its arcs, and if so notes them in the head's stem.
func (s *surge[C]) joinsPool(v, index uint32, limit int64) bool {
	w, up := s.tips.At(index).head(), s.arcs.At(index).mate
	if int64(s.arcs.At(up).residual) < limit {
		return false
	}
	first := s.nodes.At(v).first
	for down := first; down < min(*s.firstMate.At(v), first+longList); down++ {
		if s.tips.At(down).head() == w && int64(s.arcs.At(down).residual) >= limit {
			*s.stems.At(w) = stem[C]{upArc: up, downArc: down}
			return true
		}
	}
	return false
}

// emptyPool sends a pool's excess to those that are nearer to the deficits, whichever of its nodes has it.
func (s *surge[C]) emptyPool(start, end uint32) {
	var excess int64
	for k := start; k < end; k++ {
		excess += s.nodes.At(*s.queue.At(k)).excess
	}
	for k := start; k < end && excess > 0; k++ {
		v := *s.queue.At(k)
		first, last := s.nodes.At(v).first, *s.firstMate.At(v)
		for i := first; i < last && excess > 0; i++ {
			if reach(*s.tips.At(i), s.labels.View) < start {
				excess -= s.shift(v, i, excess)
			}
		}
		s.scan(last - first)
	}
}

// levelPool settles each node's excess or deficit with its parent, from the leaves up.
func (s *surge[C]) levelPool(start, end uint32) {
	for k := end - 1; k > start; k-- {
		v := *s.queue.At(k)
		switch excess, link := s.nodes.At(v).excess, s.stems.At(v); {
		case excess > 0:
			s.shift(v, link.upArc, excess)
		case excess < 0:
			s.shift(s.tips.At(link.upArc).head(), link.downArc, -excess)
		}
	}
}

// shift moves as much of a positive amount as fits along one of v's arcs, which is not full, and returns how much that is.
func (s *surge[C]) shift(v, index uint32, amount int64) int64 {
	amount = min(amount, int64(s.arcs.At(index).residual))
	s.nodes.At(v).excess -= amount
	s.nodes.At(s.tips.At(index).head()).excess += amount
	s.Pushes++
	s.SaturatingPushes += s.push(index, amount)
	return amount
}
