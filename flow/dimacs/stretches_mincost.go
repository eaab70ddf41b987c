package dimacs

import "github.com/solverfarm/solverfarm/flow"

func (g *minCostGrammar) shortcut() bool {
	arcs := g.net.Arcs
	if !g.countShortcut(len(arcs)) || g.amounts.decimals != 0 || g.costs.decimals != 0 || g.numbering.fromZero() {
		return false
	}
	takeStretches(g.Reader, arcs[len(arcs):min(cap(arcs), g.header.Arcs)], g.parseStretch, g.takeStretch)
	return true
}

func (g *minCostGrammar) parseStretch(text []byte, first int, arcs []flow.CostArc) stretch {
	width, assignment, nodes := g.width(), g.net.Notation.Assignment, uint64(g.header.Nodes)
	var highest, dearest uint64
	plain := eachRow(text[first:], width, func(rows []int64) bool {
		for ; len(rows) > 0; rows, arcs = rows[width:], arcs[1:] {
			tail, head, lower, capacity, cost := rows[0]-1, rows[1]-1, int64(0), int64(1), rows[width-1]
			if !assignment {
				lower, capacity = rows[2], rows[3]
			}
			if capacity == noLimit && lower >= 0 {
				capacity = flow.Unlimited
			}
			if capacity < max(lower, 0) {
				return false
			}
			highest, dearest = max(highest, uint64(tail), uint64(head)), max(dearest, uint64(max(cost, -cost)))
			arc := &arcs[0]
			arc.Tail, arc.Head, arc.Lower, arc.Capacity, arc.Cost = int32(tail), int32(head), lower, capacity, cost
		}
		return true
	})
	return stretch{usual: plain && highest < nodes && dearest <= uint64(g.costs.limit), highest: uint32(highest)}
}

func (g *minCostGrammar) takeStretch(s stretch) bool {
	before := len(g.net.Arcs)
	g.net.Arcs = g.net.Arcs[:before+s.arcs]
	added := g.net.Arcs[before:]
	g.numbering.countStretch(s, func(arc int, node int32) bool { return added[arc].Tail == node || added[arc].Head == node })
	return true
}
