package maxflow

import (
	"math"

	"github.com/solverfarm/solverfarm/flow/internal/memory"
)

// incremental is what PAR and P2R share: global updates that start above the labels that are still
// exact and stop above the active nodes (Goldberg 2008).
//
// Each ring has its active nodes at the front, the latest first, and the others at the back.
type incremental[C capacity] struct {
	preflow[C]
	pending memory.Array[uint32]
	// exact is the label up to which all labels are distances to the sink.
	exact uint32
	// due is the count of relabels beyond which the next update runs.
	due int64
}

const (
	relabelsPerScan = 5   // relabels between two updates, for each node that the first scanned
	updateOverhead  = 500 // what an update costs beyond that, in nodes
)

func (p *incremental[C]) reserve() {
	p.preflow.reserve()
	p.pending.Reset(int(p.n))
}

func (p *incremental[C]) sparse() bool {
	n := float64(p.n)
	return float64(p.m) <= n*math.Sqrt(n)
}

func (p *incremental[C]) start() {
	p.preflow.start()
	for v := range p.n {
		if *p.labels.At(v) == 1 {
			p.file(v, 1)
		}
	}
	p.exact, p.due = 0, 0
	if !p.sparse() {
		p.due = relabelsPerScan * 4 * int64(p.n)
	}
}

// file puts a node that is in no ring into that of a label. The hot loops spell this out, since
// it is too long to be inlined.
func (p *incremental[C]) file(v, label uint32) {
	if p.nodes.At(v).excess <= 0 {
		insertBefore(p.rings.View, p.n+label, v)
	} else {
		insertAfter(p.rings.View, p.n+label, v)
	}
}

// pushed accounts for a push from a node with this label; full is 1 if it was saturating, else 0.
func (p *incremental[C]) pushed(full int64, label uint32) {
	p.Pushes++
	p.SaturatingPushes += full
	p.exact = min(p.exact, (label-1)|uint32(full-1))
}

// receive adds to the excess of a node with this label.
func (p *incremental[C]) receive(v, label uint32, amount int64) {
	self := p.nodes.At(v)
	before := self.excess
	self.excess += amount
	if before < 0 && self.excess >= 0 {
		p.exact = 0 // Its arc into the sink is full.
	}
	if activates(before, amount) {
		unlink(p.rings.View, v)
		insertAfter(p.rings.View, p.n+label, v)
	}
}

// choose returns the latest active node of the highest label. There is none if highest is then 0.
func (p *incremental[C]) choose() uint32 {
	for ; p.highest > 0; p.highest-- {
		if v := p.rings.At(p.n + p.highest).next; v < p.n && p.nodes.At(v).excess > 0 {
			return v
		}
	}
	return 0
}

// updateDue is asked when the chosen node has found no way forward.
func (p *incremental[C]) updateDue() bool { return p.Relabels > p.due }

// update searches backwards from the nodes with the exact label. The nodes of each higher label
// become pending just before the search could first reach them, so none above its end is touched.
func (p *incremental[C]) update() bool {
	complete := p.GlobalUpdates == 0
	p.GlobalUpdates++
	unseen, wasHighest := p.n+1, p.highest
	label := p.exact
	var next, filled, pending, activePending uint32
	for head, v := p.n+label, p.rings.At(p.n+label).next; v != head; v = p.rings.At(v).next {
		*p.queue.At(filled) = v
		filled++
	}
	p.highest = min(p.highest, label)
	for next < filled && (complete || label <= wasHighest || activePending > 0) {
		label++
		for head, v := p.n+label, p.rings.At(p.n+label).next; v != head; v = p.rings.At(v).next {
			*p.labels.At(v), *p.pending.At(pending) = unseen, v
			pending++
			activePending += uint32(uint64(-p.nodes.At(v).excess) >> 63)
		}
		p.clearRing(label)
		found := filled
		var ok bool
		filled, ok = p.expand(next, filled, unseen, label)
		if !ok {
			return false
		}
		for i := uint32(0); label == 1 && i < pending; i++ {
			if v := *p.pending.At(i); p.nodes.At(v).excess < 0 {
				*p.labels.At(v), *p.queue.At(filled) = 1, v
				filled++
			}
		}
		for next = found; found < filled; found++ {
			v := *p.queue.At(found)
			p.settle(v, label)
			if p.nodes.At(v).excess > 0 {
				p.highest = label
				activePending--
			}
		}
	}
	exhausted := next == filled
	if exhausted {
		p.dropFrom(label + 1)
		label--
	}
	for i := range pending {
		if v := *p.pending.At(i); *p.labels.At(v) != unseen {
			continue
		} else if exhausted {
			*p.labels.At(v) = p.n
		} else {
			*p.labels.At(v) = label + 1
			p.settle(v, label+1)
		}
	}
	p.exact = label
	p.due = p.Relabels + relabelsPerScan*(updateOverhead+int64(next))
	return true
}

// settle files a node that an update has labelled.
func (p *incremental[C]) settle(v, label uint32) {
	p.file(v, label)
	self := p.nodes.At(v)
	self.current = self.first
}
