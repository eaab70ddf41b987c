package maxflow

import (
	"slices"

	"github.com/solverfarm/solverfarm/flow"
	"github.com/solverfarm/solverfarm/flow/internal/memory"
)

type rootQueue struct{ first, last uint32 }

// ranked is a forest under the highest-label rule. A tree is strong if its root has excess; other
// roots have label 0. Labels never fall on the way down a tree.
type ranked[C capacity] struct {
	forest[C]
	// queues holds the strong roots by label, and population counts all nodes by label.
	queues     memory.Array[rootQueue]
	population memory.Array[uint32]
	// highest is at least the label of any strong root.
	highest uint32
	// latestFirst has the roots at label 0 rise in reverse order.
	latestFirst bool
}

// load lists arcs in the order of Chandran and Hochbaum's program, on which the counts of operations
// depend: those whose ends have an odd sum as they come, then the others backwards.
func (r *ranked[C]) load(net *flow.Network) {
	r.prepare(net)
	r.queues.Reset(net.Nodes + 1)
	r.population.Reset(net.Nodes + 1)
	for i, a := range net.Arcs {
		if (a.Tail+a.Head)%2 == 1 && usable(net, a) {
			r.add(i, a)
		}
	}
	for i, a := range slices.Backward(net.Arcs) {
		if (a.Tail+a.Head)%2 == 0 && usable(net, a) {
			r.add(i, a)
		}
	}
}

// start queues the nodes that have excess once the terminal arcs are saturated.
func (r *ranked[C]) start() {
	r.saturateTerminals()
	for label := range r.n + 1 {
		r.queues.At(label).first = none
	}
	*r.population.At(0), r.highest = r.n-2, 1
	for v := range r.n {
		if r.nodes.At(v).excess > 0 {
			r.promote(v)
		}
	}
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
			if *r.population.At(r.highest - 1) > 0 {
				return root
			}
			r.drop(root)
		}
	}
}

func (r *ranked[C]) completeFlow() bool {
	r.listStems()
	if !r.settle(r.population.View) {
		return false
	}
	r.publish()
	return true
}

func (r *ranked[C]) promoteAll() {
	root := r.queues.At(0).first
	if r.latestFirst {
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
			if *labels.At(tips.At(i).head()) < label {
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
			if v, next = self.parent, self.next; v == none {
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
			if amount = room; amount == 0 {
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
