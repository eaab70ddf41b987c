package features

import "github.com/solverfarm/solverfarm/flow"

// edge is an arc, without its direction, between two components.
type edge struct{ a, b, arc int32 }

// choice is a component's lightest edge so far.
type choice struct {
	cost, capacity int64
	edge           edge
}

// spanningForest returns the arcs of a spanning forest of least cost and, among those, least capacity.
// It is Borůvka's algorithm (1926), which needs no sorting: every round joins each component to its
// nearest neighbour, and drops the edges that have become loops.
func spanningForest(net *flow.CostNetwork) []flow.CostArc {
	edges := make([]edge, 0, len(net.Arcs))
	for i := range net.Arcs {
		if arc := &net.Arcs[i]; arc.Tail != arc.Head {
			edges = append(edges, edge{arc.Tail, arc.Head, int32(i)})
		}
	}
	forest := make([]flow.CostArc, 0, min(len(net.Supply), len(edges)))
	leader, lightest := make([]int32, len(net.Supply)), make([]choice, len(net.Supply))
	components := make([]int32, len(net.Supply))
	for node := range leader {
		leader[node], components[node] = int32(node), int32(node)
	}
	find := func(c int32) int32 {
		for ; leader[c] != c; c = leader[c] {
			leader[c] = leader[leader[c]]
		}
		return c
	}
	for len(edges) > 0 {
		for _, c := range components {
			lightest[c] = choice{cost: flow.Unlimited}
		}
		for _, e := range edges {
			arc := &net.Arcs[e.arc]
			lightest[e.a].consider(arc, e)
			lightest[e.b].consider(arc, e)
		}
		for _, c := range components {
			if e := lightest[c].edge; find(e.a) != find(e.b) {
				leader[find(e.a)] = find(e.b)
				forest = append(forest, net.Arcs[e.arc])
			}
		}
		left := components[:0]
		for _, c := range components {
			leader[c] = find(c)
			if leader[c] == c {
				left = append(left, c)
			}
		}
		components, edges = left, contract(edges, leader)
	}
	return forest
}

// consider keeps the earlier of equal edges, so all components break ties alike.
func (c *choice) consider(arc *flow.CostArc, e edge) {
	if arc.Cost <= c.cost && (arc.Cost < c.cost || arc.Capacity < c.capacity) {
		*c = choice{arc.Cost, arc.Capacity, e}
	}
}

func contract(edges []edge, leader []int32) []edge {
	kept := 0
	for _, e := range edges {
		a, b := leader[e.a], leader[e.b]
		edges[kept] = edge{a, b, e.arc}
		if a != b {
			kept++
		}
	}
	return edges[:kept]
}
