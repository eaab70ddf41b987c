package mincost

import (
	"math"

	"github.com/solverfarm/solverfarm/flow"
	"github.com/solverfarm/solverfarm/flow/internal/memory"
)

// NS is the primal network simplex algorithm (Dantzig 1951) on strongly feasible trees
// (Cunningham 1976): every node can send flow up to the root, which rules out cycling.
// It starts from a tree of shortest paths, with big-M artificial arcs at the supplies and demands.
func NS() Algorithm {
	return Algorithm{
		Name: "ns", Summary: "network simplex",
		Counters: []string{"pivots", "degenerate_pivots", "arcs_priced", "cycle_arcs", "potential_updates"},
		files:    []string{"ns.go", "tree.go", "pricing.go", "crash.go", "heap.go"},
		method:   func() method { return new(simplex) },
	}
}

type simplex struct {
	tree   tree
	pricer pricer
	crash  crash
	// descent and ascent are the two sides of a pivot's cycle, each listed from the bottom.
	descent, ascent []int32

	pivots, degenerate, walked, shifted int64
}

func (s *simplex) reserve(g *residual) error {
	s.tree.reserve(g.nodes)
	s.pricer.reserve(len(g.net.Arcs))
	s.crash.reserve(g)
	s.descent, s.ascent = memory.Zeroed(s.descent, g.nodes), memory.Zeroed(s.ascent, g.nodes)
	s.pivots, s.degenerate, s.walked, s.shifted = 0, 0, 0, 0
	return nil
}

func (s *simplex) counters() []int64 {
	return []int64{s.pivots, s.degenerate, s.pricer.priced, s.walked, s.shifted}
}

func (s *simplex) run(g *residual) error {
	if err := s.start(g); err != nil {
		return err
	}
	// Renumbering pays once the jumps have cost about as much as it does, and only if the subtrees
	// are large: otherwise the pivots soon cut the runs too short.
	const largeSubtree = 150
	jumpLimit := g.nodes + len(g.net.Arcs)/8
	var shifted, pivots int64
	for block := s.pricer.block; ; {
		at, err := s.pricer.choose(s.tree.potential, block, &g.poller)
		if err != nil {
			return err
		}
		if at == none {
			return s.finish(g)
		}
		before := s.shifted
		if g.poller.Spend(s.pivot(g, at)) {
			return flow.ErrStopped
		}
		// An arc that only went to its other bound changed no potential, so the runners-up still stand.
		if block = s.pricer.block; s.shifted == before {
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
func (s *simplex) start(g *residual) error {
	if err := s.crash.plant(g, &s.tree); err != nil {
		return err
	}
	for _, v := range g.order {
		h := s.crash.via[v]
		if g.excess[v] <= 0 || h == none {
			continue
		}
		arc := &g.net.Arcs[h/2]
		s.pricer.candidates = s.pricer.candidates[:1]
		s.pricer.set(0, h, arc.Tail, arc.Head, arc.Cost)
		if s.pricer.candidates[0].reduced(s.tree.potential) < 0 && g.poller.Spend(s.pivot(g, 0)) {
			return flow.ErrStopped
		}
	}
	return s.pricer.collect(g)
}

// pivot sends flow round the cycle that a candidate closes, and returns the work done. The arc that
// leaves is the last to block on the way from the apex down, across the candidate, and up again.
func (s *simplex) pivot(g *residual, at int) (work int) {
	t, entering, h := &s.tree, &s.pricer.candidates[at], s.pricer.halves[at]
	from, to, cost := int32(entering.from), int32(entering.to), entering.price>>laneBits
	reduced := entering.reduced(t.potential) &^ (lane - 1)
	downs, ups, downRoom, upRoom := s.climb(from, to)
	descent, ascent, branches := s.descent[:downs], s.ascent[:ups], t.branches
	room := g.halves[h].room
	amount := min(downRoom, room, upRoom)
	s.pivots++
	s.walked += int64(downs + ups)
	g.halves[h].room = 0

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
		s.retire(g, at, ascent[len(ascent)-1])
		moved = t.rehang(ascent, from, branch{half: h ^ 1, up: amount, down: room - amount}, reduced)
	case room:
		g.halves[h^1].room = room
		s.pricer.set(at, h^1, to, from, -cost)
	default:
		if amount != 0 {
			blocked := 0
			for memory.At(branches, descent[blocked]).down != 0 {
				blocked++
			}
			descent = descent[:blocked+1]
		}
		s.retire(g, at, descent[len(descent)-1])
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
		if downRoom = min(downRoom, memory.At(branches, a).down); downRoom == 0 {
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
func (s *simplex) retire(g *residual, at int, v int32) {
	b, parent := &s.tree.branches[v], s.tree.parent[v]
	if b.half == none {
		s.pricer.remove(at)
		return
	}
	g.halves[b.half].room, g.halves[b.half^1].room = b.up, b.down
	cost := (s.tree.potential[parent] - s.tree.potential[v]) >> laneBits
	if b.up > 0 {
		s.pricer.set(at, b.half, v, parent, cost)
	} else {
		s.pricer.set(at, b.half^1, parent, v, -cost)
	}
}

// finish writes the tree's flows and potentials back. Flow on artificial arcs is excess that is left.
func (s *simplex) finish(g *residual) (err error) {
	for v, b := range s.tree.branches[:g.nodes] {
		g.potential[b.node], g.excess[b.node] = s.tree.potential[v]>>laneBits, 0
		switch {
		case b.half != none:
			g.halves[b.half].room, g.halves[b.half^1].room = b.up, b.down
		case b.up < b.down:
			g.excess[b.node] = -b.up
		case b.down > 0:
			g.excess[b.node], err = b.down, errNoFlow
		}
	}
	return err
}
