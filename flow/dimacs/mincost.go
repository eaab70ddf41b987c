package dimacs

import (
	"bytes"

	"github.com/solverfarm/solverfarm/flow"
)

// noLimit is how a file says that an arc has no upper bound.
const noLimit = -1

// ReadMinCost reads the minimum-cost flow instance at a path that [Open] accepts.
func ReadMinCost(path string) (*flow.CostNetwork, error) {
	r, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return r.MinCost()
}

// MinCost reads a "p min" or "p asn" instance, keeping every arc in order. The result is valid,
// though its supplies need not balance. A capacity of -1 or inf is [flow.Unlimited].
// The network's Notation says whether fractions were scaled.
func (r *Reader) MinCost() (*flow.CostNetwork, error) {
	header, err := r.Header()
	if err != nil {
		return nil, err
	}
	if header.Problem != "min" && header.Problem != "asn" {
		return nil, r.Errorf("the problem is %.32q: want \"min\" or \"asn\"", header.Problem)
	}
	net := &flow.CostNetwork{Notation: flow.Notation{Assignment: header.Problem == "asn"}}
	g := &minCostGrammar{Reader: r, net: net, numbering: newNumbering(r)}
	g.amounts = unit{scanner: &r.scanner, earlier: g.storedAmounts, limit: flow.Unlimited - 1}
	g.costs = unit{scanner: &r.scanner, earlier: g.storedCosts, limit: flow.MaxPathCost / int64(header.Nodes+1)}
	r.readLines(g, g.width())
	g.finish()
	if r.err != nil {
		return nil, r.err
	}
	return net, nil
}

type minCostGrammar struct {
	*Reader
	net            *flow.CostNetwork
	numbering      numbering
	amounts, costs unit
	// nodeLines are kept until the arcs have been read, which vouch for the header's number of nodes.
	nodeLines []nodeLine
}

type nodeLine struct {
	line   int
	node   int32
	supply int64
}

func (g *minCostGrammar) takeRows(rows []int64) {
	for ; g.net.Notation.Assignment && len(rows) >= 3 && g.err == nil; rows = rows[3:] {
		g.line++
		g.addArc(rows[0], rows[1], whole(0), whole(1), whole(rows[2]))
	}
	for rows = g.takeUsualRows(rows); len(rows) > 0 && g.err == nil; rows = g.takeUsualRows(rows[5:]) {
		g.line++
		g.addArc(rows[0], rows[1], whole(rows[2]), whole(rows[3]), whole(rows[4]))
	}
}

// takeUsualRows is a shortcut for rows that addArc would only store. It returns those from the first other one on.
func (g *minCostGrammar) takeUsualRows(rows []int64) []int64 {
	net, known, mostCost := g.net, g.numbering.known, g.costs.limit
	if g.amounts.decimals != 0 || g.costs.decimals != 0 || g.err != nil {
		return rows
	}
	free := net.Arcs[len(net.Arcs):min(cap(net.Arcs), len(net.Arcs)+len(rows)/5)]
	taken := 0
	for ; taken < len(free); taken++ {
		row := (*[5]int64)(rows[5*taken:])
		if !known.has(row[0]) || !known.has(row[1]) || row[3] < max(row[2], 0) || max(row[4], -row[4]) > mostCost {
			break
		}
		arc := &free[taken]
		arc.Tail, arc.Head, arc.Lower, arc.Capacity, arc.Cost = int32(row[0]-1), int32(row[1]-1), row[2], row[3], row[4]
	}
	net.Arcs = net.Arcs[:len(net.Arcs)+taken]
	g.line += taken
	return rows[5*taken:]
}

// width is the number of fields in an arc line.
func (g *minCostGrammar) width() int {
	if g.net.Notation.Assignment {
		return 3
	}
	return mostWidth
}

func (g *minCostGrammar) takeLine(kind byte) {
	switch assignment := g.net.Notation.Assignment; {
	case kind == 'a' && assignment:
		if g.hasFields("an arc", "tail", "head", "cost") {
			g.addArc(g.integer(0, "tail"), g.integer(1, "head"), whole(0), whole(1), g.number(2, "cost"))
		}
	case kind == 'a':
		if g.hasFields("an arc", "tail", "head", "lower bound", "capacity", "cost") {
			g.addArc(g.integer(0, "tail"), g.integer(1, "head"), g.number(2, "lower bound"), g.capacity(3), g.number(4, "cost"))
		}
	case kind == 'n' && assignment:
		if g.hasFields("a node line", "node") {
			g.addSupply(g.integer(0, "node"), whole(1))
		}
	case kind == 'n':
		if g.hasFields("a node line", "node", "supply") {
			g.addSupply(g.integer(0, "node"), g.number(1, "supply"))
		}
	default:
		g.failf("a minimum-cost flow instance has no %q lines", kind)
	}
}

