// Package dimacs reads and writes networks in the formats of the first DIMACS challenge.
//
// It reads files as they come: compressed, in archives, with any line ending, byte-order mark,
// spacing or letter case. What it cannot use is refused with an [*Error].
package dimacs

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"math"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/solverfarm/solverfarm/flow"
	"github.com/solverfarm/solverfarm/flow/internal/memory"
)

const (
	// maxIdleNodes is how many more nodes a header may claim than its arcs can touch. Each takes
	// memory in a solver but no room in the file.
	maxIdleNodes = 1 << 24
	// The least memory that reading and solving take, in bytes.
	bytesPerNode, bytesPerArc = 32, 40
	shortestArcLine           = int64(len("a 1 2 0\n"))
)

// Header is what an instance says about itself before its nodes and arcs.
type Header struct {
	Problem     string // the p line's word in lower case, such as "max" or "min"
	Nodes, Arcs int
}

// Reader reads one instance.
type Reader struct {
	scanner
	raw     *bufio.Reader
	size    int64 // of the input in bytes; 0 if unknown
	header  Header
	bbk     *bbkHeader
	closers []io.Closer
}

// NewReader reads an uncompressed instance from r. Errors call it name.
func NewReader(r io.Reader, name string) *Reader {
	raw := bufio.NewReaderSize(r, firstBuffer)
	text := transform.NewReader(raw, unicode.BOMOverride(transform.Nop))
	return &Reader{scanner: scanner{name: name, source: text}, raw: raw}
}

// Errorf returns an [*Error] on the line that was read last.
func (r *Reader) Errorf(format string, args ...any) error {
	r.failf(format, args...)
	return r.err
}

// Close releases what [Open] opened.
func (r *Reader) Close() error {
	var err error
	for _, closer := range r.closers {
		err = errors.Join(err, closer.Close())
	}
	return err
}

// Header reads up to the problem line, if that has not been done yet.
func (r *Reader) Header() (Header, error) {
	if r.header.Problem != "" || r.err != nil {
		return r.header, r.err
	}
	if start, err := peek(r.raw, len(bbkMagic)); err != nil {
		r.failf("%w", err)
	} else if start == bbkMagic || start == packedBBKMagic {
		r.readBBKHeader()
	} else {
		r.readProblemLine()
	}
	nodes, arcs := int64(r.header.Nodes), int64(r.header.Arcs)
	if nodes > 2*arcs+maxIdleNodes {
		r.failf("the header claims %d nodes, but %d arcs would leave more than %d of them unconnected", nodes, arcs, maxIdleNodes)
	}
	if need, have := nodes*bytesPerNode+arcs*bytesPerArc, memory.Total(); need > have {
		r.failf("the header claims %d nodes and %d arcs, which need over %d MB; this machine has %d MB", nodes, arcs, need/1e6, have/1e6)
	}
	if r.err != nil {
		r.header = Header{}
	}
	return r.header, r.err
}

func (r *Reader) readProblemLine() {
	switch kind := r.next(); kind {
	case 'p':
	case 0:
		r.failf("no problem line, such as \"p max NODES ARCS\"")
		return
	default:
		r.failf("an %q line comes before the problem line", kind)
		return
	}
	r.header.Problem = string(bytes.ToLower(r.word()))
	r.header.Nodes = int(r.within("node count", 0, flow.MaxNodes))
	r.header.Arcs = int(r.within("arc count", 0, flow.MaxArcs))
	r.endLine()
	if r.size > 0 && int64(r.header.Arcs) > r.size/shortestArcLine {
		r.failf("the header claims %d arcs, more than a file of %d bytes can hold: is it truncated?", r.header.Arcs, r.size)
	}
}

// node reads a node's number, and returns it counted from 0.
func (r *Reader) node(what string) int32 {
	return int32(r.within(what, 1, int64(r.header.Nodes)) - 1)
}

// amount reads a number that may not be negative.
func (r *Reader) amount(what string) int64 {
	return r.within(what, 0, math.MaxInt64)
}

// moreRoom returns arcs, which is full, with room for more. Where the input's size does not vouch
// for the header, the room grows in eightfold steps that end at the declared count: a false claim
// costs little, and a true one wastes a seventh.
func moreRoom[A any](r *Reader, arcs []A) []A {
	room := r.header.Arcs
	if len(arcs) >= room {
		r.failf("more arcs than the %d that the header declares", room)
		return arcs
	}
	for r.size == 0 && room/8 > max(len(arcs), 1<<12) {
		room /= 8
	}
	return append(memory.Reserve[A](room), arcs...)
}

// checkArcCount fails if the input has ended early.
func (r *Reader) checkArcCount(found int) {
	if found < r.header.Arcs {
		r.failf("the input ends after %d of the %d arcs that the header declares", found, r.header.Arcs)
	}
}
