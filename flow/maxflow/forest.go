package maxflow

import "github.com/solverfarm/solverfarm/flow/internal/memory"

// forest is the normalised tree of the pseudoflow method.
//
// While an arc is in a tree, its residual capacities are in its lower node's stem, so that a push
// touches no list. Its entries in the lists are out of date until it leaves.
type forest[C capacity] struct {
	graph[C]
	vertices memory.Array[vertex]
	stems    memory.Array[stem[C]]
}

// vertex holds all that a search reads of a node, in half a cache line.
type vertex struct {
	// The node's arcs from end on have always been full.
	first, current, end uint32
	parent, child       uint32
	next, previous      uint32 // among its siblings; roots use next for their queue
	nextWaiting         uint32 // for surge
}

// stem is the arc from a node to its parent and its mate, with their residual capacities.
type stem[C capacity] struct {
	up, down       C
	upArc, downArc uint32
}

// wideStemBytes is what a stem grows by with capacities of 64 bits.
const wideStemBytes = 8

func attach(vertices memory.View[vertex], v, parent uint32) {
	self, above := vertices.At(v), vertices.At(parent)
	self.parent, self.next, self.previous = parent, above.child, none
	if above.child != none {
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

// hang makes v the root of its tree, and hangs it from one of its arcs.
func (f *forest[C]) hang(v, index uint32) {
	vertices, self := f.vertices.View, f.vertices.At(v)
	t, a := *f.tips.At(index), *f.arcs.At(index)
	parent, upward := t.head(), stem[C]{up: a.residual, upArc: index, downArc: a.mate}
	if t&blocked == 0 {
		upward.down = f.arcs.At(a.mate).residual
	}
	for self.parent != none {
		oldParent, old := self.parent, *f.stems.At(v)
		*f.stems.At(v) = upward
		detach(vertices, self)
		attach(vertices, v, parent)
		v, parent, upward = oldParent, v, stem[C]{up: old.down, down: old.up, upArc: old.downArc, downArc: old.upArc}
		self = vertices.At(v)
	}
	*f.stems.At(v) = upward
	attach(vertices, v, parent)
}

// cut saturates v's stem and makes v a root.
func (f *forest[C]) cut(v uint32) {
	self, s := f.vertices.At(v), f.stems.At(v)
	*f.tips.At(s.upArc), f.arcs.At(s.upArc).residual = tip(self.parent)|full, 0
	*f.tips.At(s.downArc), f.arcs.At(s.downArc).residual = tip(v)|blocked, s.up+s.down
	f.vertices.At(self.parent).include(s.downArc)
	detach(f.vertices.View, self)
	self.parent = none
}

// include makes searches look at an arc that is no longer full.
func (v *vertex) include(index uint32) { v.end = max(v.end, index+1) }

// storeStems brings the lists up to date.
func (f *forest[C]) storeStems() {
	for v := range f.n {
		parent, s := f.vertices.At(v).parent, f.stems.At(v)
		if parent != none {
			*f.tips.At(s.upArc), f.arcs.At(s.upArc).residual = tip(parent)|flags(s.up, s.down), s.up
			*f.tips.At(s.downArc), f.arcs.At(s.downArc).residual = tip(v)|flags(s.down, s.up), s.down
		}
	}
}

func (f *forest[C]) completeFlow() bool {
	f.storeStems()
	return f.graph.completeFlow()
}
