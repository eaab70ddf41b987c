package dimacs

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/solverfarm/solverfarm/flow"
)

// lineWriter writes DIMACS lines. Flush reports the first error.
type lineWriter struct{ *bufio.Writer }

func newLineWriter(w io.Writer, comment string) lineWriter {
	out := lineWriter{bufio.NewWriter(w)}
	for line := range strings.FieldsFuncSeq(comment, func(c rune) bool { return c == '\n' || c == '\r' }) {
		fmt.Fprintf(out, "c %s\n", line)
	}
	return out
}

func (w lineWriter) line(kind string, fields ...decimal) {
	text := append(w.AvailableBuffer(), kind...)
	for _, field := range fields {
		text = append(text, ' ')
		if field.decimals == 0 { // A generated instance's bytes are then decided in this file alone.
			text = strconv.AppendInt(text, field.digits, 10)
		} else {
			text = flow.AppendDecimal(text, field.digits, field.decimals)
		}
	}
	_, _ = w.Write(append(text, '\n'))
}

// fromOne is a node's number in an instance that we write, which any DIMACS program must be able to read.
func fromOne(node int32) decimal { return decimal{digits: int64(node) + 1} }

// WriteMaxFlow writes net as a "p max" instance, below a comment that may be empty.
// Numbers are in the units of its Notation, and nodes count from 1.
func WriteMaxFlow(w io.Writer, net *flow.Network, comment string) error {
	out := newLineWriter(w, comment)
	fmt.Fprintf(out, "p max %d %d\nn %d s\nn %d t\n", net.Nodes, len(net.Arcs), net.Source+1, net.Sink+1)
	for _, arc := range net.Arcs {
		out.line("a", fromOne(arc.Tail), fromOne(arc.Head), decimal{arc.Capacity, net.Notation.FlowDecimals})
	}
	return out.Flush()
}

// WriteMinCost is [WriteMaxFlow] for a "p min" instance. An arc whose capacity really is -1 is
// written in reverse, with its bounds and cost negated.
func WriteMinCost(w io.Writer, net *flow.CostNetwork, comment string) error {
	out := newLineWriter(w, comment)
	decimals := net.Notation.FlowDecimals
	fmt.Fprintf(out, "p min %d %d\n", len(net.Supply), len(net.Arcs))
	for node, supply := range net.Supply {
		if supply != 0 {
			out.line("n", fromOne(int32(node)), decimal{supply, decimals})
		}
	}
	minusOne := -int64(math.Pow10(decimals))
	for _, arc := range net.Arcs {
		if arc.Capacity == minusOne {
			arc = flow.CostArc{Tail: arc.Head, Head: arc.Tail, Lower: -arc.Capacity, Capacity: -arc.Lower, Cost: -arc.Cost}
		}
		capacity := decimal{arc.Capacity, decimals}
		if arc.Capacity == flow.Unlimited && arc.Lower >= 0 {
			capacity = decimal{digits: -1}
		} else if arc.Capacity == flow.Unlimited {
			capacity.decimals = 0
		}
		out.line("a", fromOne(arc.Tail), fromOne(arc.Head), decimal{arc.Lower, decimals}, capacity, decimal{arc.Cost, net.Notation.CostDecimals})
	}
	return out.Flush()
}
