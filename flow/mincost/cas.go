package mincost

import (
	"math/bits"

	"github.com/solverfarm/solverfarm/flow"
	"github.com/solverfarm/solverfarm/flow/internal/memory"
)

// CAS is the capacity scaling algorithm (Edmonds and Karp 1972, as in Ahuja, Magnanti and
// Orlin 1993, section 10.2): successive shortest paths in phases that see only the excesses, deficits
// and rooms of at least Δ. Departures: a path carries as much as it can rather than Δ, and Δ is divided
// by four rather than two.
func CAS() Algorithm {
	return Algorithm{
		Name: "cas", Summary: "capacity scaling",
		Counters: []string{"augmentations", "node_scans", "saturations", "phases"},
		files:    []string{"onlinks.go", "cas.go", "ssp.go", "heap.go"},
		method:   func() method { return onLinks{new(capacityScaling)} },
	}
}

type capacityScaling struct {
	paths    shortestPaths
	negative []int32
	phases   int64
}

func (c *capacityScaling) footprint() flow.Footprint { return flow.Footprint{PerNode: 24, PerArc: 36} }

func (c *capacityScaling) reserve(g *residual) error {
	c.negative, c.phases = memory.Zeroed(c.negative, len(g.net.Arcs)), 0
	return c.paths.reserve(g)
}

func (c *capacityScaling) counters() []int64 {
	return append(c.paths.counters(), c.phases)
}

func (c *capacityScaling) run(g *residual) error {
	delta := firstDelta(g)
	err := eachWithRoom(g, 1, delta, g.close)
	if err != nil {
		return err
	}
	err = c.paths.start(g, delta)
	if err != nil {
		return err
	}
	for {
		c.phases++
		err := c.paths.phase(g, delta)
		if err != nil || delta == 1 {
			return err
		}
		previous := delta
		delta = max(delta/4, 1)
		err = c.admit(g, delta, previous)
		if err != nil {
			return err
		}
	}
}

// admit opens the links that the smaller Δ lets in, and fills those of negative reduced cost.
func (c *capacityScaling) admit(g *residual, delta, previous int64) error {
	negative := c.negative[:0]
	err := eachWithRoom(g, delta, previous, func(h int32) {
		g.open(h)
		half := &g.halves[h]
		if l := &g.links[half.at]; l.cost+g.potential[half.tail] < g.potential[l.head] {
			negative = append(negative, h)
		}
	})
	if err != nil {
		return err
	}
	// Only now, because filling a half changes the room of its reverse.
	for _, h := range negative {
		g.saturate(h, delta)
		c.paths.saturations++
		if g.poller.Spend(8) {
			return flow.ErrStopped
		}
	}
	return nil
}

// eachWithRoom visits the linked halves whose room is at least least and less than below.
func eachWithRoom(g *residual, least, below int64, visit func(half int32)) error {
	halves := g.halves
	for first := 0; first < len(halves) && least < below; first += maskSize {
		var mask uint64
		for h := min(first+maskSize, len(halves)) - 1; h >= first; h-- {
			room := memory.At(halves, h).room
			mask = mask<<1 | uint64((room-below)&^(room-least))>>63
		}
		for ; mask != 0; mask &= mask - 1 {
			if h := first + bits.TrailingZeros64(mask); halves[h].tail != halves[h^1].tail {
				visit(int32(h))
			}
		}
		if g.poller.Spend(maskSize) {
			return flow.ErrStopped
		}
	}
	return nil
}

// firstDelta is the largest power of two that some excess, some deficit and some room all reach.
func firstDelta(g *residual) int64 {
	var excess, deficit, room int64
	for _, e := range g.excess {
		excess, deficit = max(excess, e), max(deficit, -e)
	}
	for h := 0; h < len(g.halves); h += 2 {
		room = max(room, g.halves[h].room)
	}
	amount := min(excess, deficit, room)
	if g.extent.Gain {
		// Filling the negative arcs will make excesses as large as their rooms.
		amount = room
	}
	return 1 << bits.Len64(uint64(amount/2))
}
