package mincost

import "math/bits"

// CAS is the capacity scaling algorithm (Edmonds and Karp 1972, as in Ahuja, Magnanti and
// Orlin 1993, section 10.2): successive shortest paths in phases that see only the excesses, deficits
// and rooms of at least Δ. Departures: a path carries as much as it can rather than Δ, and Δ is divided
// by four rather than two.
func CAS() Algorithm {
	return Algorithm{
		Name: "cas", Summary: "capacity scaling",
		Counters: []string{"augmentations", "node_scans", "saturations", "phases"},
		files:    []string{"cas.go", "ssp.go", "heap.go"},
		method:   func() method { return new(capacityScaling) },
	}
}

type capacityScaling struct {
	paths  shortestPaths
	phases int64
}

func (c *capacityScaling) reserve(g *residual) error {
	c.phases = 0
	return c.paths.reserve(g)
}

func (c *capacityScaling) counters() []int64 {
	return append(c.paths.counters(), c.phases)
}

func (c *capacityScaling) run(g *residual) error {
	fill(c.paths.label, infinity)
	for delta := firstDelta(g); ; delta = max(delta/4, 1) {
		c.phases++
		if delta > 1 || c.phases > 1 {
			if err := g.regroup(func(h int32) bool { return g.halves[h].room >= delta }); err != nil {
				return err
			}
		}
		if err := c.paths.phase(g, delta, c.phases > 1 || g.negativeCosts); err != nil || delta == 1 {
			return err
		}
	}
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
	if g.negativeCosts {
		// Filling the negative arcs will make excesses as large as their rooms.
		amount = room
	}
	return 1 << bits.Len64(uint64(amount/2))
}
