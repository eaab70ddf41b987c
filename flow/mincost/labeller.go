package mincost

import (
	"math/bits"

	"github.com/solverfarm/solverfarm/flow"
	"github.com/solverfarm/solverfarm/flow/internal/memory"
)

// labeller lowers node labels until no open link is shorter than the difference of its ends' labels,
// or finds a negative cycle. It is the Bellman-Ford algorithm with Tarjan's subtree disassembly
// (Cherkassky and Goldberg 1999), which notices a cycle as soon as it forms. Departures: it starts
// from any labels, and it can go on after the cycle has been cancelled.
type labeller struct {
	label []int64
	// nodes has one more entry, the root of the tree of last improvements.
	nodes []labelled
	queue queue
	// A link's length is cost × scale + shift.
	scale, shift int64
	// cycle lists the halves of the last cycle found, from its end to its start.
	cycle []int32

	nodeScans int64
}

type labelled struct {
	via int32
	// next and previous thread the tree in preorder. depth is 0 at the root and outside the tree.
	next, previous, depth int32
	unscanned, queued     bool
}

// labelFloor is how far labels may drift down over many cycles before they start again from zero.
const labelFloor = -1 << 61

func (b *labeller) reserve(g *residual) {
	b.label = memory.Zeroed(b.label, g.nodes)
	b.nodes = memory.Zeroed(b.nodes, g.nodes+1)
	b.cycle = memory.Zeroed(b.cycle, g.nodes)
	b.queue.reserve(g.nodes)
	b.nodeScans = 0
}

// begin starts a search from the present labels.
func (b *labeller) begin(scale, shift int64) {
	b.scale, b.shift = scale, shift
	b.queue.clear()
	root := int32(len(b.label))
	for v := range root {
		b.nodes[v] = labelled{next: v + 1, previous: v - 1, depth: 1, unscanned: true, queued: true}
		b.queue.push(v)
	}
	b.nodes[root] = labelled{previous: root - 1}
	b.nodes[0].previous = root
}

// findCycle reports whether there is a negative cycle. If not, the labels are final.
func (b *labeller) findCycle(g *residual) (bool, error) {
	for b.queue.len() > 0 || b.requeue() {
		v := b.queue.pop()
		node := &b.nodes[v]
		node.queued = false
		if node.depth == 0 {
			continue // an ancestor has improved, so this label will too
		}
		if b.label[v] < labelFloor {
			clear(b.label)
			b.begin(b.scale, b.shift)
			continue
		}
		b.nodeScans++
		g.expect(b.queue.upcoming())
		links := g.openLinks(v)
		if g.poller.Spend(len(links) + 4) {
			return false, flow.ErrStopped
		}
		if !b.scan(g, v, links) {
			return true, nil
		}
		node.unscanned = false
	}
	return false, nil
}

// scan improves the heads of v's links, and stops with false at one that closes a cycle.
func (b *labeller) scan(g *residual, v int32, links []link) bool {
	own := *memory.At(b.label, v) + b.shift
	for first := 0; first < len(links); first += maskSize {
		some := links[first:min(first+maskSize, len(links))]
		for mask := shorter(some, b.label, own, b.scale); mask != 0; mask &= mask - 1 {
			l := memory.At(some, bits.TrailingZeros64(mask))
			// A parallel link may have done better since the test.
			if label := own + l.cost*b.scale; label < *memory.At(b.label, l.head) && !b.improve(v, l, label) {
				b.traceCycle(g, v, l)
				return false
			}
		}
	}
	return true
}

// improve hangs the link's head under v with a lower label, unless that closes a cycle.
// Either way, the head's descendants leave the tree.
func (b *labeller) improve(v int32, l *link, label int64) bool {
	nodes, w := b.nodes, l.head
	if node := memory.At(nodes, w); node.depth != 0 {
		after := node.next
		for ; memory.At(nodes, after).depth > node.depth; after = memory.At(nodes, after).next {
			memory.At(nodes, after).depth = 0
		}
		memory.At(nodes, node.previous).next, memory.At(nodes, after).previous = after, node.previous
		node.depth = 0
		if memory.At(nodes, v).depth == 0 {
			return false
		}
	}
	b.label[w], memory.At(nodes, w).via = label, l.half
	b.attach(w, v)
	return true
}

// attach makes v a child of parent and has it scanned.
func (b *labeller) attach(v, parent int32) {
	node, above := memory.At(b.nodes, v), memory.At(b.nodes, parent)
	node.next, node.previous, node.depth = above.next, parent, above.depth+1
	memory.At(b.nodes, above.next).previous = v
	above.next = v
	node.unscanned = true
	if !node.queued {
		node.queued = true
		b.queue.push(v)
	}
}

func (b *labeller) traceCycle(g *residual, v int32, closing *link) {
	b.cycle = append(b.cycle[:0], closing.half)
	for u := v; u != closing.head; u = g.halves[b.nodes[u].via].tail {
		b.cycle = append(b.cycle, b.nodes[u].via)
	}
	b.attach(v, int32(len(b.label)))
}

// requeue takes up the nodes whose expected improvement a cancelled cycle has prevented.
func (b *labeller) requeue() bool {
	root := int32(len(b.label))
	for v := range root {
		if b.nodes[v].unscanned {
			b.attach(v, root)
		}
	}
	return b.queue.len() > 0
}
