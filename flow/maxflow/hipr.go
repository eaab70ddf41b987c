package maxflow

import (
	"github.com/solverfarm/solverfarm/flow"
	"github.com/solverfarm/solverfarm/flow/internal/memory"
)

// HiPR is highest-label push-relabel with gaps and global updates: Cherkassky and Goldberg, "On
// implementing the push-relabel method for the maximum flow problem" (1997), with the schedule of
// updates of HI_PR 3.6. It takes O(n²√m) time.
//
// Departures, which change no push or relabel: the search for an admissible arc also notes the
// lowest neighbour, so a relabel scans only the arcs before the current one; and active nodes stay
// in their label's ring, so a push touches no doubly linked list.
func HiPR() Algorithm {
	return Algorithm{
		Name: "hipr", Summary: "highest-label push-relabel (Cherkassky and Goldberg)",
		files:  []string{"residual.go", "preflow.go", "refund.go", "hipr.go"},
		narrow: func() engine { return new(hipr[uint32]) },
		wide:   func() engine { return new(hipr[int64]) },
	}
}

// relabelOverhead is the work charged for a relabel, beyond its arcs.
const relabelOverhead = 12

type hipr[C capacity] struct {
	preflow[C]
	// Active nodes form a stack for each label. The source, never active, ends them.
	active, nextActive memory.Array[uint32]
	work               int64
}

func (h *hipr[C]) load(net *flow.Network) {
	h.preflow.load(net)
	h.active.Reset(net.Nodes + 1)
	h.nextActive.Reset(net.Nodes)
}

func (h *hipr[C]) findCut() bool {
	h.start()
	*h.active.At(0), *h.active.At(1) = h.source, h.source
	for v := range h.n {
		if *h.labels.At(v) == 1 {
			h.file(v, 1)
		}
	}
	for h.work = 0; ; h.work = 0 {
		if !h.dischargeUntil(2 * (6*int64(h.n) + int64(h.m))) {
			return false
		}
		if h.highest == 0 {
			return true
		}
		if !h.globalUpdate() {
			return false
		}
	}
}

func (h *hipr[C]) file(v, label uint32) {
	insertAfter(h.rings, h.n+label, v)
	if h.nodes.At(v).excess > 0 {
		*h.nextActive.At(v), *h.active.At(label) = *h.active.At(label), v
		h.highest = label
	}
}

// dischargeUntil discharges the highest active node until none is left or the work passes a limit.
func (h *hipr[C]) dischargeUntil(limit int64) bool {
	label := h.highest
	for label > 0 && h.work <= limit {
		v := *h.active.At(label)
		if v == h.source {
			label--
			continue
		}
		*h.active.At(label) = *h.nextActive.At(v)
		self := h.nodes.At(v)
		for i, end := self.current, h.nodes.At(v+1).first; ; {
			start, best := i, noArc
			for ; i < end; i++ {
				a := h.arcs.At(i)
				w := a.head
				if other := *h.labels.At(w) | ifFull(a.residual); other >= label {
					best = min(best, uint64(other)<<32|uint64(i))
					continue
				}
				amount := min(self.excess, int64(a.residual))
				h.Pushes++
				h.SaturatingPushes += move(h.arcs, i, C(amount))
				receiver := h.nodes.At(w)
				if receiver.excess == 0 {
					*h.nextActive.At(w), *h.active.At(label - 1) = *h.active.At(label - 1), w
				}
				receiver.excess += amount
				if self.excess -= amount; self.excess == 0 {
					break
				}
			}
			if i < end {
				self.current = i
				if h.scanned(i - start + 1) {
					return false
				}
				break
			}
			h.Relabels++
			h.work += relabelOverhead + int64(end-self.first)
			if h.scanned(end - self.first) {
				return false
			}
			if h.alone(v) {
				h.dropFrom(label)
				label--
				break
			}
			unlink(h.rings, v)
			best = lowest(h.arcs, h.labels, self.first, start, best)
			if best>>32 >= uint64(h.n) {
				*h.labels.At(v) = h.n
				break
			}
			label, i = uint32(best>>32)+1, uint32(best)
			if label > h.top {
				h.reach(label)
				*h.active.At(label) = h.source
			}
			*h.labels.At(v) = label
			insertAfter(h.rings, h.n+label, v)
		}
	}
	h.highest = label
	return true
}

// globalUpdate sets each label to the distance to the sink.
func (h *hipr[C]) globalUpdate() bool {
	h.GlobalUpdates++
	fill(h.labels, h.n, h.n)
	*h.labels.At(h.sink), *h.queue.At(0) = 0, h.sink
	h.top, h.highest = 0, 0
	for next, filled := uint32(0), uint32(1); next < filled; {
		label, found := h.top+1, filled
		var ok bool
		if filled, ok = h.expand(next, filled, h.n, label); !ok {
			return false
		}
		if next = found; next == filled {
			break
		}
		h.reach(label)
		*h.active.At(label) = h.source
		for ; found < filled; found++ {
			v := *h.queue.At(found)
			h.nodes.At(v).current = h.nodes.At(v).first
			h.file(v, label)
		}
	}
	return true
}
