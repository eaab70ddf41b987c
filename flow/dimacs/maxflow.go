package dimacs

import (
	"bytes"
	"io"

	"github.com/solverfarm/solverfarm/flow"
)

const undeclared = -1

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
		r.readMaxFlowLines(net)
	}
	if r.err != nil {
		return nil, r.err
	}
	return net, nil
}

func (r *Reader) readMaxFlowLines(net *flow.Network) {
	var totals flow.TerminalTotals
	for kind := r.next(); kind != 0; kind = r.next() {
		switch kind {
		case 'a':
			if len(net.Arcs) == cap(net.Arcs) {
				net.Arcs = moreRoom(r, net.Arcs)
			}
			arc := flow.Arc{Tail: r.node("tail"), Head: r.node("head"), Capacity: r.amount("capacity")}
			r.endLine()
			if !totals.Add(net, arc) {
				r.failf("%w", flow.ErrOverflow)
			}
			net.Arcs = append(net.Arcs, arc)
		case 'n':
			r.readTerminal(net)
			totals = r.recount(net)
		case 'p':
			r.failf("a second problem line")
		default:
			r.failf("a maximum-flow instance has no %q lines", kind)
		}
	}
	r.checkArcCount(len(net.Arcs))
	if net.Source == undeclared {
		r.failf("no source: want a line \"n NODE s\"")
	}
	if net.Sink == undeclared {
		r.failf("no sink: want a line \"n NODE t\"")
	}
}

func (r *Reader) readTerminal(net *flow.Network) {
	node := r.node("node")
	terminal, name := &net.Source, "source"
	switch role := r.word(); string(bytes.ToLower(role)) {
	case "s":
	case "t":
		terminal, name = &net.Sink, "sink"
	default:
		r.failf("node %d is marked %s: want s or t", node+1, quote(role))
	}
	r.endLine()
	if *terminal != undeclared {
		r.failf("a second %s", name)
	}
	*terminal = node
	if net.Source == net.Sink {
		r.failf("node %d is both source and sink", node+1)
	}
}

// recount adds up the arcs that came before their terminal was declared.
func (r *Reader) recount(net *flow.Network) (totals flow.TerminalTotals) {
	for _, arc := range net.Arcs {
		if !totals.Add(net, arc) {
			r.failf("%w", flow.ErrOverflow)
			break
		}
	}
	return totals
}

// WriteMaxFlow writes net as a "p max" instance, below a comment that may be empty.
func WriteMaxFlow(w io.Writer, net *flow.Network, comment string) error {
	out := newLineWriter(w, comment)
	out.line("p max", int64(net.Nodes), int64(len(net.Arcs)))
	out.printf("n %d s\nn %d t\n", net.Source+1, net.Sink+1)
	for _, arc := range net.Arcs {
		out.line("a", int64(arc.Tail)+1, int64(arc.Head)+1, arc.Capacity)
	}
	return out.Flush()
}
