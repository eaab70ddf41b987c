package mincost

import (
	"math"

	"github.com/solverfarm/solverfarm/flow"
	"github.com/solverfarm/solverfarm/flow/internal/memory"
)

// NS is the primal network simplex algorithm (Dantzig 1951) on strongly feasible trees
// (Cunningham 1976): every node can send flow up to the root, which rules out cycling.
// It starts from a tree of shortest paths, with big-M artificial arcs at the supplies and demands.
// Its block search adapts to the cost of a pivot, and on a dense network works on a sifted part of the arcs.
func NS() Algorithm {
	return Algorithm{
		Name: "ns", Summary: "network simplex",
		Counters: []string{"pivots", "degenerate_pivots", "arcs_priced", "cycle_arcs", "potential_updates", "sifts"},
		files:    simplexFiles,
		method:   func() method { return new(simplex) },
	}
}

var simplexFiles = []string{"ns.go", "tree.go", "inlets.go", "sifting.go", "pricing.go", "crash.go", "heap.go"}

type simplex struct {
	tree   tree
	pricer pricer
	crash  crash
	inlets inlets
	// held has the arcs that are in the tree or among the candidates. All others are at their lower bound.
	held arcSet
	// recentWork is that of the pivots since the block was last fitted to it.
	recentWork int
	// descent and ascent are the two sides of a pivot's cycle, each listed from the bottom.
	descent, ascent []int32

	pivots, degenerate, walked, shifted, sifts int64
}

func (s *simplex) plan(*problem) flow.Footprint { return flow.Footprint{PerNode: 184, PerArc: 25} }

func (s *simplex) reserve(g *residual) error {
	p, arcs := &g.problem, len(g.net.Arcs)
	s.inlets.build(p)
	s.held = memory.Zeroed(s.held, arcs/64+1)
	s.tree.reserve(p.nodes)
	expected := arcs
	if dense(p) {
		expected = min(arcs, (2*keptDegree+mostSifted)*p.nodes)
	}
	s.pricer.reserve(arcs, expected)
	s.crash.reserve(p)
	s.descent, s.ascent = memory.Zeroed(s.descent, p.nodes), memory.Zeroed(s.ascent, p.nodes)
	s.pivots, s.degenerate, s.walked, s.shifted, s.sifts, s.recentWork = 0, 0, 0, 0, 0, 0
	return nil
}

func (s *simplex) counters() []int64 {
	return []int64{s.pivots, s.degenerate, s.pricer.priced, s.walked, s.shifted, s.sifts}
}

func (s *simplex) run(g *residual) error {
	p := &g.problem
	err := s.start(p)
	if err == nil && !dense(p) {
		err = s.holdAll(p)
	}
	for more := true; more && err == nil; {
		err = s.optimise(p)
		more = dense(p)
		if more && err == nil {
			more, err = s.sift(p)
		}
	}
	if err != nil {
		return err
	}
	return s.finish(p)
}

// optimise pivots until no candidate has a negative reduced cost.
func (s *simplex) optimise(p *problem) error {
	// Renumbering pays once the jumps have cost about as much as it does, and only if the subtrees
	// are large: otherwise the pivots soon cut the runs too short.
	const largeSubtree = 150
	const pivotsPerFit = 256
	jumpLimit := p.nodes + len(s.pricer.candidates)/8
	shifted, pivots := s.shifted, s.pivots
	for block := s.pricer.block; ; {
		at, err := s.pricer.choose(s.tree.potential, block, &p.poller)
		if at == none {
			return err
		}
		before := s.shifted
		work := s.pivot(p, at)
		if p.poller.Spend(work) {
			return flow.ErrStopped
		}
		s.recentWork += work
		if s.pivots%pivotsPerFit == 0 {
			s.pricer.fitBlock(s.recentWork / pivotsPerFit)
			s.recentWork = 0
		}
		// An arc that only went to its other bound changed no potential, so the runners-up still stand.
		block = s.pricer.block
		if s.shifted == before {
			block = block/4 + 1
		}
		if s.tree.jumps > jumpLimit {
			if s.shifted-shifted > largeSubtree*(s.pivots-pivots) {
				s.pricer.rename(s.tree.renumber())
			}
			s.tree.jumps, shifted, pivots = 0, s.shifted, s.pivots
		}
	}
}

