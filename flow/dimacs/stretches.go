package dimacs

import (
	"bytes"
	"io"
	"math"
	"sync"
	"sync/atomic"

	"github.com/solverfarm/solverfarm/flow"
	"github.com/solverfarm/solverfarm/flow/internal/parallel"
)

const (
	// margin is the memory before and after a stretch's text that its parser may load.
	margin = 64
	// overhang is how far a stretch's last line may reach into the next.
	overhang = 128
	// mostShortcuts is how often to try stretches, in a file that has other lines among its arcs.
	mostShortcuts = 8
	// mostWidth is the number of fields in a minimum-cost arc.
	mostWidth = 5
)

// A stretch is the lines that start within blockSize bytes of a file.
type stretch struct {
	// usual says that all its lines are arcs that need only be stored. Otherwise the rest means nothing.
	usual bool
	bytes int
	arcs  int
	// highest is the largest node, as it is stored.
	highest uint32
	// These two are only for maximum flow.
	zeros  int
	totals flow.TerminalTotals
}

type anyArc interface{ flow.Arc | flow.CostArc }

// A stretchParser fills arcs from as many lines, which are those of text from first on and have a margin around them.
// It leaves the stretch's sizes to the caller.
type stretchParser[A anyArc] func(text []byte, first int, arcs []A) stretch

// stretchReader is a shortcut through the usual arc lines of a regular file. Each core reads a stretch, counts
// its lines to learn their place, and parses them straight into the network. It refuses nothing:
// it stops before the first stretch that needs the scanner.
type stretchReader[A anyArc] struct {
	file  io.ReaderAt
	start int64
	parse stretchParser[A]
	// free is the room for more arcs.
	free      []A
	stretches []stretch
	parts     int
	claimed   atomic.Int64
	stopped   atomic.Bool

	// The first placed stretches have taken filled arcs.
	turn           *sync.Cond
	placed, filled int
}

// countShortcut counts a try at stretches, and reports whether it is worth making. Tries before the first arc are free,
// since node lines may fill many blocks.
func (r *Reader) countShortcut(arcs int) bool {
	r.shortcuts += min(arcs, 1)
	return r.file != nil && r.size-r.splitter.offset >= blockSize && r.shortcuts <= mostShortcuts
}

// takeStretches parses what it can into free, from the splitter's place on. It offers each usual stretch to take, in
// the file's order and until one is turned down, and moves the splitter past those that were taken.
func takeStretches[A anyArc](r *Reader, free []A, parse stretchParser[A], take func(stretch) bool) {
	if len(free) == 0 {
		return
	}
	start := r.splitter.offset
	reader := &stretchReader[A]{
		file: r.file, start: start, parse: parse, free: free,
		stretches: make([]stretch, (r.size-start+blockSize-1)/blockSize),
		parts:     parallel.Parts(int((r.size - start) / shortestArcLine)),
		turn:      sync.NewCond(new(sync.Mutex)),
	}
	parallel.Run((*touching[A])(reader), reader.parts)
	parallel.Run(reader, reader.parts)
	for _, s := range reader.stretches {
		if !s.usual || !take(s) {
			break
		}
		start += int64(s.bytes)
	}
	r.splitter = splitter{source: io.NewSectionReader(r.file, start, math.MaxInt64-start), offset: start}
}

// countStretch counts a stretch's lines, and notes where it first names the last node, if that is news.
func (n *numbering) countStretch(s stretch, hasNode func(arc int, node int32) bool) {
	line, highest := n.scanner.line, int32(s.highest)
	for arc := 0; arc < s.arcs && !n.known.has(int64(highest)+1); arc++ {
		n.scanner.line++
		if hasNode(arc, highest) {
			n.widen(int64(highest)+1, "node")
		}
	}
	n.scanner.line = line + s.arcs
}

// touching has each core bring in its own share of the pages. Cores that meet on a new huge page would each clear one.
type touching[A anyArc] stretchReader[A]

func (r *touching[A]) Do(part int) {
	const arcsPerPage = 128
	var empty A
	first, end := parallel.Range(len(r.free), part, r.parts)
	for i := first; i < end; i += arcsPerPage {
		r.free[i] = empty
	}
}

func (r *stretchReader[A]) Do(int) {
	buffer := make([]byte, margin+1+blockSize+overhang+margin)
	for !r.stopped.Load() {
		index := int(r.claimed.Add(1) - 1)
		if index >= len(r.stretches) {
			return
		}
		first, end, whole := r.read(index, buffer)
		arcs, fit := r.place(index, bytes.Count(buffer[first:end], []byte{'\n'}))
		if whole && fit {
			s := r.parse(buffer[:end], first, arcs)
			s.bytes, s.arcs = end-first, len(arcs)
			r.stretches[index] = s
		}
		if !r.stretches[index].usual {
			r.stopped.Store(true)
		}
	}
}

// read returns where a stretch's lines are in the buffer, if it has found both ends.
func (r *stretchReader[A]) read(index int, buffer []byte) (first, end int, whole bool) {
	// The byte before the stretch tells whether a line starts with it. A failure shows as a missing end.
	text := buffer[margin : len(buffer)-margin]
	size, _ := r.file.ReadAt(text, r.start+int64(index)*blockSize-1)
	if size == 0 {
		return 0, 0, false
	}
	last := min(blockSize, size-1)
	before, after := bytes.IndexByte(text[:size], '\n'), bytes.IndexByte(text[last:size], '\n')
	if after < 0 || index == 0 && before != 0 || size <= blockSize && index < len(r.stretches)-1 {
		return 0, 0, false
	}
	return margin + before + 1, margin + last + after + 1, true
}

// place waits for the earlier stretches to be counted, and returns the room for this one's arcs.
func (r *stretchReader[A]) place(index, lines int) (arcs []A, fit bool) {
	r.turn.L.Lock()
	defer r.turn.L.Unlock()
	for r.placed != index {
		r.turn.Wait()
	}
	r.placed++
	r.filled += lines
	r.turn.Broadcast()
	if r.filled > len(r.free) {
		return nil, false
	}
	return r.free[r.filled-lines : r.filled], true
}

// eachRow gives take the rows of all lines of text, a few at a time. It reports whether all are plain and were taken.
func eachRow(text []byte, width int, take func(rows []int64) bool) bool {
	const lines = 256
	var buffer [mostWidth * lines]int64
	for len(text) > 0 {
		// So few lines at a time that their rows stay in the buffer.
		some := text[:1+bytes.LastIndexByte(text[:min(len(text), lines*int(shortestArcLine))], '\n')]
		rows, used := plainRows(some, width, buffer[:0])
		if used == 0 || !take(rows) {
			return false
		}
		text = text[used:]
	}
	return true
}
