package mincost

import (
	"github.com/solverfarm/solverfarm/flow"
	"github.com/solverfarm/solverfarm/flow/internal/memory"
)

// NS is the primal network simplex algorithm (Dantzig 1951) on strongly feasible trees
// (Cunningham 1976): every node can send flow up to the root, which rules out cycling.
func NS() Algorithm {
	return Algorithm{
		Name: "ns", Summary: "network simplex",
		Counters: []string{"pivots", "degenerate_pivots", "arcs_priced", "cycle_arcs", "potential_updates"},
		files:    []string{"ns.go", "tree.go", "pricing.go", "heap.go"},
		method:   func() method { return new(simplex) },
	}
}

type simplex struct {
	tree   tree
	pricer pricer
	heap   radixHeap
	// descent and ascent are the two sides of a pivot's cycle, each listed from the bottom.
	descent, ascent []int32

	pivots, degenerate, shifted, walked int64
}

func (s *simplex) reserve(g *residual) error {
	s.tree.reserve(g.nodes)
	s.pricer.reserve(len(g.net.Arcs))
	s.heap.reserve(len(g.net.Arcs) + g.nodes)
	s.descent, s.ascent = memory.Zeroed(s.descent, g.nodes+1), memory.Zeroed(s.ascent, g.nodes+1)
	s.pivots, s.degenerate, s.shifted, s.walked = 0, 0, 0, 0
	return nil
}

func (s *simplex) counters() []int64 {
	return []int64{s.pivots, s.degenerate, s.pricer.priced, s.walked, s.shifted}
}

var crashK, gradK, gradS = 1, 0, 10

func (s *simplex) run(g *residual) error {
	most := int64(g.nodes)*g.extent.Cost + 1
	penalty, err := s.plant(g, most)
	if err != nil {
		return err
	}
	if err := s.pricer.collect(g); err != nil {
		return err
	}
	for {
		at, err := s.pricer.choose(s.tree.potential, &g.poller)
		if err != nil {
			return err
		}
		if at == none {
			if penalty == most {
				return s.finish(g)
			}
			raised := min(most, penalty+penalty*int64(gradK)/100+1)
			t := &s.tree
			root, owing := int32(g.nodes), false
			for v := t.next[root]; v != root; v = t.next[t.nodes[v].last] {
				if t.nodes[v].up < infinity/2 {
					t.shift(v, (raised-penalty)<<tagBits)
					owing = true
				}
			}
			if penalty = raised; !owing {
				return s.finish(g)
			}
			continue
		}
		if g.poller.Spend(s.pivot(g, at)) {
			return flow.ErrStopped
		}
	}
}

// pivot sends flow round the cycle that a candidate closes, and returns the work done.
func (s *simplex) pivot(g *residual, at int) int {
	t, entering, h := &s.tree, s.pricer.candidates[at], s.pricer.halves[at]
	from, to, cost := int32(entering.from), int32(entering.to), entering.price>>tagBits
	descent, ascent := s.climb(from, to)
	nodes, room := t.nodes, g.halves[h].room

	// The leaving arc is the last to block on the way from the apex down, across and up again.
	amount, downAt, upAt := room, none, none
	for i, v := range descent {
		if down := nodes[v].down; down < amount {
			amount, downAt = down, i
		}
	}
	for i, v := range ascent {
		if up := nodes[v].up; up <= amount {
			amount, upAt = up, i
		}
	}
	s.pivots++
	s.walked += int64(len(descent) + len(ascent))
	if amount == 0 {
		s.degenerate++
	} else {
		for _, v := range descent {
			nodes[v].down -= amount
			nodes[v].up += amount
		}
		for _, v := range ascent {
			nodes[v].up -= amount
			nodes[v].down += amount
		}
	}

	reduced := cost<<tagBits + t.potential[from] - t.potential[to]
	var shifted int
	switch {
	case upAt != none:
		s.retire(g, at, ascent[upAt])
		shifted = t.shift(ascent[upAt], reduced)
		t.rehang(ascent[:upAt+1], ascent[upAt+1:], descent, treeNode{parent: from, half: h ^ 1, up: amount, down: room - amount})
	case downAt != none:
		s.retire(g, at, descent[downAt])
		shifted = t.shift(descent[downAt], -reduced)
		t.rehang(descent[:downAt+1], descent[downAt+1:], ascent, treeNode{parent: to, half: h, up: room - amount, down: amount})
	default:
		g.halves[h].room, g.halves[h^1].room = 0, room
		s.pricer.set(at, h^1, to, from, -cost)
	}
	s.shifted += int64(shifted)
	return 2*(len(descent)+len(ascent)) + shifted + 16
}

