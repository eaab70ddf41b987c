package maxflow

import (
	"github.com/solverfarm/solverfarm/flow"
	"github.com/solverfarm/solverfarm/flow/internal/memory"
)

// residual is a residual graph: each arc is listed at its tail, and its mate, whose residual
// capacity is the flow, at its head. A node's own arcs come before the mates, and both keep the
// network's order.
//
// An arc's link is its mate's index, and the flag tells whether the mate has residual capacity.
// That spares a backward search one cache miss for each arc.
type residual[C capacity] struct {
	adjacency[C]
	firstMate memory.Array[uint32] // by node
	mateOf    memory.Array[uint32] // by index in the network
	queue     memory.Array[uint32] // of nodes
}

func (g *residual[C]) load(net *flow.Network) {
	spare := g.layOut(net)
	g.firstMate.Reset(net.Nodes)
	g.queue.Reset(net.Nodes + 1)
	g.mateOf.Reset(len(net.Arcs))
	for v := range g.n {
		*g.firstMate.At(v) = g.nodes.At(v + 1).first
	}
	for _, a := range net.Arcs {
		if usable(net, a) {
			*g.firstMate.At(uint32(a.Head))--
		}
	}
	nextMate := g.labels.View
	for i, a := range net.Arcs {
		if !usable(net, a) {
			*g.mateOf.At(uint32(i)) = spare
			continue
		}
		tail, head := uint32(a.Tail), uint32(a.Head)
		own, mate := g.nodes.At(tail).current, *g.firstMate.At(head)+*nextMate.At(head)
		g.nodes.At(tail).current++
		*nextMate.At(head)++
		*g.arcs.At(own) = arc[C]{head: head, link: mate << 1, residual: C(a.Capacity)}
		*g.arcs.At(mate) = arc[C]{head: tail, link: own<<1 | 1}
		*g.mateOf.At(uint32(i)) = mate
	}
	for v := range g.n {
		g.nodes.At(v).current, *nextMate.At(v) = g.nodes.At(v).first, 0
	}
}

// move sends a positive amount along an arc, and returns 1 if that fills it and otherwise 0.
func move[C capacity](arcs memory.View[arc[C]], index uint32, amount C) int64 {
	a := arcs.At(index)
	mate := arcs.At(a.link >> 1)
	a.residual -= amount
	a.link |= 1
	full := uint64(int64(a.residual)-1) >> 63
	mate.residual += amount
	mate.link = index<<1 + 1 - uint32(full)
	return int64(full)
}

// expand is one level of a backward search. It gives a label to the nodes marked unseen that have
// a residual arc into queue[next:end], appends them to the queue, and returns its new length.
func (g *residual[C]) expand(next, end, unseen, label uint32) (uint32, bool) {
	filled := end
	for ; next < end; next++ {
		v := *g.queue.At(next)
		if next+8 < filled {
			_ = *g.nodes.At(*g.queue.At(next+8))
			_ = *g.arcs.At(g.nodes.At(*g.queue.At(next+4)).first)
		}
		first, last := g.nodes.At(v).first, g.nodes.At(v+1).first
		for i := first; i < last; i++ {
			if a := g.arcs.At(i); *g.labels.At(a.head)|(a.link&1-1) == unseen {
				*g.labels.At(a.head), *g.queue.At(filled) = label, a.head
				filled++
			}
		}
		if g.scan(last - first); g.stopped() {
			return 0, false
		}
	}
	return filled, true
}

// saturateSource fills the arcs out of the source.
func (g *residual[C]) saturateSource() {
	for i, end := g.nodes.At(g.source).first, g.nodes.At(g.source+1).first; i < end; i++ {
		a := g.arcs.At(i)
		g.nodes.At(a.head).excess += int64(a.residual)
		move(g.arcs.View, i, a.residual)
	}
}

func (g *residual[C]) publish() {}

func (g *residual[C]) Flow(arc int) int64 {
	return int64(g.arcs.At(*g.mateOf.At(g.arcIndex(arc))).residual)
}

func (g *residual[C]) Value() int64 {
	return g.inflow(g.nodes.At(g.sink).first, g.nodes.At(g.sink+1).first)
}
