package mincost

import "slices"

type choice int

const (
	bySimplex choice = iota
	byScaling
	byPaths
)

// look is what the choice depends on.
type look struct {
	// terminals counts the nodes with a supply or a demand, and largest is the largest of those.
	terminals int
	largest   int64
	// room and cost are medians, the latter without its sign.
	room, cost int64
	// gainful and far are the shares of the arcs that have a negative cost, and that join distant numbers.
	gainful, far float64
}

func lookAt(p *problem) look {
	var l look
	for _, supply := range p.net.Supply {
		size := max(supply, -supply)
		l.terminals += int(min(size, 1))
		l.largest = max(l.largest, size)
	}
	var rooms, costs [128]int64
	for k := range rooms {
		const golden = 0x9e3779b9 // spreads the sample without following a period in the arcs
		arc := &p.net.Arcs[uint64(uint32(k)*golden)*uint64(len(p.net.Arcs))>>32]
		rooms[k], costs[k] = p.room(arc), max(arc.Cost, -arc.Cost)
		if arc.Cost < 0 {
			l.gainful += 1.0 / float64(len(rooms))
		}
		if int(max(arc.Tail-arc.Head, arc.Head-arc.Tail)) > p.nodes/8 {
			l.far += 1.0 / float64(len(rooms))
		}
	}
	slices.Sort(rooms[:])
	slices.Sort(costs[:])
	l.room, l.cost = rooms[len(rooms)/2], costs[len(costs)/2]
	return l
}

// choose keeps to network simplex, except on kinds of network where nearly all of its pivots
// only keep shortest paths up to date for nodes that carry no flow, or each moves a good part of the tree.
func choose(p *problem) choice {
	const small, medium, large = 1 << 9, 1 << 12, 1 << 15
	if p.nodes < small || len(p.net.Arcs) < p.nodes {
		return bySimplex
	}
	l := lookAt(p)
	everywhere, degree := l.terminals > p.nodes*3/4, len(p.net.Arcs)/p.nodes
	// A light terminal needs about one path.
	light, roadlike := l.largest <= l.room, degree < 5
	gainsPerNode := l.gainful * float64(degree)
	// A few very dear arcs would add phases of scaling.
	mayScale := !dense(p) && p.extent.Cost <= min(64*max(l.cost, 1), mostScalableCost(p, 2*int64(p.nodes)))
	tangled := mayScale && l.far > 0.3
	switch {
	case everywhere && roadlike && degree >= 3 && mayScale && p.nodes >= large && p.extent.Cost <= 16: // earth mover's distance on a large grid
		return byScaling
	case everywhere: // transport, assignment
		return bySimplex
	case tangled && l.terminals <= 32 && (gainsPerNode > 2 || gainsPerNode > 0.5 && l.room > 1): // many cycles that pay
		return byScaling
	case p.extent.Gain && l.gainful < 0.3 && l.room == 1: // tracking
		return byPaths
	case roadlike && light && p.nodes >= large && l.terminals >= 8 && l.terminals <= 256: // deliveries
		return byPaths
	case roadlike && light && p.nodes >= medium && terminalsComeInPairs(p, l.terminals): // phase unwrapping
		return byPaths
	case tangled && !roadlike && p.nodes >= medium && (l.terminals <= 32 || light && p.nodes >= large): // short routes, few of them
		return byScaling
	}
	return bySimplex
}

// terminalsComeInPairs reports whether about half of the supplies are next to a demand, far more than chance would have it.
func terminalsComeInPairs(p *problem, terminals int) bool {
	if terminals <= 256 || terminals > p.nodes/8 {
		return false
	}
	supply, pairs := p.net.Supply, 0
	for i := range p.net.Arcs {
		arc := &p.net.Arcs[i]
		pairs += int(uint64(-supply[arc.Tail]&supply[arc.Head]) >> 63)
	}
	return pairs > terminals/4
}
