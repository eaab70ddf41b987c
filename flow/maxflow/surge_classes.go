package maxflow

import "math/bits"

// Scaling pays only where the capacities fall into classes, and the wide arcs join the source to
// the sink. A set of limits between classes is a sum of powers of two.

// widths counts capacities by their number of bits.
type widths [64]uint32

func width[C capacity](c C) int { return bits.Len64(uint64(c)) }

func highestBit(set uint64) uint64 { return 1 << bits.Len64(set) >> 1 }

const (
	// A gap is gapBits widths that no arc has, above at least fewestNarrow arcs.
	gapBits, fewestNarrow = 3, 3
	// arcsPerSample is how many arcs of a node are counted, since they cost one cache miss.
	arcsPerSample = 3
)

// gaps returns a limit within each gap that lies under a width in use.
func (w *widths) gaps() (limits uint64) {
	below, last := uint32(0), 0
	for length, count := range w {
		if count == 0 {
			continue
		}
		if below >= fewestNarrow && length-last > gapBits {
			limits |= 1 << (last + 1)
		}
		below, last = below+count, length
	}
	return limits
}

// sample counts some arcs at each of count nodes.
func (s *surge[C]) sample(count uint32) (found widths) {
	const golden = 0x9e3779b9 // spreads the sample without following a grid's rows
	for k := range count {
		v := uint32(uint64(k*golden) * uint64(s.n) >> 32)
		if v == s.source || v == s.sink {
			continue
		}
		self := s.vertices.At(v)
		for i := self.first; i < min(self.end, self.first+arcsPerSample); i++ {
			found[width(s.arcs.At(i).residual)]++
		}
		if self.parent != none {
			found[width(s.stems.At(v).capacity())]++
		}
	}
	return found
}

func (s stem[C]) capacity() C { return s.up + s.down }

// earlyLimits finds the plain cases before any work is done. It must be cheap, since many networks
// are solved in less than one pass. So it leaves out dense networks, where n² is a few passes, and
// wants a route that takes a good part of the deficit, and more than a node's narrow arcs could.
func (s *surge[C]) earlyLimits() uint64 {
	const mostNodes, routeShare, dense = 64, 32, 8
	degree := s.m / s.n
	if degree > s.n/dense {
		return 0
	}
	found, top := s.sample(min(mostNodes, s.n/8)), min(s.widest(s.source), s.widest(s.sink))
	clear(found[top:])
	found[top] = 1
	limits, terminal := found.gaps(), uint64(1)<<top
	limit := highestBit(limits)
	if limit == 0 || terminal < uint64(s.deficit)/routeShare || limit > terminal/uint64(1+degree) ||
		!s.reaches(max(limit, terminal/routeShare)) {
		return 0
	}
	return limits
}

// lateLimits looks more closely, once a network has proved hard. An update or a new start must follow.
func (s *surge[C]) lateLimits() uint64 {
	found := s.sample(max(s.n/16, min(s.n, 64)))
	limits := found.gaps()
	for limits != 0 && !s.joined(highestBit(limits)) {
		limits -= highestBit(limits)
	}
	return limits
}

func (s *surge[C]) widest(v uint32) int {
	var union C
	for i, end := s.inflows(v); i < end; i++ {
		union |= s.arcs.At(i).residual
	}
	return width(union)
}

// reaches reports whether arcs of at least limit lead from the source to such a deficit, before
// there are trees. It links the nodes that it finds by first, and marks them in current.
func (s *surge[C]) reaches(limit uint64) (found bool) {
	nodes, last := s.nodes.View, s.source
	nodes.At(last).first = none
	for v := s.source; v != none && !found; v = nodes.At(v).first {
		first, end := s.inflows(v)
		for i := first; i < end; i++ {
			if uint64(s.arcs.At(i).residual) < limit {
				continue
			}
			w := s.tips.At(i).head()
			if next := nodes.At(w); next.current == 0 && w != s.source {
				next.first, next.current = none, 1
				nodes.At(last).first, last = w, w
				found = found || next.excess <= -int64(limit)
			}
		}
		s.scan(end - first)
	}
	for v := s.source; v != none; v = nodes.At(v).first {
		nodes.At(v).current = 0
	}
	return found
}

// joined reports whether arcs and stems of at least limit join the source to the sink, whatever
// their directions and flows. It borrows population for disjoint sets, with path halving.
func (s *surge[C]) joined(limit uint64) bool {
	sets := s.population.View
	for v := range s.n {
		*sets.At(v) = v
	}
	find := func(v uint32) uint32 {
		for above := sets.At(v); *above != v; above = sets.At(v) {
			*above = *sets.At(*above)
			v = *above
		}
		return v
	}
	for v := range s.n {
		self, set := s.vertices.At(v), find(v)
		join := func(w uint32, capacity C) {
			if uint64(capacity) >= limit {
				other := find(w)
				*sets.At(max(set, other)) = min(set, other)
				set = min(set, other)
			}
		}
		for i := self.first; i < self.end; i++ {
			join(s.tips.At(i).head(), s.arcs.At(i).residual)
		}
		if s.scan(self.end - self.first); self.parent != none {
			join(self.parent, s.stems.At(v).capacity())
		}
	}
	return find(s.source) == find(s.sink)
}
