package maxflow

import (
	"math"

	"github.com/solverfarm/solverfarm/flow"
	"github.com/solverfarm/solverfarm/flow/internal/parallel"
)

// role is what one of the network's arcs becomes in the graph.
type role int

const (
	// unused arcs are those that no maximum flow needs: empty ones, loops, and those into the source or out of the sink.
	unused role = iota
	fromSource
	intoSink
	single
	// paired is the first of two opposite arcs that follow each other in the network.
	paired
)

// layout says how a network is to be stored. It depends on neither the algorithm nor the number of cores.
type layout struct {
	net *flow.Network
	// parts are stretches of the arcs, each for one core.
	parts  []part
	buffer [parallel.MostParts]part
	total  census
	wide   bool
	// pairLimit is the largest capacity that a pair may have in all, or 0 if arcs are not paired.
	pairLimit uint64
}

type part struct {
	first, end int
	census     census
}

// census counts arcs by role, and gathers the bits of their capacities.
type census struct {
	roles        [paired + 1]uint32
	capacityBits int64
}

func (c *census) add(other census) {
	for r, count := range other.roles {
		c.roles[r] += count
	}
	c.capacityBits |= other.capacityBits
}

func opposite(a, b *flow.Arc) bool { return a.Tail == b.Head && a.Head == b.Tail }

// roles tells the role of each arc. It is a copy of what that takes, to be kept in registers.
type roles struct {
	source, sink int32
	pairLimit    uint64
}

func (l *layout) roles() roles { return roles{l.net.Source, l.net.Sink, l.pairLimit} }

// inner reports whether an arc joins two different nodes that are no terminals.
func (r roles) inner(a *flow.Arc) bool {
	return a.Tail != r.source && a.Head != r.sink && a.Head != r.source && a.Tail != r.sink && a.Tail != a.Head
}

// pairs reports whether an inner arc and the next make a pair.
func (r roles) pairs(arcs []flow.Arc, i int) bool {
	return i+1 < len(arcs) && opposite(&arcs[i], &arcs[i+1]) && uint64(arcs[i].Capacity+arcs[i+1].Capacity)-1 < r.pairLimit
}

// outer returns the role of an arc that is not inner, or that is empty and in no pair.
func (r roles) outer(a *flow.Arc) role {
	switch {
	case a.Capacity == 0 || a.Tail == a.Head:
		return unused
	case a.Head == r.sink:
		return intoSink
	case a.Tail == r.source:
		return fromSource
	}
	return unused
}

// plan surveys a valid network.
func (l *layout) plan(net *flow.Network) {
	l.net, l.parts = net, l.buffer[:parallel.Parts(len(net.Arcs))]
	first := 0
	for p := range l.parts {
		_, end := parallel.Range(len(net.Arcs), p, len(l.parts))
		end = max(end, first)
		for end > 0 && end < len(net.Arcs) && opposite(&net.Arcs[end-1], &net.Arcs[end]) {
			end++
		}
		l.parts[p], first = part{first: first, end: end}, end
	}
	l.survey(math.MaxUint32)
	l.wide = l.total.capacityBits > math.MaxUint32
	if l.wide {
		l.survey(math.MaxInt64)
	}
	// Pairs need every arc's capacity to be kept, which a few of them do not repay.
	if pairs := l.total.roles[paired]; pairs > 0 && pairs < l.total.roles[single]/4 {
		l.survey(0)
	}
}

func (l *layout) survey(pairLimit uint64) {
	l.pairLimit, l.total = pairLimit, census{}
	parallel.Run((*surveying)(l), len(l.parts))
	for _, p := range l.parts {
		l.total.add(p.census)
	}
}

type surveying layout

func (l *surveying) Do(part int) {
	p, r := &l.parts[part], (*layout)(l).roles()
	arcs := l.net.Arcs[p.first:p.end]
	var found census
	var singles, pairs uint32
	var capacityBits int64
	for i := 0; i < len(arcs); i++ {
		a := &arcs[i]
		capacityBits |= a.Capacity
		switch inner := r.inner(a); {
		case inner && r.pairs(arcs, i):
			pairs++
			i++
		case inner && a.Capacity > 0:
			singles++
		default:
			found.roles[r.outer(a)]++
		}
	}
	found.roles[single], found.roles[paired], found.capacityBits = singles, pairs, capacityBits
	p.census = found
}

// listedArcs is the length of all adjacency lists.
func (l *layout) listedArcs() uint32 { return 2 * (l.total.roles[single] + l.total.roles[paired]) }

// pairedArcs is the number of arcs whose capacities must be kept.
func (l *layout) pairedArcs() uint32 {
	if l.total.roles[paired] == 0 {
		return 0
	}
	return l.listedArcs()
}

// bytes is the memory of the graph.
func (l *layout) bytes(net *flow.Network) int64 {
	capacitySize := int64(4)
	if l.wide {
		capacitySize = 8
	}
	listed, terminal := int64(l.listedArcs()), int64(l.total.roles[fromSource]+l.total.roles[intoSink])
	perNode := int64(24 + 8*len(l.parts))
	return perNode*int64(net.Nodes) + 4*(listed+int64(len(net.Arcs))) + capacitySize*(2*(listed+terminal)+int64(l.pairedArcs()))
}
