package features

import "github.com/solverfarm/solverfarm/flow"

// An adjacency lists each node's outgoing arcs, as indices into the network's.
type adjacency struct{ starts, arcs []int32 }

func newAdjacency(net *flow.CostNetwork) adjacency {
	g := adjacency{make([]int32, len(net.Supply)+1), make([]int32, len(net.Arcs))}
	for i := range net.Arcs {
		g.starts[net.Arcs[i].Tail]++
	}
	for node := range net.Supply {
		g.starts[node+1] += g.starts[node]
	}
	for i := len(net.Arcs) - 1; i >= 0; i-- {
		start := &g.starts[net.Arcs[i].Tail]
		*start--
		g.arcs[*start] = int32(i)
	}
	return g
}

func (g adjacency) from(node int32) []int32 { return g.arcs[g.starts[node]:g.starts[node+1]] }
