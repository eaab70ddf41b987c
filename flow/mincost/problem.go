package mincost

import (
	"github.com/solverfarm/solverfarm/flow"
	"github.com/solverfarm/solverfarm/flow/internal/memory"
)

const (
	none = -1
	// infinity is above every distance, and stays in range when one is subtracted.
	infinity = 1 << 62
	// pollBatch is how many steps a pass over all arcs takes between two polls.
	pollBatch = 2048
)

// problem is what every algorithm starts from, and where it leaves its answer.
type problem struct {
	net    *flow.CostNetwork
	extent flow.Extent
	nodes  int
	// excess is what a node has yet to send out. A deficit is a negative excess.
	excess []int64
	// potential makes an arc's reduced cost: cost + potential[tail] - potential[head].
	potential []int64
	// flow has each arc's at the end. Until then an algorithm may use its memory.
	flow []int64
	// cut is the proof that there is no flow.
	cut    []int32
	poller flow.Poller
}

var problemFootprint = flow.Footprint{PerNode: 20, PerArc: 8}

func (p *problem) reserve() {
	p.excess = memory.Zeroed(p.excess, p.nodes)
	p.potential = memory.Zeroed(p.potential, p.nodes)
	p.flow = memory.Zeroed(p.flow, len(p.net.Arcs))
	p.cut = memory.Zeroed(p.cut, p.nodes)[:0]
}

// setExcesses gives each node its supply, less what the lower bounds send out.
func (p *problem) setExcesses() {
	copy(p.excess, p.net.Supply)
	if !p.extent.Forced {
		return
	}
	for i := range p.net.Arcs {
		arc := &p.net.Arcs[i]
		p.excess[arc.Tail] -= arc.Lower
		p.excess[arc.Head] += arc.Lower
	}
}

// room is what an arc can carry above its lower bound, made finite.
func (p *problem) room(arc *flow.CostArc) int64 {
	return int64(min(uint64(arc.Capacity-arc.Lower), uint64(p.extent.Flow)))
}

// linked reports whether an algorithm has to choose an arc's flow, as it need not for a loop or between equal bounds.
func linked(arc *flow.CostArc) bool { return arc.Tail != arc.Head && arc.Lower != arc.Capacity }

// forcedFlow is an arc's flow before any algorithm has added to it: its lower bound or, in a loop that pays, all that fits.
func (p *problem) forcedFlow(arc *flow.CostArc) int64 {
	if arc.Tail == arc.Head && arc.Cost < 0 {
		return arc.Lower + p.room(arc)
	}
	return arc.Lower
}

// limitBinds reports whether the optimum would gain from more room on an unlimited arc.
// By the choice of extent.Flow that happens only when the network is unbounded.
func (p *problem) limitBinds() bool {
	if !p.extent.UnlimitedGain {
		return false
	}
	for i := range p.net.Arcs {
		arc := &p.net.Arcs[i]
		if arc.Capacity == flow.Unlimited && arc.Cost+p.potential[arc.Tail]-p.potential[arc.Head] < 0 {
			return true
		}
	}
	return false
}

func fill[T int32 | int64](values []T, value T) {
	for i := range values {
		values[i] = value
	}
}
