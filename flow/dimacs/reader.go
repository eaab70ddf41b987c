// Package dimacs reads and writes networks in the formats of the first DIMACS challenge.
//
// It reads files as they come: compressed, in archives, with any line ending, byte-order mark,
// spacing or letter case, with decimal fractions, and with nodes that count from 0.
// What it cannot use is refused with an [*Error].
package dimacs

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/solverfarm/solverfarm/flow"
	"github.com/solverfarm/solverfarm/flow/internal/memory"
)

const (
	// maxIdleNodes is how many more nodes a header may claim than its arcs can touch. Each takes
	// memory in a solver but no room in the file.
	maxIdleNodes    = 1 << 24
	shortestArcLine = int64(len("a 1 2 0\n"))
)

// Header is what an instance says about itself before its nodes and arcs.
type Header struct {
	Problem     string // the p line's word in lower case, such as "max" or "min"
	Nodes, Arcs int
}

// Reader reads one instance.
type Reader struct {
	scanner
	raw  *bufio.Reader
	size int64 // of the input in bytes; 0 if unknown
	// file has the same bytes as the splitter's source, or is nil.
	file io.ReaderAt
	// shortcuts counts the tries to read the file in stretches.
	shortcuts int
	header    Header
	bbk       *bbkHeader
	closers   []io.Closer
}

// NewReader reads an uncompressed instance from r. Errors call it name.
func NewReader(r io.Reader, name string) *Reader {
	raw := bufio.NewReaderSize(r, firstBuffer)
	return &Reader{scanner: scanner{name: name, splitter: splitter{source: raw}}, raw: raw}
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
	start, err := peek(r.raw, len(bbkMagic))
	switch {
	case err != nil:
		r.failf("%w", err)
	case start == bbkMagic || start == packedBBKMagic:
		r.readBBKHeader()
	default:
		// Plain ASCII passes through the decoder unchanged, and much faster without it.
		if start != "" && start[0] >= utf8.RuneSelf {
			r.splitter.source = transform.NewReader(r.raw, unicode.BOMOverride(transform.Nop))
			r.file = nil
		}
		r.readProblemLine()
	}
	nodes, arcs := r.header.Nodes, r.header.Arcs
	if nodes > 2*arcs+maxIdleNodes {
		r.failf("the header claims %d nodes, but %d arcs would leave more than %d of them unconnected", nodes, arcs, maxIdleNodes)
	}
	footprint := flow.CostNetworkFootprint
	if r.header.Problem == "max" {
		footprint = flow.NetworkFootprint
	}
	r.checkMemory(footprint, nodes, arcs)
	if r.err != nil {
		r.header = Header{}
	}
	return r.header, r.err
}

func (r *Reader) readProblemLine() {
	kind := r.firstLine()
	switch kind {
	case 'p':
	case 0:
		r.failf("no problem line, such as \"p max NODES ARCS\"")
		return
	default:
		r.failf("an %q line comes before the problem line", kind)
		return
	}
	if !r.hasFields("the problem line", "problem", "node count", "arc count") {
		return
	}
	r.header = Header{
		Problem: string(bytes.ToLower(r.fields[0])),
		Nodes:   r.count(1, "node count", flow.MaxNodes), Arcs: r.count(2, "arc count", flow.MaxArcs),
	}
	if r.size > 0 && int64(r.header.Arcs) > r.size/shortestArcLine {
		r.failf("the header claims %d arcs, more than a file of %d bytes can hold: is it truncated?", r.header.Arcs, r.size)
	}
}

func (r *Reader) count(field int, what string, most int64) int {
	count := r.integer(field, what)
	if count < 0 || count > most {
		r.failf("%s %d is outside 0..%d", what, count, most)
		return 0
	}
	return int(count)
}

func (r *Reader) checkMemory(footprint flow.Footprint, nodes, arcs int) {
	err := footprint.Check(nodes, arcs)
	if err != nil {
		r.failf("%w", err)
	}
}

// moreRoom returns arcs, which is full, with room for more, unless it fails. Where the input's size does not
// vouch for the header, the room grows in eightfold steps that end at the declared count: a false claim
// costs little, and a true one wastes a seventh. Beyond that count there can only be empty arcs.
func moreRoom[A anyArc](r *Reader, arcs []A, footprint flow.Footprint) []A {
	room := r.header.Arcs
	for r.size == 0 && room/8 > max(len(arcs), 1<<12) {
		room /= 8
	}
	if room <= len(arcs) {
		room = min(2*len(arcs)+1, flow.MaxArcs)
	}
	if room == len(arcs) {
		r.failTooManyArcs()
	}
	r.checkMemory(footprint, r.header.Nodes, room)
	if r.err != nil {
		return arcs
	}
	return append(memory.Reserve[A](room), arcs...)
}

func (r *Reader) failTooManyArcs() {
	r.failf("more arcs than the %d that the header declares", r.header.Arcs)
}

// checkArcCount fails unless the input had as many arcs as its header declares.
func (r *Reader) checkArcCount(found int) {
	if found < r.header.Arcs {
		r.failf("the input ends after %d of the %d arcs that the header declares", found, r.header.Arcs)
	} else if found > r.header.Arcs {
		r.failTooManyArcs()
	}
}
