package maxflow

import (
	"github.com/solverfarm/solverfarm/flow"
	"github.com/solverfarm/solverfarm/flow/internal/memory"
)

// capacity is the type of residual capacities. Excesses always have 64 bits.
type capacity interface{ uint32 | int64 }

// An entry of an adjacency list is a tip and an arc, in two arrays. Most entries are only scanned,
// which then reads a third of the memory.

// tip is an arc's head, and two flags.
type tip uint32

const (
	// full marks an arc with no residual capacity. It is above every label.
	full tip = 1 << 31
	// blocked marks an arc along which no flow can be sent towards the node that lists it.
	blocked tip = 1 << 30
)

func (t tip) head() uint32 { return uint32(t &^ (full | blocked)) }

// arc is the rest of an entry. Each kind of graph gives link its own meaning.
type arc[C capacity] struct {
	link     uint32
	residual C
}

// node holds what is read whenever a node is visited. Its list starts at first, and may extend
// to the next node's first.
type node struct {
	excess         int64
	first, current uint32
}

// adjacency has room at each node for all the arcs that meet it.
type adjacency[C capacity] struct {
	meter
	n, m         uint32
	source, sink uint32
	nodes        memory.Array[node]
	tips         memory.Array[tip]
	arcs         memory.Array[arc[C]]
	// labels has an array to itself, since scans read the labels of many nodes and nothing else.
	labels memory.Array[uint32]
}

// usable leaves out the arcs that no maximum flow needs, for all algorithms alike.
func usable(net *flow.Network, a flow.Arc) bool {
	return a.Capacity > 0 && a.Tail != a.Head && a.Head != net.Source && a.Tail != net.Sink
}

// layOut makes empty lists, with each node's current at its first, and returns their total size.
// One spare arc, at that index, stays zero.
func (g *adjacency[C]) layOut(net *flow.Network) uint32 {
	g.n, g.source, g.sink = uint32(net.Nodes), uint32(net.Source), uint32(net.Sink)
	g.m = uint32(len(net.Arcs))
	g.nodes.Reset(net.Nodes + 1)
	g.labels.Reset(net.Nodes)
	degrees := g.labels.View
	for _, a := range net.Arcs {
		if usable(net, a) {
			*degrees.At(uint32(a.Tail))++
			*degrees.At(uint32(a.Head))++
		}
	}
	total := uint32(0)
	for v := range g.n {
		*g.nodes.At(v) = node{first: total, current: total}
		total += *degrees.At(v)
		*degrees.At(v) = 0
	}
	g.nodes.At(g.n).first = total
	g.tips.Reset(int(total) + 1)
	g.arcs.Reset(int(total) + 1)
	return total
}

// inflow adds up the flow on a range of arcs that lead back along it.
func (g *adjacency[C]) inflow(first, end uint32) (total int64) {
	for i := first; i < end; i++ {
		total += int64(g.arcs.At(i).residual)
	}
	return total
}

// arcIndex and label guard the unchecked arrays against a caller's indices.

func (g *adjacency[C]) arcIndex(arc int) uint32 {
	if uint(arc) >= uint(g.m) {
		panic("maxflow: no such arc")
	}
	return uint32(arc)
}

func (g *adjacency[C]) label(v int32) uint32 {
	if uint32(v) >= g.n {
		panic("maxflow: no such node")
	}
	return *g.labels.At(uint32(v))
}

func fill(a memory.View[uint32], n, value uint32) {
	for i := range n {
		*a.At(i) = value
	}
}
