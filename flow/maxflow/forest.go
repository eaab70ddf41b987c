package maxflow

import (
	"github.com/solverfarm/solverfarm/flow"
	"github.com/solverfarm/solverfarm/flow/internal/memory"
)

// forest is the normalised tree of the pseudoflow method.
//
// An arc outside the trees is empty or full, and is listed only at the end from which it has
// residual capacity. Its link is twice its index in the network, plus atTail if it is empty, and
// then its tip is blocked too.
// An arc in a tree is in no list, but in its lower node's stem, so a push touches no list.
// The sink lists the arcs into it.
type forest[C capacity] struct {
	adjacency[C]
	vertices memory.Array[vertex]
	stems    memory.Array[stem[C]]
	flows    memory.Array[C]
}

// atTail flags the link of an arc that leads the way of the network's.
const atTail = 1

// none ends lists of nodes, and is a root's parent.
const none = ^uint32(0)

// vertex holds all that a search reads of a node, in half a cache line.
type vertex struct {
	first, current, end uint32 // in the adjacency list
	parent, child       uint32
	next, previous      uint32 // among its siblings; roots use next for their queue
	link                uint32 // of the stem
}

// stem is the residual capacity from a node to its parent, and back.
type stem[C capacity] struct{ up, down C }

// prepare makes empty lists.
func (f *forest[C]) prepare(net *flow.Network) {
	f.layOut(net)
	f.vertices.Reset(net.Nodes)
	f.stems.Reset(net.Nodes)
	f.flows.Reset(len(net.Arcs))
	for v := range f.n {
		first := f.nodes.At(v).first
		*f.vertices.At(v) = vertex{first: first, current: first, end: first, parent: none, child: none}
	}
}

func (f *forest[C]) add(index int, a flow.Arc) {
	if tail, head := uint32(a.Tail), uint32(a.Head); head == f.sink {
		f.list(head, tip(tail), arc[C]{link: uint32(index) << 1, residual: C(a.Capacity)})
	} else {
		f.list(tail, tip(head), arc[C]{link: uint32(index)<<1 | atTail, residual: C(a.Capacity)})
	}
}

func (f *forest[C]) list(v uint32, t tip, a arc[C]) {
	end := &f.vertices.At(v).end
	*f.tips.At(*end), *f.arcs.At(*end) = t|tip(a.link&atTail)<<30, a
	*end++
}

// unlist takes an arc from a node's list, and puts the last in its place.
func (f *forest[C]) unlist(self *vertex, i uint32) (head uint32, a arc[C]) {
	self.end--
	t, a := *f.tips.At(i), *f.arcs.At(i)
	*f.tips.At(i), *f.arcs.At(i) = *f.tips.At(self.end), *f.arcs.At(self.end)
	return t.head(), a
}

// saturateTerminals fills the arcs out of the source and into the sink.
func (f *forest[C]) saturateTerminals() {
	for i, end := f.inflows(f.source); i < end; i++ {
		a := f.arcs.At(i)
		f.nodes.At(f.tips.At(i).head()).excess += int64(a.residual)
		f.list(f.tips.At(i).head(), tip(f.source), arc[C]{link: a.link ^ atTail, residual: a.residual})
	}
	for i, end := f.inflows(f.sink); i < end; i++ {
		a := f.arcs.At(i)
		f.nodes.At(f.tips.At(i).head()).excess -= int64(a.residual)
	}
	f.nodes.At(f.source).excess = 0
	*f.labels.At(f.source) = f.n
}

func attach(vertices memory.View[vertex], v, parent uint32) {
	self, above := vertices.At(v), vertices.At(parent)
	if self.parent, self.next, self.previous = parent, above.child, none; above.child != none {
		vertices.At(above.child).previous = v
	}
	above.child = v
}

func detach(vertices memory.View[vertex], self *vertex) {
	if self.next != none {
		vertices.At(self.next).previous = self.previous
	}
	if self.previous == none {
		vertices.At(self.parent).child = self.next
	} else {
		vertices.At(self.previous).next = self.next
	}
}

// hang takes v's current arc from its list, makes v the root of its tree, and hangs it from the arc.
func (f *forest[C]) hang(v uint32) {
	vertices, self := f.vertices.View, f.vertices.At(v)
	parent, a := f.unlist(self, self.current)
	link, upward := a.link, stem[C]{up: a.residual}
	for {
		oldParent, oldLink, old := self.parent, self.link, *f.stems.At(v)
		self.link, *f.stems.At(v) = link, upward
		if oldParent == none {
			attach(vertices, v, parent)
			return
		}
		detach(vertices, self)
		attach(vertices, v, parent)
		v, parent, link, upward = oldParent, v, oldLink^atTail, stem[C]{up: old.down, down: old.up}
		self = vertices.At(v)
	}
}

// cut saturates v's stem and makes v a root.
func (f *forest[C]) cut(v uint32) {
	self, s := f.vertices.At(v), f.stems.At(v)
	f.list(self.parent, tip(v), arc[C]{link: self.link ^ atTail, residual: s.up + s.down})
	detach(f.vertices.View, self)
	self.parent = none
}

func (f *forest[C]) inflows(v uint32) (first, end uint32) {
	self := f.vertices.At(v)
	return self.first, self.end
}

// listStems ends the trees, and lists the flow of each stem at its arc's head.
func (f *forest[C]) listStems() {
	for v := range f.n {
		switch self, s := f.vertices.At(v), f.stems.At(v); {
		case self.parent == none:
		case self.link&atTail != 0 && s.down > 0:
			f.list(self.parent, tip(v), arc[C]{link: self.link ^ atTail, residual: s.down})
		case self.link&atTail == 0 && s.up > 0:
			f.list(v, tip(self.parent), arc[C]{link: self.link, residual: s.up})
		}
	}
}

// settle takes back deficits and excesses, once all flow is in the lists. A deficit never moves,
// so the node's own arcs into the sink cover it. Stack has n entries.
func (f *forest[C]) settle(stack memory.View[uint32]) bool {
	for i, end := f.inflows(f.sink); i < end; i++ {
		a := f.arcs.At(i)
		tail := f.nodes.At(f.tips.At(i).head())
		amount := min(max(-tail.excess, 0), int64(a.residual))
		a.residual -= C(amount)
		tail.excess += amount
	}
	return refund[C]{adjacency: &f.adjacency, inflows: f, skip: blocked, stack: stack}.run()
}

func (f *forest[C]) publish() {
	for v := range f.n {
		for i, end := f.inflows(v); i < end; i++ {
			if a := f.arcs.At(i); a.link&atTail == 0 {
				*f.flows.At(a.link >> 1) = a.residual
			}
		}
	}
}

func (f *forest[C]) Value() int64              { return f.inflow(f.inflows(f.sink)) }
func (f *forest[C]) Flow(arc int) int64        { return int64(*f.flows.At(f.arcIndex(arc))) }
func (f *forest[C]) OnSourceSide(v int32) bool { return f.label(v) >= f.n }
