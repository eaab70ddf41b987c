package maxflow

import (
	"github.com/solverfarm/solverfarm/flow/internal/memory"
	"github.com/solverfarm/solverfarm/flow/internal/parallel"
)

// load builds the graph. It is all that is done for any algorithm before the clock starts.
func (g *graph[C]) load(l *layout) {
	net, parts, listed := l.net, len(l.parts), l.listedArcs()
	g.layout, g.meter = l, meter{}
	g.n, g.m, g.source, g.sink = uint32(net.Nodes), uint32(len(net.Arcs)), uint32(net.Source), uint32(net.Sink)
	g.sourceArcs, g.pairedArcs = listed, l.pairedArcs()
	g.sinkArcs = g.sourceArcs + l.total.roles[fromSource]
	g.terminalEnd = g.sinkArcs + l.total.roles[intoSink]

	g.labels.Reset(net.Nodes)
	g.queue.Reset(2 * net.Nodes * parts)
	g.nodes.Resize(net.Nodes + 1)
	g.firstMate.Resize(net.Nodes)
	g.tips.Resize(int(listed) + 1) // An empty last list starts there.
	g.arcs.Resize(int(g.terminalEnd) + 1)
	g.capacities.Resize(int(g.pairedArcs) + 1)
	g.against.Resize(len(net.Arcs))
	*g.arcs.At(g.terminalEnd), *g.capacities.At(g.pairedArcs) = arc[C]{}, 0

	parallel.Run((*counting[C])(g), parts)
	g.placeLists(parts)
	parallel.Run((*listing[C])(g), parts)
	g.foldTerminalArcs()
}

// cursors count, and then place, the entries that one part of the arcs adds to each node's list.
type cursors struct{ own, mate memory.View[uint32] }

// cursors borrows the queue.
func (g *graph[C]) cursors(part int) cursors {
	return cursors{g.queue.From(2 * part * int(g.n)), g.queue.From((2*part + 1) * int(g.n))}
}

type counting[C capacity] graph[C]

func (c *counting[C]) Do(part int) {
	g := (*graph[C])(c)
	p, r, counts := g.layout.parts[part], g.layout.roles(), g.cursors(part)
	arcs := g.layout.net.Arcs[p.first:p.end]
	for i := 0; i < len(arcs); i++ {
		switch a := &arcs[i]; {
		case !r.inner(a):
		case r.pairs(arcs, i):
			*counts.own.At(uint32(a.Tail))++
			*counts.own.At(uint32(a.Head))++
			i++
		case a.Capacity > 0:
			*counts.own.At(uint32(a.Tail))++
			*counts.mate.At(uint32(a.Head))++
		}
	}
}

// placeLists turns the counts into places.
func (g *graph[C]) placeLists(parts int) {
	var buffer [parallel.MostParts]cursors
	all := buffer[:parts]
	for part := range all {
		all[part] = g.cursors(part)
	}
	next := uint32(0)
	for v := range g.n {
		*g.nodes.At(v) = node{first: next, current: next}
		for _, part := range all {
			at := part.own.At(v)
			*at, next = next, next+*at
		}
		*g.firstMate.At(v) = next
		for _, part := range all {
			at := part.mate.At(v)
			*at, next = next, next+*at
		}
	}
	*g.nodes.At(g.n) = node{first: next}
}

type listing[C capacity] graph[C]

func (l *listing[C]) Do(part int) {
	g := (*graph[C])(l)
	p, r, cursors := g.layout.parts[part], g.layout.roles(), g.cursors(part)
	next := [...]uint32{unused: g.terminalEnd, fromSource: g.sourceArcs, intoSink: g.sinkArcs}
	for _, earlier := range g.layout.parts[:part] {
		next[fromSource] += earlier.census.roles[fromSource]
		next[intoSink] += earlier.census.roles[intoSink]
	}
	arcs, against := g.layout.net.Arcs[:p.end], g.against.View
	for i := p.first; i < len(arcs); i++ {
		a := &arcs[i]
		tail, head := uint32(a.Tail), uint32(a.Head)
		var own, mate uint32
		var backwards C
		switch inner := r.inner(a); {
		case inner && r.pairs(arcs, i):
			own, mate, backwards = *cursors.own.At(tail), *cursors.own.At(head), C(arcs[i+1].Capacity)
			*cursors.own.At(head)++
			*against.At(uint32(i)), *against.At(uint32(i + 1)) = mate, own
			i++
		case inner && a.Capacity > 0:
			own, mate = *cursors.own.At(tail), *cursors.mate.At(head)
			*cursors.mate.At(head)++
			*against.At(uint32(i)) = mate
		default:
			kind, end := r.outer(a), head
			if kind == intoSink {
				end = tail
			}
			*against.At(uint32(i)) = next[kind]
			if kind != unused {
				*g.arcs.At(next[kind]) = arc[C]{mate: end, residual: C(a.Capacity)}
				next[kind]++
			}
			continue
		}
		*cursors.own.At(tail)++
		forwards := C(a.Capacity)
		*g.tips.At(own), *g.arcs.At(own) = tip(head)|flags(forwards, backwards), arc[C]{mate, forwards}
		*g.tips.At(mate), *g.arcs.At(mate) = tip(tail)|flags(backwards, forwards), arc[C]{own, backwards}
		if g.pairedArcs > 0 {
			*g.capacities.At(own), *g.capacities.At(mate) = forwards, backwards
		}
	}
}

// foldTerminalArcs gives each node the capacity from the source less that into the sink.
func (g *graph[C]) foldTerminalArcs() {
	for i := g.sourceArcs; i < g.sinkArcs; i++ {
		a := g.arcs.At(i)
		g.nodes.At(a.mate).excess += int64(a.residual)
	}
	for i := g.sinkArcs; i < g.terminalEnd; i++ {
		a := g.arcs.At(i)
		g.nodes.At(a.mate).excess -= int64(a.residual)
	}
	g.nodes.At(g.source).excess = 0 // An arc from the source to the sink simply stays full.
}
