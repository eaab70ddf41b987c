package maxflow

import (
	"slices"

	"github.com/solverfarm/solverfarm/flow"
	"github.com/solverfarm/solverfarm/flow/internal/memory"
)

// Pseudoflow is Hochbaum's method, in the highest-label variant with FIFO queues and the simple
// initialisation: Chandran and Hochbaum, "A computational study of the pseudoflow and push-relabel
// algorithms for the maximum flow problem" (2009). It takes O(n²m) time.
//
// Departures: children are doubly linked, so removing one takes constant time; and the flow is
// recovered as in push-relabel, not by decomposing it into paths.
func Pseudoflow() Algorithm {
	return Algorithm{
		Name: "pseudoflow", Summary: "highest-label pseudoflow with FIFO queues (Hochbaum)",
		files:  []string{"forest.go", "refund.go", "pseudoflow.go"},
		narrow: func() engine { return new(pseudoflow[uint32]) },
		wide:   func() engine { return new(pseudoflow[int64]) },
	}
}

type rootQueue struct{ first, last uint32 }

// pseudoflow calls a tree strong if its root has excess. Labels never fall on the way down a tree.
type pseudoflow[C capacity] struct {
	forest[C]
	// queues holds the strong roots by label, and population counts all nodes by label.
	queues     memory.Array[rootQueue]
	population memory.Array[uint32]
}

// load lists arcs in the order of Chandran and Hochbaum's program, on which the counts of operations
// depend: those whose ends have an odd sum as they come, then the others backwards.
func (p *pseudoflow[C]) load(net *flow.Network) {
	p.prepare(net)
	p.queues.Reset(net.Nodes + 1)
	p.population.Reset(net.Nodes + 1)
	for i, a := range net.Arcs {
		if (a.Tail+a.Head)%2 == 1 && usable(net, a) {
			p.add(i, a)
		}
	}
	for i, a := range slices.Backward(net.Arcs) {
		if (a.Tail+a.Head)%2 == 0 && usable(net, a) {
			p.add(i, a)
		}
	}
}

func (p *pseudoflow[C]) findCut() bool {
	p.saturateTerminals()
	for label := range p.n + 1 {
		p.queues.At(label).first = none
	}
	*p.population.At(0) = p.n - 2
	for v := range p.n {
		if p.nodes.At(v).excess > 0 {
			p.promote(v)
		}
	}
	for label := uint32(1); !p.stopped(); {
		queue := p.queues.At(label)
		switch root := queue.first; {
		case root == none && label == 0:
			return true
		case root == none:
			label--
		case label == 0:
			for root != none {
				next := p.vertices.At(root).next
				p.Relabels++
				p.promote(root)
				root = next
			}
			queue.first, label = none, 1
		case *p.population.At(label - 1) == 0:
			queue.first = p.vertices.At(root).next
			p.drop(root)
		default:
			queue.first = p.vertices.At(root).next
			if v := p.search(root, label); v == none {
				label++
				p.enqueue(root, label)
			} else if p.hang(v); p.poller.Spend(p.pushFrom(root)) {
				return false
			}
		}
	}
	return false
}

func (p *pseudoflow[C]) completeFlow() bool { return p.settle(p.population.View) }

// promote takes a root that has become strong from label 0 to 1.
func (p *pseudoflow[C]) promote(root uint32) {
	*p.population.At(0)--
	*p.population.At(1)++
	*p.labels.At(root) = 1
	p.enqueue(root, 1)
}

func (p *pseudoflow[C]) enqueue(root, label uint32) {
	queue := p.queues.At(label)
	p.vertices.At(root).next = none
	if queue.first == none {
		queue.first = root
	} else {
		p.vertices.At(queue.last).next = root
	}
	queue.last = root
}

// drop gives label n to a tree.
func (p *pseudoflow[C]) drop(root uint32) {
	for v := root; ; {
		*p.population.At(*p.labels.At(v))--
		*p.labels.At(v) = p.n
		next := p.vertices.At(v).child
		for ; next == none; v = p.vertices.At(v).parent {
			if v == root {
				return
			}
			next = p.vertices.At(v).next
		}
		v = next
	}
}

// search looks through the nodes of a tree that have its root's label for one with an arc to a
// lower label, and makes that arc current. Nodes with no such arc in or below them rise.
// It returns none if the root has risen.
func (p *pseudoflow[C]) search(v, label uint32) uint32 {
	vertices, tips, labels := p.vertices.View, p.tips.View, p.labels.View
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
	p.scan(scans)
	p.Relabels += int64(risen)
	*p.population.At(label) -= risen
	*p.population.At(label + 1) += risen
	return v
}

// pushFrom sends the excess of a former root up to the new one, and returns the number of pushes.
// Where a stem is too narrow, the rest stays behind in a new strong tree.
func (p *pseudoflow[C]) pushFrom(v uint32) (pushes int) {
	amount := p.nodes.At(v).excess
	p.nodes.At(v).excess = 0
	for {
		var steps int
		v, steps = climb(p.vertices.View, p.stems.View, v, amount)
		pushes += steps
		parent := p.vertices.At(v).parent
		if parent == none {
			break
		}
		pushes++
		p.SaturatingPushes++
		room := int64(p.stems.At(v).up)
		p.cut(v)
		p.nodes.At(v).excess = amount - room
		p.enqueue(v, *p.labels.At(v))
		if v, amount = parent, room; amount == 0 {
			break
		}
	}
	p.Pushes += int64(pushes)
	root := p.nodes.At(v)
	if root.excess <= 0 && root.excess+amount > 0 {
		p.enqueue(v, *p.labels.At(v))
	}
	root.excess += amount
	return pushes
}

// climb sends an amount up from v until it meets a root or a stem that is too narrow.
func climb[C capacity](vertices memory.View[vertex], stems memory.View[stem[C]], v uint32, amount int64) (at uint32, steps int) {
	for ; ; steps++ {
		parent, s := vertices.At(v).parent, stems.At(v)
		if parent == none || int64(s.up) < amount {
			return v, steps
		}
		s.up -= C(amount)
		s.down += C(amount)
		v = parent
	}
}