// start builds the first tree, and offers each source its path to a demand as the first pivots.
func (s *simplex) start(p *problem) error {
	order, err := s.crash.plant(p, &s.inlets, &s.tree, s.held)
	if err != nil {
		return err
	}
	for _, v := range order {
		i := s.crash.via[v]
		if p.excess[v] <= 0 || i == none {
			continue
		}
		arc, at := &p.net.Arcs[i], len(s.pricer.candidates)
		s.hold(i, arc.Tail, arc.Head, arc.Cost)
		if s.pricer.candidates[at].reduced(s.tree.potential) < 0 && p.poller.Spend(s.pivot(p, at)) {
			return flow.ErrStopped
		}
	}
	s.pricer.restart(0)
	return nil
}

// hold makes a candidate of an arc at its lower bound, whose ends have these numbers in the tree.
func (s *simplex) hold(arc, from, to int32, cost int64) {
	s.held.add(arc)
	s.pricer.add(2*arc, from, to, cost)
}

// holdAll makes candidates of all arcs outside the tree. Neighbours in the input tend to share a node,
// so it takes them in turn from several distant stretches.
func (s *simplex) holdAll(p *problem) error {
	arcs := p.net.Arcs
	stretches := max(3, len(arcs)/max(p.nodes, 1))
	stride := len(arcs)/stretches + 1
	for start := range stride {
		for i := start; i < len(arcs); i += stride {
			if arc := &arcs[i]; linked(arc) && !s.held.has(int32(i)) {
				s.pricer.add(int32(2*i), arc.Tail, arc.Head, arc.Cost)
			}
		}
		if p.poller.Spend(stretches) {
			return flow.ErrStopped
		}
	}
	s.pricer.restart(0)
	return nil
}

// pivot sends flow round the cycle that a candidate closes, and returns the work done. The arc that
// leaves is the last to block on the way from the apex down, across the candidate, and up again.
func (s *simplex) pivot(p *problem, at int) (work int) {
	t, entering, h := &s.tree, &s.pricer.candidates[at], s.pricer.halves[at]
	from, to, cost := int32(entering.from), int32(entering.to), entering.price>>laneBits
	reduced := entering.reduced(t.potential) &^ (lane - 1)
	downs, ups, downRoom, upRoom := s.climb(from, to)
	descent, ascent, branches := s.descent[:downs], s.ascent[:ups], t.branches
	room := p.room(&p.net.Arcs[h/2])
	amount := min(downRoom, room, upRoom)
	s.pivots++
	s.walked += int64(downs + ups)

	var moved int
	if amount == 0 {
		s.degenerate++
	} else {
		sendUp(branches, descent, -amount)
		sendUp(branches, ascent, amount)
	}
	switch amount {
	case upRoom:
		for memory.At(branches, ascent[len(ascent)-1]).up != 0 {
			ascent = ascent[:len(ascent)-1]
		}
		s.retire(at, ascent[len(ascent)-1])
		moved = t.rehang(ascent, from, branch{half: h ^ 1, up: amount, down: room - amount}, reduced)
	case room:
		s.pricer.set(at, h^1, to, from, -cost)
	default:
		if amount != 0 {
			blocked := 0
			for memory.At(branches, descent[blocked]).down != 0 {
				blocked++
			}
			descent = descent[:blocked+1]
		}
		s.retire(at, descent[len(descent)-1])
		moved = t.rehang(descent, to, branch{half: h, up: room - amount, down: amount}, -reduced)
	}
	s.shifted += int64(moved)
	return 2*(downs+ups) + moved + 16
}

