package maxflow

import "github.com/solverfarm/solverfarm/flow/internal/memory"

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
type exit uint64

const noExit = ^exit(0)

func (e exit) label() uint32 { return uint32(e >> 32) }
func (e exit) arc() uint32   { return uint32(e) }

// lowest returns the least exit of a range. As a function of its own it gets a conditional move,
// which the compiler withholds from values that it sees being used as addresses.
//
//go:noinline
func lowest(tips memory.View[tip], labels memory.View[uint32], i, end uint32) exit {
	best := noExit
	for ; i < end; i++ {
		best = min(best, exit(reach(*tips.At(i), labels))<<32|exit(i))
	}
	return best
}
