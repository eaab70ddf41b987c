package maxflow

import "github.com/solverfarm/solverfarm/flow/internal/memory"

// HiPR is highest-label push-relabel with gaps and global updates: Cherkassky and Goldberg, "On
// implementing the push-relabel method for the maximum flow problem" (1997), with the schedule of
// updates of HI_PR 3.6. It takes O(n²√m) time.
//
// Departure, which changes no push or relabel: active nodes stay in their label's ring, so a push
// touches no doubly linked list.
func HiPR() Algorithm {
	return Algorithm{
		Name: "hipr", Summary: "highest-label push-relabel (Cherkassky and Goldberg)",
		files: []string{"preflow.go", "hipr.go"}, bytesPerNode: 24,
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

func (h *hipr[C]) reserve() {
	h.preflow.reserve()
	h.active.Reset(int(h.n) + 1)
	h.nextActive.Reset(int(h.n))
}

func (h *hipr[C]) findCut() bool {
	h.start()
	fill(h.active.View, h.n+1, h.source)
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
	insertAfter(h.rings.View, h.n+label, v)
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
		self, end := h.nodes.At(v), h.nodes.At(v+1).first
		for excess, i := self.excess, self.current; ; {
			h.ArcScans -= int64(i)
			if end-i > longList {
				i = skipFours(h.tips.View, h.labels.View, i, end, label)
			}
			for ; i < end; i++ {
				t := *h.tips.At(i)
				if reach(t, h.labels.View) >= label {
					continue
				}
				w, amount := t.head(), min(excess, int64(h.arcs.At(i).residual))
				h.Pushes++
				mate, left := h.move(i, amount)
				h.SaturatingPushes += mark(h.tips.At(i), h.tips.At(mate), left)
				receiver := h.nodes.At(w)
				if activates(receiver.excess, amount) {
					*h.nextActive.At(w), *h.active.At(label - 1) = *h.active.At(label - 1), w
				}
				receiver.excess += amount
				excess -= amount
				if excess == 0 {
					break
				}
			}
			h.ArcScans += int64(i)
			if excess == 0 {
				h.ArcScans++
				self.excess, self.current = 0, i
				break
			}
			self.excess = excess
			h.Relabels++
			if h.alone(v) {
				h.dropFrom(label)
				break
			}
			h.work += relabelOverhead + int64(end-self.first)
			h.scan(end - self.first)
			if h.stopped() {
				return false
			}
			unlink(h.rings.View, v)
			best := lowest(h.tips.View, h.labels.View, self.first, end, 0, noExit)
			if best.label() >= h.n {
				*h.labels.At(v) = h.n
				break
			}
			label, i = best.label()+1, best.arc()
			*h.labels.At(v) = label
			insertAfter(h.rings.View, h.n+label, v)
		}
		if h.stopped() {
			return false
		}
	}
	h.highest = label
	return true
}

// globalUpdate sets each label to the distance to the sink.
func (h *hipr[C]) globalUpdate() bool {
	h.GlobalUpdates++
	for label := uint32(1); h.rings.At(h.n+label).next != h.n+label; label++ {
		h.clearRing(label)
		*h.active.At(label) = h.source
	}
	h.highest = 0
	for label, next, filled := uint32(1), uint32(0), h.seed(); next < filled; label++ {
		levelEnd := filled
		for k := next; k < levelEnd; k++ {
			v := *h.queue.At(k)
			h.nodes.At(v).current = h.nodes.At(v).first
			h.file(v, label)
		}
		var ok bool
		filled, ok = h.expand(next, levelEnd, h.n, label+1)
		if !ok {
			return false
		}
		next = levelEnd
	}
	return true
}
