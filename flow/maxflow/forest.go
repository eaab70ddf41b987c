package maxflow

import (
	"slices"

	"github.com/solverfarm/solverfarm/flow"
	"github.com/solverfarm/solverfarm/flow/internal/memory"
)

// forest is the normalised tree of the pseudoflow method. Only roots hold excess or deficit.
//
// An arc outside the trees is empty or full, and is listed only at the end from which it has
// residual capacity. Its link is its index in the network, flagged if it is listed at its tail.
// An arc in a tree is in no list, but in its lower node's stem, so a push touches no list.
// The sink lists the arcs into it.
type forest[C capacity] struct {
	adjacency[C]
	stems    memory.Array[stem[C]]
	families memory.Array[family]
	flows    memory.Array[C]
	// population counts the nodes with each label.
	population memory.Array[uint32]
}

// atTail flags the link of an arc that leads the way of the network's.
const atTail = 1

// stem is the arc from a node to its parent. A root's parent is n.
type stem[C capacity] struct {
	parent, link uint32
	up, down     C
}

// family lists a node's children, ending in n. Roots use next for their queue.
type family struct {
	child, next, previous uint32
	// end is the end of the node's adjacency list.
	end uint32
}

func (f *forest[C]) load(net *flow.Network) {
	f.layOut(net)
	f.stems.Reset(net.Nodes + 1)
	f.families.Reset(net.Nodes + 1)
	f.flows.Reset(len(net.Arcs))
	f.population.Reset(net.Nodes + 1)
	for v := range f.n {
		f.families.At(v).end = f.nodes.At(v).first
	}
	// The order is that of Chandran and Hochbaum's program, on which the counts of operations
	// depend: arcs whose ends have an odd sum as they come, then the others backwards.
	for i, a := range net.Arcs {
		if (a.Tail+a.Head)%2 == 1 && usable(net, a) {
			f.add(uint32(i), a)
		}
	}
	for i, a := range slices.Backward(net.Arcs) {
		if (a.Tail+a.Head)%2 == 0 && usable(net, a) {
			f.add(uint32(i), a)
		}
	}
}

func (f *forest[C]) add(index uint32, a flow.Arc) {
	if tail, head := uint32(a.Tail), uint32(a.Head); head == f.sink {
		f.list(head, arc[C]{head: tail, link: index << 1, residual: C(a.Capacity)})
	} else {
		f.list(tail, arc[C]{head: head, link: index<<1 | atTail, residual: C(a.Capacity)})
	}
}

func (f *forest[C]) list(v uint32, a arc[C]) {
	end := &f.families.At(v).end
	*f.arcs.At(*end) = a
	*end++
}

// plant saturates the terminal arcs and makes each node a tree.
func (f *forest[C]) plant() {
	for v := range f.n {
		f.stems.At(v).parent, f.families.At(v).child = f.n, f.n
	}
	for i, end := f.inflows(f.source); i < end; i++ {
		a := f.arcs.At(i)
		f.nodes.At(a.head).excess += int64(a.residual)
		f.list(a.head, arc[C]{head: f.source, link: a.link ^ atTail, residual: a.residual})
	}
	for i, end := f.inflows(f.sink); i < end; i++ {
		a := f.arcs.At(i)
		f.nodes.At(a.head).excess -= int64(a.residual)
	}
	f.nodes.At(f.source).excess = 0
	*f.labels.At(f.source), *f.labels.At(f.sink) = f.n, 0
}

func (f *forest[C]) attach(v, parent uint32) {
	self, above := f.families.At(v), f.families.At(parent)
	self.next, self.previous = above.child, f.n
	f.families.At(above.child).previous = v
	above.child = v
}

func (f *forest[C]) detach(v, parent uint32) {
	self := f.families.At(v)
	f.families.At(self.next).previous = self.previous
	if self.previous == f.n {
		f.families.At(parent).child = self.next
	} else {
		f.families.At(self.previous).next = self.next
	}
}

// hang takes an arc from v's list, makes v the root of its tree, and hangs it from the arc.
func (f *forest[C]) hang(v, index uint32) {
	a, end := f.arcs.At(index), &f.families.At(v).end
	upward := stem[C]{parent: a.head, link: a.link, up: a.residual}
	*end--
	*a = *f.arcs.At(*end)
	for {
		old := *f.stems.At(v)
		*f.stems.At(v) = upward
		if old.parent == f.n {
			f.attach(v, upward.parent)
			return
		}
		f.detach(v, old.parent)
		f.attach(v, upward.parent)
		v, upward = old.parent, stem[C]{parent: v, link: old.link ^ atTail, up: old.down, down: old.up}
	}
}

// cut saturates v's stem and makes v a root.
func (f *forest[C]) cut(v uint32) {
	s := f.stems.At(v)
	f.list(s.parent, arc[C]{head: v, link: s.link ^ atTail, residual: s.up + s.down})
	f.detach(v, s.parent)
	s.parent = f.n
}

// drop gives label n to a tree.
func (f *forest[C]) drop(root uint32) {
	for v := root; ; {
		*f.population.At(*f.labels.At(v))--
		*f.labels.At(v) = f.n
		next := f.families.At(v).child
		for ; next == f.n; v = f.stems.At(v).parent {
			if v == root {
				return
			}
			next = f.families.At(v).next
		}
		v = next
	}
}

func (f *forest[C]) inflows(v uint32) (first, end uint32) {
	return f.nodes.At(v).first, f.families.At(v).end
}

// completeFlow lists the flow of the stems at their arcs' heads, and takes back deficits and
// excesses. A deficit never moves, so the node's own arcs into the sink cover it.
func (f *forest[C]) completeFlow() bool {
	for v := range f.n {
		switch s := f.stems.At(v); {
		case s.parent == f.n:
		case s.link&atTail != 0:
			f.list(s.parent, arc[C]{head: v, link: s.link ^ atTail, residual: s.down})
		default:
			f.list(v, arc[C]{head: s.parent, link: s.link, residual: s.up})
		}
	}
	for i, end := f.inflows(f.sink); i < end; i++ {
		a := f.arcs.At(i)
		tail := f.nodes.At(a.head)
		amount := min(max(-tail.excess, 0), int64(a.residual))
		a.residual -= C(amount)
		tail.excess += amount
	}
	return refund[C]{adjacency: &f.adjacency, inflows: f, skip: atTail, stack: f.population}.run()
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