func (g *minCostGrammar) capacity(field int) decimal {
	if bytes.EqualFold(g.fields[field], []byte("inf")) {
		return whole(flow.Unlimited)
	}
	return g.number(field, "capacity")
}

func (g *minCostGrammar) addArc(tail, head int64, lower, capacity, cost decimal) {
	net := g.net
	arc := flow.CostArc{Tail: g.numbering.node(tail, "tail"), Head: g.numbering.node(head, "head"), Capacity: flow.Unlimited}
	if lower.decimals != 0 {
		g.amounts.admit(lower, "lower bound") // now, since the capacity would not be among the earlier values
	}
	if capacity != whole(noLimit) && capacity != whole(flow.Unlimited) {
		arc.Capacity = g.amounts.scale(capacity, "capacity")
	}
	arc.Lower, arc.Cost = g.amounts.scale(lower, "lower bound"), g.costs.scale(cost, "cost")
	switch {
	case arc.Lower < 0 && capacity == whole(noLimit):
		g.failf("capacity -1 after the lower bound %s may mean -1 or no limit: reverse the arc, or write inf for no limit", lower)
	case arc.Capacity < arc.Lower:
		g.failf("capacity %s is below the lower bound %s (only -1 means no limit)", capacity, lower)
	case len(net.Arcs) == g.header.Arcs:
		g.failTooManyArcs()
	case len(net.Arcs) == cap(net.Arcs):
		net.Arcs = moreRoom(g.Reader, net.Arcs, flow.CostNetworkFootprint)
	}
	if g.err == nil {
		net.Arcs = append(net.Arcs, arc)
	}
}

func (g *minCostGrammar) addSupply(node int64, supply decimal) {
	entry := nodeLine{line: g.line, node: g.numbering.node(node, "node"), supply: g.amounts.scale(supply, "supply")}
	g.nodeLines = append(g.nodeLines, entry)
	if len(g.nodeLines) > g.header.Nodes {
		g.failf("more node lines than the %d nodes that the header declares", g.header.Nodes)
	}
}

func (g *minCostGrammar) storedAmounts(yield func(*int64) bool) {
	for i := range g.nodeLines {
		if !yield(&g.nodeLines[i].supply) {
			return
		}
	}
	for i := range g.net.Arcs {
		arc := &g.net.Arcs[i]
		if !yield(&arc.Lower) || arc.Capacity != flow.Unlimited && !yield(&arc.Capacity) {
			return
		}
	}
}

func (g *minCostGrammar) storedCosts(yield func(*int64) bool) {
	for i := range g.net.Arcs {
		if !yield(&g.net.Arcs[i].Cost) {
			return
		}
	}
}

func (g *minCostGrammar) finish() {
	net := g.net
	g.checkArcCount(len(net.Arcs))
	if g.err != nil {
		return
	}
	net.Notation.FlowDecimals, net.Notation.CostDecimals = g.amounts.decimals, g.costs.decimals
	if g.numbering.fromZero() {
		net.Notation.FromZero = true
		for i := range net.Arcs {
			net.Arcs[i].Tail++
			net.Arcs[i].Head++
		}
		for i := range g.nodeLines {
			g.nodeLines[i].node++
		}
	}
	g.setSupplies()
	g.line = 0
	if net.Notation.Assignment {
		g.completeAssignment()
	}
	_, err := net.Validate()
	if err != nil {
		g.failf("%w%s", err, roundingAdvice(g.amounts.decimals+g.costs.decimals))
	}
}

func (g *minCostGrammar) setSupplies() {
	g.net.Supply = make([]int64, g.header.Nodes)
	listed := make([]bool, g.header.Nodes)
	for _, entry := range g.nodeLines {
		if listed[entry.node] {
			g.line = entry.line
			g.failf("a second line for node %d", g.net.Notation.Node(entry.node))
		}
		listed[entry.node], g.net.Supply[entry.node] = true, entry.supply
	}
}

// completeAssignment gives the nodes that have no line a demand of one.
func (g *minCostGrammar) completeAssignment() {
	net := g.net
	for node, supply := range net.Supply {
		if supply == 0 {
			net.Supply[node] = -1
		}
	}
	for _, arc := range net.Arcs {
		if net.Supply[arc.Tail] < 0 || net.Supply[arc.Head] > 0 {
			g.failf("the arc from %d to %d must lead from a node with an n line to one without", net.Notation.Node(arc.Tail), net.Notation.Node(arc.Head))
			return
		}
	}
}
