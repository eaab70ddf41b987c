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
	heap radixHeap
	// distance is -1-d for a node whose path of length d is final. No path improves on that.
	distance []int64
	// via is the first arc of a node's path.
	via   []int32
	order []int32
}

// heapEntriesPerNode keeps the heap's size independent of the arcs.
const heapEntriesPerNode = 3

func (c *crash) reserve(p *problem) {
	c.heap.reserve(heapEntriesPerNode * p.nodes)
	c.distance, c.via, c.order = memory.Zeroed(c.distance, p.nodes), memory.Zeroed(c.via, p.nodes), memory.Zeroed(c.order, p.nodes)
}

// plant fills the tree and adds its arcs to held. It returns every node after the next one on its path.
func (c *crash) plant(p *problem, in *inlets, t *tree, held arcSet) ([]int32, error) {
	err := c.findPaths(p, in)
	if err != nil {
		return nil, err
	}
	for v := range int32(p.nodes) {
		if c.distance[v] == infinity {
			c.order = append(c.order, v)
		}
	}
	// Sending a unit through the root is dearer than sending it along any path.
	root, penalty := t.root(), (int64(p.nodes)*p.extent.Cost+1)<<laneBits
	t.link(root, root)
	for _, v := range c.order {
		switch i, excess := c.via[v], p.excess[v]; {
		case excess < 0:
			t.addLeaf(v, root, branch{up: -excess, down: infinity, half: none, node: v}, penalty)
		case excess > 0 || i == none:
			t.addLeaf(v, root, branch{up: infinity, down: excess, half: none, node: v}, 0)
		default:
			arc := &p.net.Arcs[i]
			t.addLeaf(v, arc.Head, branch{up: p.room(arc), half: 2 * i, node: v}, t.potential[arc.Head]-arc.Cost<<laneBits)
			held.add(i)
		}
	}
	return c.order, nil
}

// findPaths lists in order the nodes that have a path.
func (c *crash) findPaths(p *problem, in *inlets) error {
	c.seed(p)
	if dense(p) && transports(p) {
		return nil // Every node hangs on the root, and sifting finds the first pivots for less.
	}
	if width := neededWidth(p, in); width > 1 {
		err := c.grow(p, in, width)
		if err != nil || len(c.order) == p.nodes {
			return err
		}
		if !slices.ContainsFunc(c.order, func(v int32) bool { return p.excess[v] > 0 }) {
			c.seed(p)
		}
	}
	return c.grow(p, in, 1)
}

// seed forgets all paths, and lists the nodes with demand.
func (c *crash) seed(p *problem) {
	c.order = c.order[:0]
	for v, excess := range p.excess {
		c.distance[v], c.via[v] = infinity, none
		if excess < 0 {
			c.distance[v], c.order = -1, append(c.order, int32(v))
		}
	}
}

// soleSource returns the only node with a supply, or none.
func soleSource(supplies []int64) int {
	positive := func(supply int64) bool { return supply > 0 }
	source := slices.IndexFunc(supplies, positive)
	if slices.ContainsFunc(supplies[source+1:], positive) {
		return none
	}
	return source
}

// neededWidth is the supply of the only source, unless its narrower arcs can carry twice as much.
// Otherwise it is 1.
func neededWidth(p *problem, in *inlets) int64 {
	source := soleSource(p.excess)
	if source == none {
		return 1
	}
	supply, narrow := p.excess[source], int64(0)
	for at := range int32(len(in.packed)) {
		if tail, _ := in.unpack(at); int(tail) != source {
			continue
		}
		if room := p.room(&p.net.Arcs[in.arcs[at]]); room < supply {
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
func (c *crash) grow(p *problem, in *inlets, width int64) error {
	heap, distance := &c.heap, c.distance
	heap.reset()
	for _, v := range c.order {
		heap.push(-1-distance[v], v)
	}
	for v := heap.pop(); v != none; v = heap.pop() {
		own := heap.floor
		if distance[v] == own {
			distance[v], c.order = -1-own, append(c.order, v)
		} else if distance[v] != -1-own {
			continue
		}
		first, end := in.first[v], in.first[v+1]
		for at := first; at < end; at++ {
			tail, cost := in.unpack(at)
			d := own + max(cost, 0)
			if d >= *memory.At(distance, tail) || width > 1 && p.room(&p.net.Arcs[in.arcs[at]]) < width {
				continue
			}
			if len(heap.entries) > heapEntriesPerNode*p.nodes {
				c.purgeHeap()
			}
			distance[tail], c.via[tail] = d, in.arcs[at]
			heap.push(d, tail)
		}
		if p.poller.Spend(int(end-first) + 4) {
			return flow.ErrStopped
		}
	}
	return nil
}

// purgeHeap keeps at most one entry for each node. A node at the floor may be scanned again, to no effect.
func (c *crash) purgeHeap() {
	heap := &c.heap
	entries, floor := heap.entries[1:], heap.floor
	heap.reset()
	heap.floor = floor
	for _, entry := range entries {
		if d := c.distance[entry.node]; entry.key >= floor && entry.key == max(d, -1-d) {
			heap.push(entry.key, entry.node)
		}
	}
}
