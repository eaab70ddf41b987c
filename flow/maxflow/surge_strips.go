package maxflow

import (
	"sync"
	"sync/atomic"

	"github.com/solverfarm/solverfarm/flow"
	"github.com/solverfarm/solverfarm/flow/internal/memory"
	"github.com/solverfarm/solverfarm/flow/internal/parallel"
)

// strips solves a picture's rows apart, on several cores, which leaves little for a search of the whole (Liu and Sun,
// "Parallel graph-cuts by adaptive bottom-up merging", 2010). Unlike theirs, the parts are ranges of nodes, they are joined
// all at once, and their trees are not kept. The strips do not depend on the number of cores, so neither does the solution.
type strips[C capacity] struct {
	whole *eibfs[C]
	// borders has an entry for each strip: the end of its nodes that have an arc to an earlier one.
	borders []uint32
	// passes is each strip's budget, as a multiple of its nodes plus arcs.
	passes  int64
	claimed atomic.Int64
	// stop is the method stopped, which is bound once so that solving need not allocate.
	stop func() bool

	// mu guards halted and the meter of the whole.
	mu     sync.Mutex
	halted bool
}

// stripCount is 0 unless the graph is a picture that has room for several strips, each of many rows. On one core they
// cost a second search, which only pays once the whole is too large for the cache.
func (s *surge[C]) stripCount() int {
	const fewestStrips = 8
	if s.pairedArcs == 0 || int64(s.n) < fewestStrips*s.stripNodes || !s.suitsBreadthFirst() {
		return 0
	}
	count := int64(s.n) / max(s.stripNodes, s.stripRows*s.typicalSpan(), 1)
	if count < 2 {
		return 0
	}
	return int(count)
}

// reserve includes the workspace of the whole, which the strips share out.
func (s *strips[C]) reserve(whole *eibfs[C], count int) {
	s.whole, s.borders = whole, memory.Zeroed(s.borders, count)
	whole.reserveFor(max(count, 1))
	if s.stop == nil {
		s.stop = s.stopped
	}
}

// solve leaves a pseudoflow, and returns false if it is stopped.
func (s *strips[C]) solve(passes int64) bool {
	s.passes, s.halted = passes, false
	s.claimed.Store(0)
	parallel.Run(s, min(len(s.borders), parallel.Parts(int(s.whole.m))))
	for index := range s.borders {
		s.reopen(index)
	}
	return !s.halted
}

func (s *strips[C]) Do(int) {
	for {
		index := int(s.claimed.Add(1) - 1)
		if index >= len(s.borders) {
			return
		}
		strip := s.cutOut(index)
		s.borders[index] = strip.closeBorders()
		first, end := strip.firstNode, strip.firstNode+strip.n
		arcs := strip.nodes.At(end).first - strip.nodes.At(first).first
		ok := strip.matchNeighbours(first, end)
		if ok {
			_, ok = strip.run(s.passes * (int64(strip.n) + int64(arcs)))
		}
		s.mu.Lock()
		s.whole.addCounters(strip.Counters)
		s.mu.Unlock()
		if !ok {
			return
		}
	}
}

// stopped lets the strips ask the caller in turn.
func (s *strips[C]) stopped() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.halted = s.halted || s.whole.poller.Spend(2*pollAfter)
	return s.halted
}

// cutOut returns a search of one strip, with its own share of every list.
func (s *strips[C]) cutOut(index int) eibfs[C] {
	s.mu.Lock()
	strip := *s.whole
	s.mu.Unlock()
	first, end := parallel.Range(int(strip.n), index, len(s.borders))
	strip.firstNode, strip.n = uint32(first), uint32(end-first)
	strip.meter = meter{poller: flow.NewPoller(s.stop)}
	for _, list := range [...]*memory.Array[uint32]{&strip.excesses.frontier, &strip.deficits.frontier, &strip.scanned, &strip.waiting, &strip.labels} {
		list.View = list.From(first)
	}
	strip.queue.View = strip.queue.From(2 * first)
	strip.buckets.View = strip.buckets.From(first + spareBuckets*index)
	return strip
}

// closeBorders turns the arcs that leave a strip into full loops, so that no scan touches another core's nodes.
// It returns the end of the nodes that had an arc to an earlier strip.
func (e *eibfs[C]) closeBorders() (border uint32) {
	tips, first, size := e.tips.View, e.firstNode, e.n
	v, end := first, e.nodes.At(first+size).first
	for i := e.nodes.At(first).first; ; i++ {
		i = nextLeaving(tips, i, end, first, size)
		if i == end {
			return border
		}
		for e.nodes.At(v+1).first <= i {
			v++
		}
		if tips.At(i).head() < first {
			border = v + 1
		}
		*tips.At(i) = tip(v) | full | blocked
	}
}

// nextLeaving returns the first arc of a range whose head is not among the size nodes from the first on, or else end.
func nextLeaving(tips memory.View[tip], i, end, first, size uint32) uint32 {
	for ; i+4 <= end; i += 4 {
		if four := tips.Four(i); max(four[0].head()-first, four[1].head()-first, four[2].head()-first, four[3].head()-first) >= size {
			break
		}
	}
	for i < end && tips.At(i).head()-first < size {
		i++
	}
	return i
}

// reopen restores the arcs between a strip and the earlier ones. Each half of such an arc holds the other's head.
func (s *strips[C]) reopen(index int) {
	g := &s.whole.graph
	first, _ := parallel.Range(int(g.n), index, len(s.borders))
	for v := uint32(first); v < s.borders[index]; v++ {
		for i := g.nodes.At(v).first; i < g.nodes.At(v+1).first; i++ {
			own := g.arcs.At(i)
			if g.tips.At(i).head() != v || own.mate > i {
				continue
			}
			mate, head := g.arcs.At(own.mate), g.tips.At(own.mate).head()
			*g.tips.At(i) = tip(head) | flags(own.residual, mate.residual)
			*g.tips.At(own.mate) = tip(v) | flags(mate.residual, own.residual)
		}
	}
}
