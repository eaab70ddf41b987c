package maxflow

import (
	"unsafe"

	"github.com/solverfarm/solverfarm/flow/internal/memory"
)

type rootQueue struct{ first, last uint32 }

// rootOrder is that in which the strong roots of one label are served.
type rootOrder int

const (
	queued rootOrder = iota
	// queuedLatestFirst is queued, but the roots at label 0 rise in reverse order.
	queuedLatestFirst
	// stacked serves the latest root, whose neighbours are still in the cache.
	stacked
)

// ranked is a forest under the highest-label rule. A tree is strong if its root has excess; other
// roots have label 0. Labels never fall on the way down a tree.
type ranked[C capacity] struct {
	forest[C]
	// queues holds the strong roots by label, and population counts all nodes by label.
	queues     memory.Array[rootQueue]
	population memory.Array[uint32]
	// highest is at least the label of any strong root.
	highest uint32
	order   rootOrder
}

func (r *ranked[C]) reserve() {
	r.vertices.Reset(int(r.n))
	r.stems.Reset(int(r.n))
	r.queues.Reset(int(r.n) + 1)
	r.population.Reset(int(r.n) + 1)
}

// resize is reserve without touching the memory. Nothing relies on its being zero.
func (r *ranked[C]) resize() {
	r.vertices.Resize(int(r.n))
	r.stems.Resize(int(r.n))
	r.queues.Resize(int(r.n) + 1)
	r.population.Resize(int(r.n) + 1)
}

// start makes each node a tree, and queues those with excess. Until the graph has flow, all mates are full.
func (r *ranked[C]) start(hasFlow bool) {
	for label := range r.n + 1 {
		r.queues.At(label).first, *r.population.At(label) = none, 0
	}
	*r.population.At(0), r.highest = r.n-2, 1
	for v := range r.n {
		self, end := r.nodes.At(v), *r.firstMate.At(v)
		if hasFlow {
			end = r.nodes.At(v + 1).first
		}
		vertex := r.vertices.At(v)
		vertex.first, vertex.current, vertex.end, vertex.parent, vertex.child = self.first, self.first, end, none, none
		*r.labels.At(v) = 0
		if self.excess > 0 {
			r.promote(v)
		}
	}
	*r.labels.At(r.source) = r.n
}

// choose takes the first strong root of the highest label from its queue, or returns none.
// On the way it drops the trees above a gap, and lifts all roots at label 0 if there are no others.
func (r *ranked[C]) choose() uint32 {
	for {
		queue := r.queues.At(r.highest)
		switch root := queue.first; {
		case root == none && r.highest == 0:
			return none
		case root == none:
			r.highest--
		case r.highest == 0:
			r.promoteAll()
		default:
			queue.first = r.vertices.At(root).next
			if next := queue.first; next != none { // Its turn comes soon, and would begin with a wait for memory.
				coming := r.vertices.At(next)
				memory.Prefetch(unsafe.Pointer(r.tips.At(coming.current)), unsafe.Pointer(r.arcs.At(coming.current)),
					unsafe.Pointer(r.stems.At(next)), unsafe.Pointer(r.vertices.At(min(coming.next, r.n-1))))
			}
			if *r.population.At(r.highest - 1) > 0 {
				return root
			}
			r.drop(root)
		}
	}
}

func (r *ranked[C]) promoteAll() {
	root := r.queues.At(0).first
	if r.order == queuedLatestFirst {
		rest := root
		for root = none; rest != none; {
			link := &r.vertices.At(rest).next
			root, rest, *link = rest, *link, root
		}
	}
	for root != none {
		next := r.vertices.At(root).next
		r.Relabels++
		r.promote(root)
		root = next
	}
	r.queues.At(0).first, r.highest = none, 1
}

// promote takes a root that has become strong from label 0 to 1.
func (r *ranked[C]) promote(root uint32) {
	*r.population.At(0)--
	*r.population.At(1)++
	*r.labels.At(root) = 1
	r.enqueue(root, 1)
}

func (r *ranked[C]) enqueue(root, label uint32) {
	queue := r.queues.At(label)
	if r.order == stacked && label > 0 {
		r.vertices.At(root).next, queue.first = queue.first, root
		return
	}
	r.vertices.At(root).next = none
	if queue.first == none {
		queue.first = root
	} else {
		r.vertices.At(queue.last).next = root
	}
	queue.last = root
}

// drop gives label n to a tree.
func (r *ranked[C]) drop(root uint32) {
	for v := root; ; {
		*r.population.At(*r.labels.At(v))--
		*r.labels.At(v) = r.n
		next := r.vertices.At(v).child
		for ; next == none; v = r.vertices.At(v).parent {
			if v == root {
				return
			}
			next = r.vertices.At(v).next
		}
		v = next
	}
}

// search looks through the nodes of a tree that have its root's label for one with an arc to a
// lower label, and makes that arc current. Nodes with no such arc in or below them rise.
// It returns none if the root has risen.
func (r *ranked[C]) search(v, label uint32) uint32 {
	vertices, tips, labels := r.vertices.View, r.tips.View, r.labels.View
	risen, scans := uint32(0), uint32(0)
search:
	for self := vertices.At(v); ; self = vertices.At(v) {
		i, end := self.current, self.end
		scans -= i
		for ; i < end; i++ {
			if reach(*tips.At(i), labels) < label {
				self.current = i
				scans += i + 1
				break search
			}
		}
		self.current = i
		scans += i
		for next := self.child; ; self = vertices.At(v) {
			for ; next != none; next = vertices.At(next).next {
				if *labels.At(next) == label {
					v = next
					continue search
				}
			}
			risen++
			*labels.At(v), self.current = label+1, self.first
			v, next = self.parent, self.next
			if v == none {
				break search
			}
		}
	}
	r.scan(scans)
	r.Relabels += int64(risen)
	*r.population.At(label) -= risen
	*r.population.At(label + 1) += risen
	return v
}

// send moves an amount from v towards its root, for at most limit steps, and returns where what is
// left of it has got to. Where a stem is too narrow, the rest stays behind in a new strong tree.
func (r *ranked[C]) send(v uint32, amount, limit int64) (at uint32, left int64) {
	vertices, stems, steps := r.vertices.View, r.stems.View, int64(0)
	for parent := vertices.At(v).parent; parent != none && steps < limit; parent = vertices.At(v).parent {
		steps++
		s := stems.At(v)
		if room := int64(s.up); room >= amount {
			s.up -= C(amount)
			s.down += C(amount)
		} else {
			r.SaturatingPushes++
			r.cut(v)
			r.nodes.At(v).excess += amount - room
			r.enqueue(v, *r.labels.At(v))
			amount = room
			if amount == 0 {
				break
			}
		}
		v = parent
	}
	r.Pushes += steps
	return v, amount
}

// deposit adds to a root's excess, and queues it if that makes it strong.
func (r *ranked[C]) deposit(v uint32, amount int64) {
	root := r.nodes.At(v)
	if root.excess <= 0 && root.excess+amount > 0 {
		r.enqueue(v, *r.labels.At(v))
	}
	root.excess += amount
}