// sendUp sends an amount up the branches above the nodes.
func sendUp(branches []branch, nodes []int32, amount int64) {
	for _, v := range nodes {
		b := memory.At(branches, v)
		b.up -= amount
		b.down += amount
	}
}

// climb lists the nodes from a and from b up to their nearest common ancestor, which it leaves out.
// It returns how many there are, and the least room down to a and up from b.
//
// Most pivots are degenerate. In a strongly feasible tree only the way down can be blocked, so the
// climb ends at the first such branch, usually long before the apex.
func (s *simplex) climb(a, b int32) (downs, ups int, downRoom, upRoom int64) {
	parent, branches := s.tree.parent, s.tree.branches
	downRoom, upRoom = math.MaxInt64, math.MaxInt64
	lead := int(*memory.At(s.tree.depth, a) - *memory.At(s.tree.depth, b))
	for ; downs < lead; downs++ {
		*memory.At(s.descent, downs) = a
		downRoom = min(downRoom, memory.At(branches, a).down)
		if downRoom == 0 {
			return downs + 1, ups, 0, upRoom
		}
		a = *memory.At(parent, a)
	}
	for ; ups < -lead; ups++ {
		*memory.At(s.ascent, ups) = b
		upRoom = min(upRoom, memory.At(branches, b).up)
		b = *memory.At(parent, b)
	}
	for a != b && downRoom != 0 {
		*memory.At(s.descent, downs), *memory.At(s.ascent, ups) = a, b
		downs, ups = downs+1, ups+1
		downRoom, upRoom = min(downRoom, memory.At(branches, a).down), min(upRoom, memory.At(branches, b).up)
		a, b = *memory.At(parent, a), *memory.At(parent, b)
	}
	return downs, ups, downRoom, upRoom
}

// retire makes the blocked branch above v a candidate, in the place of the entering one.
// An artificial arc is dropped for good.
func (s *simplex) retire(at int, v int32) {
	b, parent := &s.tree.branches[v], s.tree.parent[v]
	if b.half == none {
		s.pricer.remove(at)
		return
	}
	cost := (s.tree.potential[parent] - s.tree.potential[v]) >> laneBits
	if b.up > 0 {
		s.pricer.set(at, b.half, v, parent, cost)
	} else {
		s.pricer.set(at, b.half^1, parent, v, -cost)
	}
}

// finish writes the flows and the potentials, or the cut if an artificial arc still has flow.
func (s *simplex) finish(p *problem) error {
	clear(p.flow)
	for i := 0; p.extent.Forced && i < len(p.flow); i++ {
		p.flow[i] = p.forcedFlow(&p.net.Arcs[i])
	}
	for _, h := range s.pricer.halves[:len(s.pricer.candidates)] {
		if h&1 == 1 {
			p.flow[h/2] += p.room(&p.net.Arcs[h/2])
		}
	}
	stranded := false
	for v, b := range s.tree.branches[:p.nodes] {
		p.potential[b.node] = s.tree.potential[v] >> laneBits
		switch {
		case b.half == none:
			stranded = stranded || min(b.up, b.down) > 0
		case b.half&1 == 0:
			p.flow[b.half/2] += b.down
		default:
			p.flow[b.half/2] += b.up
		}
	}
	if stranded {
		s.listCut(p)
		return errNoFlow
	}
	return nil
}

// listCut lists the subtrees that hang on the root by a supply's artificial arc. An arc with room
// from them to the others would gain the whole penalty, so there is none.
func (s *simplex) listCut(p *problem) {
	t, inside := &s.tree, false
	for v := t.next[t.root()]; v != t.root(); v = t.next[v] {
		b := &t.branches[v]
		if b.half == none {
			inside = b.up > b.down
		}
		if inside {
			p.cut = append(p.cut, b.node)
		}
	}
}
