package dimacs

import (
	"fmt"
	"io"
	"strconv"

	"github.com/solverfarm/solverfarm/flow"
)

// WriteFlow writes a DIMACS solution: "s OBJECTIVE", then "f TAIL HEAD FLOW" for each of the arcs.
func WriteFlow(w io.Writer, objective int64, arcs int, arc func(i int) (tail, head int32, amount int64)) error {
	return WriteFlowIn(w, flow.Notation{}, strconv.FormatInt(objective, 10), arcs, arc)
}

// WriteFlowIn is [WriteFlow] in the units and the node numbers of the instance's file.
func WriteFlowIn(w io.Writer, notation flow.Notation, objective string, arcs int, arc func(i int) (tail, head int32, amount int64)) error {
	comment := ""
	if notation.Shift != 0 {
		comment = fmt.Sprintf("terminal capacities were raised by %s in all, so that none is negative", notation.Amount(notation.Shift))
	}
	out := newLineWriter(w, comment)
	fmt.Fprintln(out, "s", objective)
	for i := range arcs {
		tail, head, amount := arc(i)
		out.line("f", whole(notation.Node(tail)), whole(notation.Node(head)), decimal{amount, notation.FlowDecimals})
	}
	return out.Flush()
}

// WriteCut writes a cut as "s CAPACITY", then "n NODE" for each node on the source's side, in the network's Notation.
func WriteCut(w io.Writer, net *flow.Network, capacity int64, onSourceSide func(node int32) bool) error {
	out := newLineWriter(w, "")
	fmt.Fprintln(out, "s", net.Notation.CutCapacity(capacity))
	for node := range int32(net.Nodes) {
		if onSourceSide(node) {
			out.line("n", whole(net.Notation.Node(node)))
		}
	}
	return out.Flush()
}
