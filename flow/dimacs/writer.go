package dimacs

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/solverfarm/solverfarm/flow"
)

// lineWriter writes DIMACS lines. Flush reports the first error.
type lineWriter struct{ *bufio.Writer }

func newLineWriter(w io.Writer, comment string) lineWriter {
	out := lineWriter{bufio.NewWriter(w)}
	for line := range strings.FieldsFuncSeq(comment, func(c rune) bool { return c == '\n' || c == '\r' }) {
		out.printf("c %s\n", line)
	}
	return out
}

func (w lineWriter) printf(format string, args ...any) {
	fmt.Fprintf(w, format, args...)
}

func (w lineWriter) line(kind string, fields ...int64) {
	text := append(w.AvailableBuffer(), kind...)
	for _, field := range fields {
		text = strconv.AppendInt(append(text, ' '), field, 10)
	}
	_, _ = w.Write(append(text, '\n'))
}

// WriteFlow writes a DIMACS solution: "s OBJECTIVE", then "f TAIL HEAD FLOW" for each of the arcs.
func WriteFlow(w io.Writer, objective int64, arcs int, arc func(i int) (tail, head int32, amount int64)) error {
	out := newLineWriter(w, "")
	out.line("s", objective)
	for i := range arcs {
		tail, head, amount := arc(i)
		out.line("f", int64(tail)+1, int64(head)+1, amount)
	}
	return out.Flush()
}

// WriteCut writes a cut as "s CAPACITY", then "n NODE" for each node on the source's side.
func WriteCut(w io.Writer, net *flow.Network, capacity int64, onSourceSide func(node int32) bool) error {
	out := newLineWriter(w, "")
	out.line("s", capacity)
	for node := range int32(net.Nodes) {
		if onSourceSide(node) {
			out.line("n", int64(node)+1)
		}
	}
	return out.Flush()
}
