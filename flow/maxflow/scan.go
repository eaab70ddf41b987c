package maxflow

import "github.com/solverfarm/solverfarm/flow/internal/memory"

// These loops are where push-relabel spends its time. They avoid branches that depend on the data,
// and on long lists take several arcs at once.

// longList is the number of arcs from which unrolling pays for a call.
const longList = 16

// reach returns the label of an arc's head, or more than any label if the arc is full.
func reach[C capacity](a *arc[C], labels memory.View[uint32]) int64 {
	return int64(*labels.At(a.head) | uint32((int64(a.residual)-1)>>63))
}

// firstBelow returns the first residual arc of a range whose head is below a label, or else end.
func firstBelow[C capacity](arcs memory.View[arc[C]], labels memory.View[uint32], i, end, label uint32) uint32 {
	for i < end && reach(arcs.At(i), labels) >= int64(label) {
		i++
	}
	return i
}

// skipFours passes over groups of four arcs that firstBelow would, and returns where it stops.
//
//go:noinline
func skipFours[C capacity](arcs memory.View[arc[C]], labels memory.View[uint32], i, end, label uint32) uint32 {
	for bound := int64(label); i+4 <= end; i += 4 {
		four := arcs.Four(i)
		if (reach(&four[0], labels)-bound)|(reach(&four[1], labels)-bound)|(reach(&four[2], labels)-bound)|(reach(&four[3], labels)-bound) < 0 {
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
func lowest[C capacity](arcs memory.View[arc[C]], labels memory.View[uint32], i, end uint32) exit {
	best := noExit
	for ; i < end; i++ {
		best = min(best, exit(reach(arcs.At(i), labels))<<32|exit(i))
	}
	return best
}
