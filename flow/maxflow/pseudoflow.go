package maxflow

import (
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
	// queues holds the strong roots by label. An empty one has first = n.
	queues memory.Array[rootQueue]
}

func (p *pseudoflow[C]) load(net *flow.Network) {
	p.forest.load(net)
	p.queues.Reset(net.Nodes + 1)
}

func (p *pseudoflow[C]) findCut() bool {
	p.plant()
	for label := range p.n + 1 {
		p.queues.At(label).first = p.n
	}
	*p.population.At(0) = p.n - 2
	for v := range p.n {
		if p.nodes.At(v).excess > 0 {
			p.promote(v)
		}
	}
	for label := uint32(1); ; {
		queue := p.queues.At(label)
		root := queue.first
		if root == p.n {
			if label == 0 {
				return true
			}
			label--
			continue
		}
		queue.first = p.families.At(root).next
		scans := p.ArcScans + p.Pushes + p.Relabels
		switch {
		case label == 0:
			for ; root != p.n; root, queue.first = queue.first, p.families.At(queue.first).next {
				p.Relabels++
				p.promote(root)
			}
			queue.first = p.n
			label++
		case *p.population.At(label - 1) == 0:
			p.drop(root)
		case !p.merge(root, label):
			label++
			p.enqueue(root, label)
		}
		if p.poller.Spend(int(p.ArcScans + p.Pushes + p.Relabels - scans)) {
			return false
		}
	}
}

// promote takes a root that has become strong from label 0 to 1.
func (p *pseudoflow[C]) promote(root uint32) {
	*p.population.At(0)--
	*p.population.At(1)++
	*p.labels.At(root) = 1
	p.enqueue(root, 1)
}

func (p *pseudoflow[C]) enqueue(root, label uint32) {
	queue := p.queues.At(label)
	p.families.At(root).next = p.n
	if queue.first == p.n {
		queue.first = root
	} else {
		p.families.At(queue.last).next = root
	}
	queue.last = root
}

// merge searches the nodes of a tree that have its root's label for an arc to a lower one, and
// sends the excess over it. Nodes with no such arc in or below them rise. It reports whether it
// found one; otherwise the root has risen.
func (p *pseudoflow[C]) merge(root, label uint32) bool {
	risen, found := uint32(0), false
search:
	for v := root; ; {
		self, end := p.nodes.At(v), p.families.At(v).end
		for i := self.current; i < end; i++ {
			if *p.labels.At(p.arcs.At(i).head) < label {
				p.ArcScans += int64(i - self.current + 1)
				self.current = i
				p.hang(v, i)
				p.pushFrom(root)
				found = true
				break search
			}
		}
		p.ArcScans += int64(end - self.current)
		self.current = end
		for next := p.families.At(v).child; ; {
			for next != p.n && *p.labels.At(next) != label {
				next = p.families.At(next).next
			}
			if next != p.n {
				v = next
				break
			}
			risen++
			*p.labels.At(v) = label + 1
			p.nodes.At(v).current = p.nodes.At(v).first
			if v == root {
				break search
			}
			v, next = p.stems.At(v).parent, p.families.At(v).next
		}
	}
	p.Relabels += int64(risen)
	*p.population.At(label) -= risen
	*p.population.At(label + 1) += risen
	return found
}

// pushFrom sends the excess of a former root up to the new one. Where a stem is too narrow, the
// rest stays behind in a new strong tree.
func (p *pseudoflow[C]) pushFrom(v uint32) {
	amount := p.nodes.At(v).excess
	p.nodes.At(v).excess = 0
	stems, none, pushes := p.stems.View, p.n, int64(0)
	for s := stems.At(v); s.parent != none; s = stems.At(v) {
		pushes++
		parent := s.parent
		if room := int64(s.up); room >= amount {
			s.up -= C(amount)
			s.down += C(amount)
		} else {
			p.SaturatingPushes++
			p.cut(v)
			p.nodes.At(v).excess = amount - room
			p.enqueue(v, *p.labels.At(v))
			if amount = room; amount == 0 {
				break
			}
		}
		v = parent
	}
	p.Pushes += pushes
	root := p.nodes.At(v)
	if root.excess <= 0 && root.excess+amount > 0 {
		p.enqueue(v, *p.labels.At(v))
	}
	root.excess += amount
}
