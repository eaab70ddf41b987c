package maxflow

import (
	"github.com/solverfarm/solverfarm/flow/internal/memory"
	"github.com/solverfarm/solverfarm/flow/internal/parallel"
)

// buildLists and foldTerminalArcs make the graph. They are all that is done for any algorithm before the clock starts.
func (g *graph[C]) buildLists(l *layout) {
	net, listed := l.net, l.listedArcs()
	g.layout, g.meter = l, meter{}
	g.n, g.m, g.source, g.sink = uint32(net.Nodes), uint32(len(net.Arcs)), uint32(net.Source), uint32(net.Sink)
	g.sourceArcs, g.pairedArcs = listed, l.pairedArcs()
	g.sinkArcs = g.sourceArcs + l.total.roles[fromSource]
	g.terminalEnd = g.sinkArcs + l.total.roles[intoSink]

	g.queue = l.scratch
	g.labels.Resize(net.Nodes)
	g.nodes.Resize(net.Nodes + 1)
	g.firstMate.Resize(net.Nodes)
	g.tips.Resize(int(listed) + 1) // An empty last list starts there.
	g.arcs.Resize(int(g.terminalEnd) + 1)
	g.capacities.Resize(int(g.pairedArcs) + 1)
	g.against.Resize(len(net.Arcs))
	*g.arcs.At(g.terminalEnd), *g.capacities.At(g.pairedArcs) = arc[C]{}, 0

	g.placeLists()
	parallel.Run((*listing[C])(g), len(l.parts))
}

// placeLists turns the counts into places.
func (g *graph[C]) placeLists() {
	var buffer [parallel.MostParts][]cursors
	all := buffer[:len(g.layout.parts)]
	for part := range all {
		all[part] = g.layout.cursors(part)
	}
	next := uint32(0)
	for v := range g.n {
		*g.nodes.At(v), *g.labels.At(v) = node{first: next, current: next}, 0
		for _, part := range all {
			at := memory.At(part, v)
			at.own, next = next, next+at.own
		}
		*g.firstMate.At(v) = next
		for _, part := range all {
			at := memory.At(part, v)
			at.mate, next = next, next+at.mate
		}
	}
	*g.nodes.At(g.n) = node{first: next}
}

type listing[C capacity] graph[C]

func (l *listing[C]) Do(part int) {
	g := (*graph[C])(l)
	p, r, cursors := g.layout.parts[part], g.layout.roles(), g.layout.cursors(part)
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
			own, mate, backwards = memory.At(cursors, tail).own, memory.At(cursors, head).own, C(arcs[i+1].Capacity)
			memory.At(cursors, head).own++
			*against.At(uint32(i)), *against.At(uint32(i + 1)) = mate, own
			i++
		case inner && a.Capacity > 0:
			own, mate = memory.At(cursors, tail).own, memory.At(cursors, head).mate
			memory.At(cursors, head).mate++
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
		memory.At(cursors, tail).own++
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
