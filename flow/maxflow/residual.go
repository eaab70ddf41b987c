package maxflow

import (
	"github.com/solverfarm/solverfarm/flow"
	"github.com/solverfarm/solverfarm/flow/internal/memory"
)

// residual is a residual graph: each arc is listed at its tail, and its mate, whose residual
// capacity is the flow, at its head. A node's own arcs come before the mates, and both keep the
// network's order.
//
// An arc's link is its mate's index, and it is blocked when its mate is full. That spares a
// backward search one cache miss for each arc.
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
		*g.tips.At(own), *g.arcs.At(own) = tip(head)|blocked, arc[C]{link: mate, residual: C(a.Capacity)}
		*g.tips.At(mate), *g.arcs.At(mate) = tip(tail)|full, arc[C]{link: own}
		*g.mateOf.At(uint32(i)) = mate
	}
	for v := range g.n {
		g.nodes.At(v).current, *nextMate.At(v) = g.nodes.At(v).first, 0
	}
}

// move sends a positive amount along an arc. It must be followed by mark; the two are apart so
// that each can be inlined.
func (g *residual[C]) move(index uint32, amount int64) (mate uint32, left int64) {
	a := g.arcs.At(index)
	a.residual -= C(amount)
	g.arcs.At(a.link).residual += C(amount)
	return a.link, int64(a.residual)
}

// mark updates the flags after a move, and returns 1 if it filled the arc and otherwise 0.
func mark(own, mate *tip, left int64) int64 {
	filled := tip((left-1)>>32) & full
	*own = *own&^blocked | filled
	*mate = *mate&^full | filled>>1
	return int64(filled >> 31)
}

// push is move and mark, for where a call does not matter.
func (g *residual[C]) push(index uint32, amount int64) int64 {
	mate, left := g.move(index, amount)
	return mark(g.tips.At(index), g.tips.At(mate), left)
}

// expand is one level of a backward search. It gives a label to the nodes marked unseen that have
// a residual arc into queue[next:end], appends them to the queue, and returns its new length.
func (g *residual[C]) expand(next, end, unseen, label uint32) (uint32, bool) {
	tips, labels, filled := g.tips.View, g.labels.View, end
	for ; next < end; next++ {
		v := *g.queue.At(next)
		first, last := g.nodes.At(v).first, g.nodes.At(v+1).first
		for i := first; i < last; i++ {
			if t := *tips.At(i); *labels.At(t.head())|uint32(t&blocked)<<1 == unseen {
				*labels.At(t.head()), *g.queue.At(filled) = label, t.head()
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
		v, amount := g.tips.At(i).head(), g.arcs.At(i).residual
		g.nodes.At(v).excess += int64(amount)
		g.push(i, int64(amount))
	}
}

func (g *residual[C]) Flow(arc int) int64 {
	return int64(g.arcs.At(*g.mateOf.At(g.arcIndex(arc))).residual)
}

func (g *residual[C]) Value() int64 {
	return g.inflow(g.nodes.At(g.sink).first, g.nodes.At(g.sink+1).first)
}
