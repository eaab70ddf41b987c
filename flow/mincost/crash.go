package mincost

import (
	"slices"

	"github.com/solverfarm/solverfarm/flow"
	"github.com/solverfarm/solverfarm/flow/internal/memory"
)

// crash builds the first tree of the network simplex algorithm. Nodes with supply or demand hang on
// the root by artificial arcs. The others hang on their shortest paths to a demand, which one run of
// Dijkstra's algorithm finds in place of many degenerate pivots.
//
// When a single source's supply would overflow the narrow arcs anyway, paths that can carry it come first:
// pivoting towards feasibility through narrow arcs takes many times longer.
type crash struct {
	heap     radixHeap
	distance []int64
	// via is the first half of a node's path.
	via []int32
}

func (c *crash) reserve(g *residual) {
	c.heap.reserve(len(g.net.Arcs) + g.nodes)
	c.distance, c.via = memory.Zeroed(c.distance, g.nodes), memory.Zeroed(c.via, g.nodes)
}

// plant fills the tree, and leaves in g.order every node after the next one on its path.
func (c *crash) plant(g *residual, t *tree) error {
	order, err := c.findPaths(g)
	if err != nil {
		return err
	}
	for v := range int32(g.nodes) {
		if c.distance[v] == infinity {
			order = append(order, v)
		}
	}
	// Sending a unit through the root is dearer than sending it along any path.
	root, penalty := t.root(), (int64(g.nodes)*g.extent.Cost+1)<<laneBits
	t.link(root, root)
	for _, v := range order {
		switch h, excess := c.via[v], g.excess[v]; {
		case excess < 0:
			t.addLeaf(v, root, branch{up: -excess, down: infinity, half: none, node: v}, penalty)
		case excess > 0 || h == none:
			t.addLeaf(v, root, branch{up: infinity, down: excess, half: none, node: v}, 0)
		default:
			arc := &g.net.Arcs[h/2]
			t.addLeaf(v, arc.Head, branch{up: g.halves[h].room, half: h, node: v}, t.potential[arc.Head]-arc.Cost<<laneBits)
			g.halves[h].room = 0
		}
	}
	return nil
}

// findPaths returns the nodes that have a path.
func (c *crash) findPaths(g *residual) (order []int32, err error) {
	order = c.seed(g)
	if width := neededWidth(g); width > 1 {
		if order, err = c.grow(g, order, width); err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(order, func(v int32) bool { return g.excess[v] > 0 }) {
			order = c.seed(g)
		} else if len(order) == g.nodes {
			return order, nil
		}
	}
	return c.grow(g, order, 1)
}

// seed forgets all paths, and returns the nodes with demand.
func (c *crash) seed(g *residual) []int32 {
	order := g.order[:0]
	for v, excess := range g.excess {
		c.distance[v], c.via[v] = infinity, none
		if excess < 0 {
			c.distance[v], order = 0, append(order, int32(v))
		}
	}
	return order
}

// neededWidth is the supply of the only source, unless its narrower arcs can carry twice as much.
// Otherwise it is 1.
func neededWidth(g *residual) int64 {
	hasSupply := func(excess int64) bool { return excess > 0 }
	source := slices.IndexFunc(g.excess, hasSupply)
	if source < 0 || slices.ContainsFunc(g.excess[source+1:], hasSupply) {
		return 1
	}
	supply, narrow := g.excess[source], int64(0)
	for _, l := range g.openLinks(int32(source)) {
		if room := g.halves[l.half].room; room < supply {
			narrow += room
		}
	}
	if narrow/2 >= supply {
		return 1
	}
	return supply
}

// grow extends order, whose paths stay as they are, by shortest paths over arcs of at least that
// width. Negative costs count as zero.
func (c *crash) grow(g *residual, order []int32, width int64) ([]int32, error) {
	heap, distance := &c.heap, c.distance
	heap.reset()
	// A node in order has the distance -1-d, which no path improves on.
	for _, v := range order {
		d := max(distance[v], -1-distance[v])
		heap.push(d, v)
		distance[v] = -1 - d
	}
	for v := heap.pop(); v != none; v = heap.pop() {
		own := heap.floor
		if distance[v] == own {
			order = append(order, v)
		} else if distance[v] != -1-own {
			continue
		}
		entering := g.links[g.spans[v].closed:g.spans[v].end]
		for i := range entering {
			l := &entering[i]
			if d := own - min(l.cost, 0); d < *memory.At(distance, l.head) && g.halves[l.half^1].room >= width {
				distance[l.head], c.via[l.head] = d, l.half^1
				heap.push(d, l.head)
			}
		}
		if g.poller.Spend(len(entering) + 4) {
			return nil, flow.ErrStopped
		}
	}
	return order, nil
}
