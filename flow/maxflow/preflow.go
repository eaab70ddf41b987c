package maxflow

import (
	"github.com/solverfarm/solverfarm/flow"
	"github.com/solverfarm/solverfarm/flow/internal/memory"
)

type neighbours struct{ next, previous uint32 }

// preflow is what the push-relabel methods share. Label n means that a node cannot reach the sink.
// The others are filed by label in rings, whose heads follow the nodes in one array.
type preflow[C capacity] struct {
	residual[C]
	rings memory.Array[neighbours]
	// top is the highest label in use, and highest is at least that of any active node.
	top, highest uint32
}

func (p *preflow[C]) load(net *flow.Network) {
	p.residual.load(net)
	p.rings.Reset(2*net.Nodes + 1)
}

// start saturates the source's arcs, gives the inner nodes label 1, and leaves them to be filed.
func (p *preflow[C]) start() {
	p.saturateSource()
	fill(p.labels, p.n, 1)
	*p.labels.At(p.source), *p.labels.At(p.sink) = p.n, 0
	p.clearRing(0)
	p.clearRing(1)
	insertAfter(p.rings, p.n, p.sink)
	p.top, p.highest = 1, 1
}

func (p *preflow[C]) clearRing(label uint32) {
	head := p.n + label
	*p.rings.At(head) = neighbours{head, head}
}

func unlink(rings memory.Array[neighbours], v uint32) {
	at := *rings.At(v)
	rings.At(at.previous).next = at.next
	rings.At(at.next).previous = at.previous
}

func insertAfter(rings memory.Array[neighbours], previous, v uint32) {
	next := rings.At(previous).next
	*rings.At(v) = neighbours{next, previous}
	rings.At(previous).next = v
	rings.At(next).previous = v
}

// alone reports whether no other node has v's label, so that relabelling v would leave a gap.
func (p *preflow[C]) alone(v uint32) bool {
	at := p.rings.At(v)
	return at.next == at.previous
}

// reach makes room for a label that may be one above the top.
func (p *preflow[C]) reach(label uint32) {
	if label > p.top {
		p.top = label
		p.clearRing(label)
	}
}

// dropFrom gives label n to all nodes with this label or a higher one.
func (p *preflow[C]) dropFrom(label uint32) {
	for head := p.n + label; head <= p.n+p.top; head++ {
		for v := p.rings.At(head).next; v != head; v = p.rings.At(v).next {
			*p.labels.At(v) = p.n
		}
	}
	p.top = label - 1
	p.highest = min(p.highest, p.top)
}

// lowest returns the least label<<32 | index over the residual arcs of a range, or best if that is less.
func lowest[C capacity](arcs memory.Array[arc[C]], labels memory.Array[uint32], i, end uint32, best uint64) uint64 {
	for ; i < end; i++ {
		a := arcs.At(i)
		best = min(best, uint64(*labels.At(a.head)|ifFull(a.residual))<<32|uint64(i))
	}
	return best
}

const noArc = ^uint64(0)

func (p *preflow[C]) inflows(v uint32) (first, end uint32) {
	return *p.firstMate.At(v), p.nodes.At(v + 1).first
}

func (p *preflow[C]) completeFlow() bool {
	return refund[C]{adjacency: &p.adjacency, inflows: p, stack: p.queue}.run()
}

func (p *preflow[C]) OnSourceSide(v int32) bool { return p.label(v) >= p.n }
