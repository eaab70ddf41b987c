package maxflow

import (
	"math"

	"github.com/solverfarm/solverfarm/flow/internal/memory"
)

// These loops are where push-relabel spends its time. They avoid branches that depend on the data,
// and on long lists take several arcs at once.

// longList is the number of arcs from which unrolling pays for a call.
const longList = 16

// reach returns the label of an arc's head, or more than any label if the arc is full.
func reach(t tip, labels memory.View[uint32]) uint32 {
	return *labels.At(t.head()) | uint32(t&full)
}

// firstBelow returns the first residual arc of a range whose head is below a label, or else end.
func firstBelow(tips memory.View[tip], labels memory.View[uint32], i, end, label uint32) uint32 {
	for i < end && reach(*tips.At(i), labels) >= label {
		i++
	}
	return i
}

// skipFours passes over groups of four arcs that firstBelow would, and returns where it stops.
//
//go:noinline
func skipFours(tips memory.View[tip], labels memory.View[uint32], i, end, label uint32) uint32 {
	for ; i+4 <= end; i += 4 {
		if four := tips.Four(i); min(reach(four[0], labels), reach(four[1], labels), reach(four[2], labels), reach(four[3], labels)) < label {
			break
		}
	}
	return i
}

// exit is an arc's reach in the upper half and its index in the lower, so that the least exit
// is the first arc to the lowest neighbour.
type exit int64

const (
	arcBits      = 31
	noExit  exit = math.MaxInt64
)

func (e exit) label() uint32 { return uint32(e >> arcBits) }
func (e exit) arc() uint32   { return uint32(e) & (1<<arcBits - 1) }

// or returns the lesser of two exits. It uses arithmetic, since the compiler gives no conditional
// move to a value that ends up in an address.
func (e exit) or(label, arc uint32) exit {
	gain := (exit(label)<<arcBits | exit(arc)) - e
	return e + gain&(gain>>63)
}

// lowest returns the least exit of a range, or best if that is less. It stops early at an exit
// below a label. As a function of its own it gets conditional moves, which the compiler withholds
// from values that it sees being used as addresses.
//
//go:noinline
func lowest(tips memory.View[tip], labels memory.View[uint32], i, end, label uint32, best exit) exit {
	if end-i > longList {
		for bound := best.label(); i+4 <= end; i += 4 {
			four := tips.Four(i)
			a, b, c, d := reach(four[0], labels), reach(four[1], labels), reach(four[2], labels), reach(four[3], labels)
			if min(a, b, c, d) >= bound {
				continue
			}
			best = exit(i) + min(exit(a)<<arcBits, exit(b)<<arcBits|1, exit(c)<<arcBits|2, exit(d)<<arcBits|3)
			bound = best.label()
			if bound < label {
				return best
			}
		}
	}
	for ; i < end; i++ {
		best = min(best, exit(reach(*tips.At(i), labels))<<arcBits|exit(i))
	}
	return best
}

// expand is one level of a backward search. It gives a label to the nodes marked unseen that have
// a residual arc into queue[next:end], appends them to the queue, and returns its new length.
func (g *graph[C]) expand(next, end, unseen, label uint32) (uint32, bool) {
	tips, labels, filled := g.tips.View, g.labels.View, end
	for ; next < end; next++ {
		v := *g.queue.At(next)
		first, last := g.nodes.At(v).first, g.nodes.At(v+1).first
		for i := first; i < last; i++ {
			if t := *tips.At(i); *labels.At(t.head())|uint32(t&blocked)<<1 == unseen {
				*labels.At(t.head()), *g.queue.At(filled) = label, t.head()
				filled++
			}
		}
		g.scan(last - first)
		if g.stopped() {
			return 0, false
		}
	}
	return filled, true
}

// seed starts a backward search. It gives label 1 to the nodes with a deficit, which have an arc
// into the sink, and n to the others. It returns how many it has put in the queue.
func (g *graph[C]) seed() (filled uint32) {
	for v := range g.n {
		hasDeficit := uint32(g.nodes.At(v).excess >> 63)
		*g.labels.At(v), *g.queue.At(filled) = g.n^(g.n^1)&hasDeficit, v
		filled -= hasDeficit
	}
	return filled
}
