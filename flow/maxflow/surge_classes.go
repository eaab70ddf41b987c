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

// sampledNode returns the kth node of a sample.
func (s *surge[C]) sampledNode(k uint32) uint32 { return sampled(k, s.n) }

// sampled returns the kth of a sample of the numbers below size.
func sampled(k, size uint32) uint32 {
	const golden = 0x9e3779b9 // spreads the sample without following a grid's rows
	return uint32(uint64(k*golden) * uint64(size) >> 32)
}

// sample counts some arcs at each of count nodes.
func (s *surge[C]) sample(count uint32) (found widths) {
	for k := range count {
		v := s.sampledNode(k)
		if v == s.source || v == s.sink {
			continue
		}
		self := s.vertices.At(v)
		for i := self.first; i < min(*s.firstMate.At(v), self.first+arcsPerSample); i++ {
			found[width(s.capacity(i))]++
		}
	}
	return found
}

// capacity is that of an arc and its mate together, which no flow changes.
func (s *surge[C]) capacity(index uint32) C {
	a := s.arcs.At(index)
	if *s.tips.At(index)&blocked != 0 {
		return a.residual
	}
	return a.residual + s.arcs.At(a.mate).residual
}

// earlyLimits finds the plain cases before any work is done. It must be cheap, since many networks
// are solved in less than one pass. So it leaves out dense networks, where n² is a few passes, and
// wants a route that takes a good part of the deficit, and more than a node's narrow arcs could.
func (s *surge[C]) earlyLimits() uint64 {
	const mostNodes, routeShare, dense = 64, 32, 8
	degree := s.m / s.n
	if degree > s.n/dense {
		return 0
	}
	found, top := s.sample(min(mostNodes, s.n/8)), min(s.widest(s.sourceArcs, s.sinkArcs), s.widest(s.sinkArcs, s.terminalEnd))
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

func (s *surge[C]) widest(first, end uint32) int {
	var union C
	for i := first; i < end; i++ {
		union |= s.arcs.At(i).residual
	}
	return width(union)
}

// reaches reports whether arcs of at least limit lead from the source to such a deficit, before
// there are trees. It marks the nodes that it finds in their current.
func (s *surge[C]) reaches(limit uint64) (found bool) {
	filled := uint32(0)
	visit := func(v uint32, residual C) {
		if self := s.nodes.At(v); uint64(residual) >= limit && self.current == 0 {
			self.current, *s.queue.At(filled) = 1, v
			filled++
			found = found || self.excess <= -int64(limit)
		}
	}
	for i := s.sourceArcs; i < s.sinkArcs; i++ {
		visit(s.arcs.At(i).mate, s.arcs.At(i).residual)
	}
	for next := uint32(0); next < filled && !found; next++ {
		self := s.vertices.At(*s.queue.At(next))
		for i := self.first; i < self.end; i++ {
			visit(s.tips.At(i).head(), s.arcs.At(i).residual)
		}
		s.scan(self.end - self.first)
	}
	for k := range filled {
		s.nodes.At(*s.queue.At(k)).current = 0
	}
	return found
}

// joined reports whether arcs of at least limit join the source to the sink, whatever their
// directions and flows. It keeps disjoint sets in the queue, with path halving.
func (s *surge[C]) joined(limit uint64) bool {
	sets := s.queue.View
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
	join := func(v, w uint32, capacity C) {
		if uint64(capacity) >= limit {
			v, w = find(v), find(w)
			*sets.At(max(v, w)) = min(v, w)
		}
	}
	for v := range s.n {
		first, end := s.vertices.At(v).first, *s.firstMate.At(v)
		for i := first; i < end; i++ {
			join(v, s.tips.At(i).head(), s.capacity(i))
		}
		s.scan(end - first)
	}
	for i := s.sourceArcs; i < s.terminalEnd; i++ {
		terminal := s.source
		if i >= s.sinkArcs {
			terminal = s.sink
		}
		join(terminal, s.arcs.At(i).mate, s.arcs.At(i).residual)
	}
	return find(s.source) == find(s.sink)
}
