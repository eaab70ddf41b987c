package dimacs

import (
	"io"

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
// though its supplies need not balance. A capacity of -1 is [flow.Unlimited].
func (r *Reader) MinCost() (*flow.CostNetwork, error) {
	header, err := r.Header()
	if err != nil {
		return nil, err
	}
	net := new(flow.CostNetwork)
	if header.Problem == "min" || header.Problem == "asn" {
		r.readMinCostLines(net, header.Problem == "asn")
	} else {
		r.failf("the problem is %.32q: want \"min\" or \"asn\"", header.Problem)
	}
	if r.err != nil {
		return nil, r.err
	}
	if _, err := net.Validate(); err != nil {
		return nil, &Error{File: r.name, Cause: err}
	}
	return net, nil
}

// nodeLine is kept until the arcs have been read, which vouch for the header's number of nodes.
type nodeLine struct {
	line   int
	node   int32
	supply int64
}

func (r *Reader) readMinCostLines(net *flow.CostNetwork, assignment bool) {
	var nodeLines []nodeLine
	mostCost := flow.MaxPathCost / int64(r.header.Nodes+1)
	for kind := r.next(); kind != 0; kind = r.next() {
		switch kind {
		case 'a':
			if len(net.Arcs) == cap(net.Arcs) {
				net.Arcs = moreRoom(r, net.Arcs)
			}
			arc := flow.CostArc{Tail: r.node("tail"), Head: r.node("head"), Capacity: 1}
			if !assignment {
				arc.Lower, arc.Capacity = r.bounds()
			}
			if arc.Cost = r.integer("cost"); arc.Cost > mostCost || arc.Cost < -mostCost {
				r.failf("cost %d could overflow 64 bits: with %d nodes the limit is %d", arc.Cost, r.header.Nodes, mostCost)
			}
			net.Arcs = append(net.Arcs, arc)
		case 'n':
			entry := nodeLine{line: r.line, node: r.node("node"), supply: 1}
			if !assignment {
				entry.supply = r.within("supply", -flow.MaxTotal, flow.MaxTotal)
			}
			if nodeLines = append(nodeLines, entry); len(nodeLines) > r.header.Nodes {
				r.failf("more node lines than the %d nodes that the header declares", r.header.Nodes)
			}
		case 'p':
			r.failf("a second problem line")
		default:
			r.failf("a minimum-cost flow instance has no %q lines", kind)
		}
		r.endLine()
	}
	if r.checkArcCount(len(net.Arcs)); r.err == nil {
		r.setSupplies(net, nodeLines, assignment)
	}
}

func (r *Reader) bounds() (lower, capacity int64) {
	lower, capacity = r.within("lower bound", -flow.MaxTotal, flow.MaxTotal), r.integer("capacity")
	switch {
	case capacity == noLimit && lower < 0:
		r.failf("capacity -1 after the lower bound %d may mean -1 or no limit: reverse the arc, or write %d for no limit", lower, int64(flow.Unlimited))
	case capacity == noLimit:
		capacity = flow.Unlimited
	case capacity < lower:
		r.failf("capacity %d is below the lower bound %d (only -1 means no limit)", capacity, lower)
	}
	return lower, capacity
}

// setSupplies gives an assignment's unlisted nodes a demand of one.
func (r *Reader) setSupplies(net *flow.CostNetwork, nodeLines []nodeLine, assignment bool) {
	net.Supply = make([]int64, r.header.Nodes)
	listed := make([]bool, r.header.Nodes)
	for _, entry := range nodeLines {
		if listed[entry.node] {
			r.line = entry.line
			r.failf("a second line for node %d", entry.node+1)
		}
		listed[entry.node], net.Supply[entry.node] = true, entry.supply
	}
	if !assignment {
		return
	}
	for node := range listed {
		if !listed[node] {
			net.Supply[node] = -1
		}
	}
	r.line = 0
	for _, arc := range net.Arcs {
		if !listed[arc.Tail] || listed[arc.Head] {
			r.failf("the arc from %d to %d must lead from a node with an n line to one without", arc.Tail+1, arc.Head+1)
			return
		}
	}
}

// WriteMinCost writes net as a "p min" instance, below a comment that may be empty. An arc whose
// capacity really is -1 is written in reverse, with its bounds and cost negated.
func WriteMinCost(w io.Writer, net *flow.CostNetwork, comment string) error {
	out := newLineWriter(w, comment)
	out.line("p min", int64(len(net.Supply)), int64(len(net.Arcs)))
	for node, supply := range net.Supply {
		if supply != 0 {
			out.line("n", int64(node)+1, supply)
		}
	}
	for _, arc := range net.Arcs {
		if arc.Capacity == noLimit {
			arc = flow.CostArc{Tail: arc.Head, Head: arc.Tail, Lower: -arc.Capacity, Capacity: -arc.Lower, Cost: -arc.Cost}
		} else if arc.Capacity == flow.Unlimited && arc.Lower >= 0 {
			arc.Capacity = noLimit
		}
		out.line("a", int64(arc.Tail)+1, int64(arc.Head)+1, arc.Lower, arc.Capacity, arc.Cost)
	}
	return out.Flush()
}
