package maxflow

import "math"

// Pseudoflow is Hochbaum's method, in the highest-label variant with FIFO queues and the simple
// initialisation: Chandran and Hochbaum, "A computational study of the pseudoflow and push-relabel
// algorithms for the maximum flow problem" (2009). It takes O(n²m) time.
//
// Departures: children are doubly linked, so removing one takes constant time; and the flow is
// recovered as in push-relabel, not by decomposing it into paths.
func Pseudoflow() Algorithm {
	return Algorithm{
		Name: "pseudoflow", Summary: "highest-label pseudoflow with FIFO queues (Hochbaum)",
		files: []string{"forest.go", "ranked.go", "pseudoflow.go"}, bytesPerNode: 60, wideBytesPerNode: wideStemBytes,
		narrow: func() engine { return new(pseudoflow[uint32]) },
		wide:   func() engine { return new(pseudoflow[int64]) },
	}
}

type pseudoflow[C capacity] struct {
	ranked[C]
}

func (p *pseudoflow[C]) findCut() bool {
	p.order = queued
	p.start(false)
	for root := p.choose(); root != none; root = p.choose() {
		v := p.search(root, p.highest)
		if v == none {
			p.highest++
			p.enqueue(root, p.highest)
		} else {
			p.hang(v, p.vertices.At(v).current)
			excess := p.nodes.At(root).excess
			p.nodes.At(root).excess = 0
			p.deposit(p.send(root, excess, math.MaxInt64))
		}
		if p.stopped() {
			return false
		}
	}
	return true
}
