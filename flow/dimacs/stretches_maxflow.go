package dimacs

import "github.com/solverfarm/solverfarm/flow"

func (g *maxFlowGrammar) shortcut() bool {
	arcs := g.net.Arcs
	if !g.countShortcut(len(arcs)) || g.amounts.decimals != 0 || g.numbering.fromZero() {
		return false
	}
	takeStretches(g.Reader, arcs[len(arcs):min(cap(arcs), g.header.Arcs+g.zeros)], g.parseStretch, g.takeStretch)
	return true
}

func (g *maxFlowGrammar) parseStretch(text []byte, first int, arcs []flow.Arc) stretch {
	if !plainArcs(text, first, arcs) {
		return stretch{}
	}
	var totals flow.TerminalTotals
	var highest uint32
	net, zeros := g.net, 0
	for _, arc := range arcs {
		highest = max(highest, uint32(arc.Tail), uint32(arc.Head))
		zeros += int(uint64(arc.Capacity-1) >> 63)
		if !totals.Add(net, arc) {
			return stretch{}
		}
	}
	return stretch{usual: highest < uint32(net.Nodes), zeros: zeros, totals: totals, highest: highest}
}

func (g *maxFlowGrammar) takeStretch(s stretch) bool {
	totals := g.totals
	if !totals.Merge(s.totals) {
		return false
	}
	g.totals = totals
	g.zeros += s.zeros
	before := len(g.net.Arcs)
	g.net.Arcs = g.net.Arcs[:before+s.arcs]
	added := g.net.Arcs[before:]
	g.numbering.countStretch(s, func(arc int, node int32) bool { return added[arc].Tail == node || added[arc].Head == node })
	return true
}

// plainArcs fills arcs as a stretchParser does. It reports whether all lines are plain and have no negative capacity.
// A node 0 becomes -1.
func plainArcs(text []byte, first int, arcs []flow.Arc) bool {
	count, used := shortArcs(text[first:], arcs)
	arcs = arcs[count:]
	return eachRow(text[first+used:], 3, func(rows []int64) bool {
		for ; len(rows) > 0; rows, arcs = rows[3:], arcs[1:] {
			if uint64(rows[0]|rows[1]) > flow.MaxNodes || rows[2] < 0 {
				return false
			}
			arcs[0] = flow.Arc{Tail: int32(rows[0] - 1), Head: int32(rows[1] - 1), Capacity: rows[2]}
		}
		return true
	})
}
