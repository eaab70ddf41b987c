package dimacs

import (
	"bytes"
	"math"

	"github.com/solverfarm/solverfarm/flow"
)

// undeclared is no node, not even one that is stored as -1.
const undeclared = -2

// ReadMaxFlow reads the maximum-flow instance at a path that [Open] accepts.
func ReadMaxFlow(path string) (*flow.Network, error) {
	r, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return r.MaxFlow()
}

// MaxFlow reads a "p max" or .bbk instance, keeping every arc in order. The result is valid.
// Its Notation says whether fractions were scaled.
func (r *Reader) MaxFlow() (*flow.Network, error) {
	header, err := r.Header()
	if err != nil {
		return nil, err
	}
	net := &flow.Network{Nodes: header.Nodes, Source: undeclared, Sink: undeclared}
	switch {
	case header.Problem != "max":
		r.failf("the problem is %.32q: want \"max\"", header.Problem)
	case r.bbk != nil:
		r.readBBK(net)
	default:
		g := &maxFlowGrammar{Reader: r, net: net, numbering: newNumbering(r)}
		g.amounts = unit{scanner: &r.scanner, earlier: g.capacities, limit: math.MaxInt64}
		r.readLines(g, 3)
		g.finish()
	}
	if r.err != nil {
		return nil, r.err
	}
	return net, nil
}

type maxFlowGrammar struct {
	*Reader
	net       *flow.Network
	numbering numbering
	amounts   unit
	totals    flow.TerminalTotals
	// zeros counts the arcs of capacity 0. The .bbk authors' converter leaves them out of the header's count.
	zeros int
}

func (g *maxFlowGrammar) takeRows(rows []int64) {
	for rows = g.takeUsualRows(rows); len(rows) > 0 && g.err == nil; rows = g.takeUsualRows(rows[3:]) {
		g.line++
		g.addArc(rows[0], rows[1], whole(rows[2]))
	}
}

// takeUsualRows is a shortcut for rows that addArc would only store. It returns those from the first other one on.
func (g *maxFlowGrammar) takeUsualRows(rows []int64) []int64 {
	net, known, totals := g.net, g.numbering.known, g.totals
	if g.amounts.decimals != 0 || g.err != nil {
		return rows
	}
	free := net.Arcs[len(net.Arcs):cap(net.Arcs)]
	free = free[:min(len(free), len(rows)/3, g.header.Arcs-(len(net.Arcs)-g.zeros))]
	taken, zeros := 0, 0
	for ; taken < len(free); taken++ {
		row := (*[3]int64)(rows[3*taken:])
		arc := flow.Arc{Tail: int32(row[0] - 1), Head: int32(row[1] - 1), Capacity: row[2]}
		next := totals
		if !known.has(row[0]) || !known.has(row[1]) || arc.Capacity < 0 || !next.Add(net, arc) {
			break
		}
		free[taken], totals = arc, next
		zeros += int(uint64(arc.Capacity-1) >> 63)
	}
	net.Arcs, g.totals = net.Arcs[:len(net.Arcs)+taken], totals
	g.line += taken
	g.zeros += zeros
	return rows[3*taken:]
}

func (g *maxFlowGrammar) takeLine(kind byte) {
	switch kind {
	case 'a':
		g.takeArc()
	case 'n':
		g.takeTerminal()
	default:
		g.failf("a maximum-flow instance has no %q lines", kind)
	}
	g.recountAfterScaling()
}

func (g *maxFlowGrammar) takeArc() {
	// That converter also writes a pair of empty arcs as one line with two zeros.
	if len(g.fields) == 4 && string(g.fields[2]) == "0" && string(g.fields[3]) == "0" {
		g.fields = g.fields[:3]
	}
	if g.hasFields("an arc", "tail", "head", "capacity") {
		g.addArc(g.integer(0, "tail"), g.integer(1, "head"), g.number(2, "capacity"))
	}
}

func (g *maxFlowGrammar) addArc(tail, head int64, capacity decimal) {
	net := g.net
	arc := flow.Arc{Tail: g.numbering.node(tail, "tail"), Head: g.numbering.node(head, "head"), Capacity: g.amounts.scale(capacity, "capacity")}
	switch {
	case arc.Capacity < 0:
		g.failf("capacity %s is negative", capacity)
	case arc.Capacity == 0:
		g.zeros++
	case len(net.Arcs)-g.zeros == g.header.Arcs:
		g.failTooManyArcs()
	case !g.totals.Add(net, arc):
		g.failOverflow(net)
	}
	if len(net.Arcs) == cap(net.Arcs) {
		net.Arcs = moreRoom(g.Reader, net.Arcs, flow.NetworkFootprint)
	}
	if g.err == nil {
		net.Arcs = append(net.Arcs, arc)
	}
}

func (g *maxFlowGrammar) takeTerminal() {
	if !g.hasFields("a node line", "node", "s or t") {
		return
	}
	number := g.integer(0, "node")
	terminal, name := &g.net.Source, "source"
	switch string(bytes.ToLower(g.fields[1])) {
	case "s":
	case "t":
		terminal, name = &g.net.Sink, "sink"
	default:
		g.failf("node %d is marked %s: want s or t", number, quote(g.fields[1]))
	}
	if *terminal != undeclared {
		g.failf("a second %s", name)
	}
	*terminal = g.numbering.node(number, "node")
	if g.net.Source == g.net.Sink {
		g.failf("node %d is both source and sink", number)
	}
	g.totals = g.recount(g.net)
}

func (g *maxFlowGrammar) recountAfterScaling() {
	if g.net.Notation.FlowDecimals != g.amounts.decimals {
		g.net.Notation.FlowDecimals = g.amounts.decimals
		g.totals = g.recount(g.net)
	}
}

func (g *maxFlowGrammar) capacities(yield func(*int64) bool) {
	for i := range g.net.Arcs {
		if !yield(&g.net.Arcs[i].Capacity) {
			return
		}
	}
}

func (g *maxFlowGrammar) finish() {
	net := g.net
	if len(net.Arcs)-g.zeros != g.header.Arcs {
		g.checkArcCount(len(net.Arcs))
	}
	if net.Source == undeclared {
		g.failf("no source: want a line \"n NODE s\"")
	}
	if net.Sink == undeclared {
		g.failf("no sink: want a line \"n NODE t\"")
	}
	if g.numbering.fromZero() {
		net.Notation.FromZero = true
		net.Source++
		net.Sink++
		for i := range net.Arcs {
			net.Arcs[i].Tail++
			net.Arcs[i].Head++
		}
	}
}

// recount adds up the terminal arcs, after a terminal or the unit has changed.
func (r *Reader) recount(net *flow.Network) (totals flow.TerminalTotals) {
	for _, arc := range net.Arcs {
		if !totals.Add(net, arc) {
			r.failOverflow(net)
			break
		}
	}
	return totals
}

func (r *Reader) failOverflow(net *flow.Network) {
	r.failf("%w%s", flow.ErrOverflow, roundingAdvice(net.Notation.FlowDecimals))
}
