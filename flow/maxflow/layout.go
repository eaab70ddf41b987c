package maxflow

import (
	"math"
	"unsafe"

	"github.com/solverfarm/solverfarm/flow"
	"github.com/solverfarm/solverfarm/flow/internal/memory"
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
	net   *flow.Network
	nodes int
	// parts are stretches of the arcs, each for one core.
	parts  []part
	buffer [parallel.MostParts]part
	total  census
	wide   bool
	// pairLimit is the largest capacity that a pair may have in all, or 0 if arcs are not paired.
	pairLimit uint64
	// scratch holds the cursors of each part, and then serves as the graph's queue.
	scratch memory.Array[uint32]
}

// cursors count, and then place, the entries that one part of the arcs adds to a node's list.
type cursors struct{ own, mate uint32 }

// spare returns a part's share of the scratch, as a number for each node.
func (l *layout) spare(part int) []int64 {
	return unsafe.Slice((*int64)(unsafe.Pointer(l.scratch.From(2*part*l.nodes).At(0))), l.nodes)
}

// cursors returns those of a part, by node.
func (l *layout) cursors(part int) []cursors {
	return unsafe.Slice((*cursors)(unsafe.Pointer(&l.spare(part)[0])), l.nodes)
}

type part struct {
	first, end int
	census     census
}

// census counts arcs by role, and gathers the bits of their capacities.
type census struct {
	roles        [paired + 1]uint32
	capacityBits int64
	totals       flow.TerminalTotals
	invalid      bool
}

func (c *census) add(other census) {
	for r, count := range other.roles {
		c.roles[r] += count
	}
	c.capacityBits |= other.capacityBits
	c.invalid = c.invalid || other.invalid || !c.totals.Merge(other.totals)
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

// plan validates a network, and counts the entries of each list.
func (l *layout) plan(net *flow.Network, budget *memory.Budget) error {
	terminals := flow.Network{Nodes: net.Nodes, Source: net.Source, Sink: net.Sink}
	if terminals.Validate() != nil || len(net.Arcs) > flow.MaxArcs {
		return net.Validate()
	}
	l.net, l.nodes, l.parts = net, net.Nodes, l.buffer[:parallel.Parts(len(net.Arcs))]
	err := budget.Grow(l.nodeBytes(net), net.Nodes, len(net.Arcs))
	if err != nil {
		return err
	}
	l.scratch.Resize(2 * net.Nodes * len(l.parts))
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
	if l.total.invalid {
		return net.Validate()
	}
	l.wide = l.total.capacityBits > math.MaxUint32
	if l.wide {
		l.survey(math.MaxInt64)
	}
	// Pairs need every arc's capacity to be kept, which a few of them do not repay.
	if pairs := l.total.roles[paired]; pairs > 0 && pairs < l.total.roles[single]/4 {
		l.survey(0)
	}
	return nil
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
	p, r, counts := &l.parts[part], (*layout)(l).roles(), (*layout)(l).cursors(part)
	clear(counts)
	p.census = census{invalid: true}
	arcs := l.net.Arcs[p.first:p.end]
	var found census
	var singles, pairs uint32
	var capacityBits int64
	for i := 0; i < len(arcs); i++ {
		a := &arcs[i]
		if uint(a.Tail) >= uint(len(counts)) || uint(a.Head) >= uint(len(counts)) {
			return
		}
		tail, head := &counts[a.Tail], &counts[a.Head]
		capacityBits |= a.Capacity
		switch inner := r.inner(a); {
		case inner && r.pairs(arcs, i):
			tail.own++
			head.own++
			pairs++
			i++
			capacityBits |= arcs[i].Capacity
		case inner && a.Capacity > 0:
			tail.own++
			head.mate++
			singles++
		case found.totals.Add(l.net, *a):
			found.roles[r.outer(a)]++
		default:
			return
		}
	}
	found.roles[single], found.roles[paired] = singles, pairs
	found.capacityBits, found.invalid = capacityBits, capacityBits < 0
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

func (l *layout) nodeBytes(net *flow.Network) int64 {
	return int64(24+8*len(l.parts)) * int64(net.Nodes)
}

// bytes is the memory of the graph.
func (l *layout) bytes(net *flow.Network) int64 {
	capacitySize := int64(4)
	if l.wide {
		capacitySize = 8
	}
	listed, terminal := int64(l.listedArcs()), int64(l.total.roles[fromSource]+l.total.roles[intoSink])
	return l.nodeBytes(net) + 4*(listed+int64(len(net.Arcs))) + capacitySize*(2*(listed+terminal)+int64(l.pairedArcs()))
}