// climb lists the nodes from a and from b up to their nearest common ancestor, which it leaves out.
// Of two nodes, the one with the smaller subtree cannot be that ancestor.
func (s *simplex) climb(a, b int32) (fromA, fromB []int32) {
	nodes, i, j := s.tree.nodes, 0, 0
	fromA, fromB = s.descent, s.ascent
	for a != b {
		fromA[i], fromB[j] = a, b
		x, y := &nodes[a], &nodes[b]
		liftA := (x.size - y.size) >> 31
		a ^= (a ^ x.parent) & liftA
		b ^= (b ^ y.parent) &^ liftA
		i -= int(liftA)
		j += int(liftA) + 1
	}
	return fromA[:i], fromB[:j]
}

// retire makes the blocked arc above v a candidate, in the place of the entering one.
// An artificial arc is dropped for good.
func (s *simplex) retire(g *residual, at int, v int32) {
	node := &s.tree.nodes[v]
	if node.half == none {
		s.pricer.remove(at)
		return
	}
	g.halves[node.half].room, g.halves[node.half^1].room = node.up, node.down
	cost := (s.tree.potential[node.parent] - s.tree.potential[v]) >> tagBits
	if node.up > 0 {
		s.pricer.set(at, node.half, v, node.parent, cost)
	} else {
		s.pricer.set(at, node.half^1, node.parent, v, -cost)
	}
}

// finish writes the tree's flows and potentials back. Flow on artificial arcs is excess that is left.
func (s *simplex) finish(g *residual) (err error) {
	t := &s.tree
	for v, node := range t.nodes[:g.nodes] {
		g.potential[v] = (t.potential[v] - t.potential[g.nodes]) >> tagBits
		g.excess[v] = 0
		switch {
		case node.half != none:
			g.halves[node.half].room, g.halves[node.half^1].room = node.up, node.down
		case node.up < node.down:
			g.excess[v] = -node.up
		case node.down > 0:
			g.excess[v], err = node.down, errNoFlow
		}
	}
	return err
}

// plant builds the first tree.
func (s *simplex) plant(g *residual, penalty int64) (int64, error) {
	t, heap, root := &s.tree, &s.heap, int32(g.nodes)
	distance, order := g.potential, g.order[:0]
	heap.reset()
	for v, excess := range g.excess {
		distance[v], t.nodes[v].half = infinity, none
		if excess < 0 {
			distance[v] = 0
			heap.push(0, int32(v))
		}
	}
	var far int64
	for v := heap.pop(); v != none; v = heap.pop() {
		own := distance[v]
		if own != heap.floor {
			continue
		}
		order = append(order, v)
		if g.excess[v] > 0 {
			far = own
		}
		if crashK == 0 || crashK == 1 && g.excess[v] > 0 {
			continue
		}
		links := g.links[g.spans[v].closed:g.spans[v].end]
		for _, l := range links {
			if d := own + max(-l.cost, 0); d < distance[l.head] && g.halves[l.half^1].room > 0 {
				distance[l.head], t.nodes[l.head].half, t.nodes[l.head].parent = d, l.half^1, v
				heap.push(d, l.head)
			}
		}
		if g.poller.Spend(len(links) + 4) {
			return 0, flow.ErrStopped
		}
	}
	if gradK > 0 {
		penalty = min(penalty, far*int64(gradS)/10+1)
	}
	for v := range root {
		if distance[v] == infinity {
			order = append(order, v)
		}
	}
	for i := len(order) - 1; i >= 0; i-- {
		v := order[i]
		node, excess := &t.nodes[v], g.excess[v]
		if node.half != none && (excess == 0 || crashK >= 2) {
			room := g.halves[node.half].room
			if excess < room {
				g.excess[node.parent] += excess
				g.halves[node.half].room = 0
				node.up, node.down = room-excess, excess
				continue
			}
			if crashK == 2 {
				g.excess[node.parent] += room
				excess -= room
				g.halves[node.half].room, g.halves[node.half^1].room = 0, room
			}
		}
		*node = treeNode{parent: root, half: none, up: infinity, down: excess}
		if excess < 0 {
			node.up, node.down = -excess, infinity
		}
	}
	t.nodes[root].parent = none
	for _, v := range order {
		switch node := &t.nodes[v]; {
		case node.half != none:
			t.potential[v] = t.potential[node.parent] - g.net.Arcs[node.half/2].Cost<<tagBits
		case node.up < node.down:
			t.potential[v] = penalty << tagBits
		}
	}
	t.thread(order)
	return penalty, nil
}
