package dimacs

import (
	"bytes"
	"io"
	"math"
	"slices"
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
)

// A stretch is the lines that start within blockSize bytes of a file.
type stretch struct {
	// usual says that all its lines are arcs that need only be stored. Otherwise the rest means nothing.
	usual       bool
	bytes       int
	arcs, zeros int
	totals      flow.TerminalTotals
	// highest is the largest node, as it is stored.
	highest uint32
}

// stretchReader is a shortcut through the usual arc lines of a regular file. Each core reads a stretch, counts
// its lines to learn their place, and parses them straight into the network. It refuses nothing:
// it stops before the first stretch that needs the scanner.
type stretchReader struct {
	file  io.ReaderAt
	start int64
	net   *flow.Network
	// free is the room for more arcs.
	free      []flow.Arc
	stretches []stretch
	parts     int
	claimed   atomic.Int64
	stopped   atomic.Bool

	// The first placed stretches have taken filled arcs.
	turn           *sync.Cond
	placed, filled int
}

// shortcut takes in what a stretchReader can from the splitter's place on, and moves the splitter past it.
func (g *maxFlowGrammar) shortcut() bool {
	net, start := g.net, g.splitter.offset
	g.shortcuts++
	if g.file == nil || g.size-start < blockSize || g.shortcuts > mostShortcuts || g.amounts.decimals != 0 || g.numbering.fromZero() {
		return false
	}
	r := &stretchReader{
		file: g.file, start: start, net: net,
		free:      net.Arcs[len(net.Arcs):min(cap(net.Arcs), g.header.Arcs+g.zeros)],
		stretches: make([]stretch, (g.size-start+blockSize-1)/blockSize),
		parts:     parallel.Parts(int((g.size - start) / shortestArcLine)),
		turn:      sync.NewCond(new(sync.Mutex)),
	}
	parallel.Run((*touching)(r), r.parts)
	parallel.Run(r, r.parts)
	for _, s := range r.stretches {
		totals := g.totals
		if !s.usual || !totals.Merge(s.totals) {
			break
		}
		g.totals = totals
		g.takeStretch(s)
		start += int64(s.bytes)
	}
	g.splitter = splitter{source: io.NewSectionReader(g.file, start, math.MaxInt64-start), offset: start}
	return true
}

func (g *maxFlowGrammar) takeStretch(s stretch) {
	before, line := len(g.net.Arcs), g.line
	g.net.Arcs = g.net.Arcs[:before+s.arcs]
	if highest := int32(s.highest); s.arcs > 0 && !g.numbering.known.has(int64(highest)+1) {
		g.line += 1 + slices.IndexFunc(g.net.Arcs[before:], func(a flow.Arc) bool { return max(a.Tail, a.Head) == highest })
		g.numbering.node(int64(highest)+1, "node")
	}
	g.line = line + s.arcs
	g.zeros += s.zeros
}

// touching has each core bring in its own share of the pages. Cores that meet on a new huge page would each clear one.
type touching stretchReader

func (r *touching) Do(part int) {
	const arcsPerPage = 256
	first, end := parallel.Range(len(r.free), part, r.parts)
	for i := first; i < end; i += arcsPerPage {
		r.free[i] = flow.Arc{}
	}
}

func (r *stretchReader) Do(int) {
	buffer := make([]byte, margin+1+blockSize+overhang+margin)
	for !r.stopped.Load() {
		index := int(r.claimed.Add(1) - 1)
		if index >= len(r.stretches) {
			return
		}
		first, end, whole := r.read(index, buffer)
		arcs, fit := r.place(index, bytes.Count(buffer[first:end], []byte{'\n'}))
		if whole && fit && plainArcs(buffer[:end], first, arcs) {
			r.stretches[index] = r.summarise(arcs, end-first)
		}
		if !r.stretches[index].usual {
			r.stopped.Store(true)
		}
	}
}

// read returns where a stretch's lines are in the buffer, if it has found both ends.
func (r *stretchReader) read(index int, buffer []byte) (first, end int, whole bool) {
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
func (r *stretchReader) place(index, lines int) (arcs []flow.Arc, fit bool) {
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

func (r *stretchReader) summarise(arcs []flow.Arc, size int) stretch {
	var totals flow.TerminalTotals
	var highest uint32
	zeros := 0
	for _, arc := range arcs {
		highest = max(highest, uint32(arc.Tail), uint32(arc.Head))
		zeros += int(uint64(arc.Capacity-1) >> 63)
		if !totals.Add(r.net, arc) {
			return stretch{}
		}
	}
	return stretch{usual: highest < uint32(r.net.Nodes), bytes: size, arcs: len(arcs), zeros: zeros, totals: totals, highest: highest}
}

// plainArcs fills arcs from as many lines, which are those of text from first on. It reports whether all are
// plain and have no negative capacity. A node 0 becomes -1. There must be a margin around the lines.
func plainArcs(text []byte, first int, arcs []flow.Arc) bool {
	count, used := shortArcs(text[first:], arcs)
	text, arcs = text[first+used:], arcs[count:]
	var buffer [3 * 256]int64
	for len(arcs) > 0 {
		// So few lines at a time that their rows stay in the buffer.
		some := text[:1+bytes.LastIndexByte(text[:min(len(text), len(buffer)/3*int(shortestArcLine))], '\n')]
		rows, used := plainRows(some, 3, buffer[:0])
		if used == 0 {
			return false
		}
		for ; len(rows) > 0; rows, arcs = rows[3:], arcs[1:] {
			if uint64(rows[0]|rows[1]) > flow.MaxNodes || rows[2] < 0 {
				return false
			}
			arcs[0] = flow.Arc{Tail: int32(rows[0] - 1), Head: int32(rows[1] - 1), Capacity: rows[2]}
		}
		text = text[used:]
	}
	return true
}
