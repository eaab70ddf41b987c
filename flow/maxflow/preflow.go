package maxflow

import "github.com/solverfarm/solverfarm/flow/internal/memory"

type neighbours struct{ next, previous uint32 }

// preflow is what the push-relabel methods share. Label n means that a node cannot reach the sink.
// The others are filed by label in rings, whose heads follow the nodes in one array. The labels in
// use have no gap. A deficit stands for an arc into the sink: its node has label 1, and passes on what it can at once.
type preflow[C capacity] struct {
	graph[C]
	rings memory.Array[neighbours]
	// highest is at least the label of any active node.
	highest uint32
}

func (p *preflow[C]) reserve() { p.rings.Reset(2*int(p.n) + 1) }

// start gives the inner nodes label 1, and leaves them to be filed.
func (p *preflow[C]) start() {
	fill(p.labels.View, p.n, 1)
	*p.labels.At(p.source), *p.labels.At(p.sink) = p.n, 0
	for label := range p.n + 1 {
		p.clearRing(label)
	}
	insertAfter(p.rings.View, p.n, p.sink)
	p.highest = 1
}

func (p *preflow[C]) clearRing(label uint32) {
	head := p.n + label
	*p.rings.At(head) = neighbours{head, head}
}

func unlink(rings memory.View[neighbours], v uint32) {
	at := *rings.At(v)
	rings.At(at.previous).next = at.next
	rings.At(at.next).previous = at.previous
}

func insertAfter(rings memory.View[neighbours], previous, v uint32) {
	next := rings.At(previous).next
	*rings.At(v) = neighbours{next, previous}
	rings.At(previous).next = v
	rings.At(next).previous = v
}

func insertBefore(rings memory.View[neighbours], next, v uint32) {
	previous := rings.At(next).previous
	*rings.At(v) = neighbours{next, previous}
	rings.At(next).previous = v
	rings.At(previous).next = v
}

// alone reports whether no other node has v's label, so that relabelling v would leave a gap.
func (p *preflow[C]) alone(v uint32) bool {
	at := p.rings.At(v)
	return at.next == at.previous
}

// dropFrom gives label n to all nodes with this label or a higher one.
func (p *preflow[C]) dropFrom(label uint32) {
	p.highest = min(p.highest, label-1)
	for head := p.n + label; p.rings.At(head).next != head; head++ {
		for v := p.rings.At(head).next; v != head; v = p.rings.At(v).next {
			*p.labels.At(v) = p.n
		}
		p.clearRing(head - p.n)
	}
}
