package maxflow

import "github.com/solverfarm/solverfarm/flow/internal/memory"

// capacity is the type of residual capacities. Excesses always have 64 bits.
type capacity interface{ uint32 | int64 }

// none is no node.
const none = ^uint32(0)

// An entry of an adjacency list is a tip and an arc, in two arrays. Most entries are only scanned,
// which then reads a third of the memory.

// tip is an arc's head, and two flags.
type tip uint32

const (
	// full marks an arc with no residual capacity. It is above every label.
	full tip = 1 << 31
	// blocked marks an arc whose mate is full. That spares a backward search one cache miss for each arc.
	blocked tip = 1 << 30
)

func (t tip) head() uint32 { return uint32(t &^ (full | blocked)) }

// flags returns those of an arc, given its residual capacity and its mate's.
func flags[C capacity](own, mate C) tip {
	return tip((int64(own)-1)>>32>>31)&full | tip((int64(mate)-1)>>32>>31)&blocked
}

// arc is the rest of an entry. Its mate leads the opposite way.
type arc[C capacity] struct {
	mate     uint32
	residual C
}

// node holds what is read whenever a node is visited. Its list ends at the next node's first.
type node struct {
	// excess is negative for a deficit.
	excess         int64
	first, current uint32
}

// graph is the residual graph on which every algorithm starts and ends.
//
// The source and the sink have no lists. Their arcs start full, which folds them into each node's
// excess, and an algorithm moves excess to deficits until a cut is in the way. It then leaves
// a label of n or more on the source's side, and a lower one on the sink's.
//
// A node lists the network's arcs that leave it, and then mates for those that enter it, both in the
// network's order. Where arcs are paired, two opposite ones are each other's mate.
type graph[C capacity] struct {
	meter
	n, m         uint32
	source, sink uint32
	nodes        memory.Array[node]
	firstMate    memory.Array[uint32] // by node
	tips         memory.Array[tip]
	// arcs has the lists, then the source's arcs, then the sink's, then one that stays zero.
	// In a terminal arc, mate is the node at the other end, and residual is the flow.
	arcs                              memory.Array[arc[C]]
	sourceArcs, sinkArcs, terminalEnd uint32
	// capacities has what the first pairedArcs arcs started with, and then a zero for all others.
	capacities memory.Array[C]
	pairedArcs uint32
	// against has, for each of the network's arcs, the one that leads back along it.
	against memory.Array[uint32]
	// labels has an array to itself, since scans read the labels of many nodes and nothing else.
	labels memory.Array[uint32]
	// queue has room for 2n nodes, and keeps nothing from one step to the next.
	queue memory.Array[uint32]
	value int64

	layout *layout
}

// move sends a positive amount along an arc. It must be followed by mark; the two are apart so
// that each can be inlined.
func (g *graph[C]) move(index uint32, amount int64) (mate uint32, left int64) {
	a := g.arcs.At(index)
	a.residual -= C(amount)
	g.arcs.At(a.mate).residual += C(amount)
	return a.mate, int64(a.residual)
}

// mark updates the flags after a move, and returns 1 if it filled the arc and otherwise 0.
func mark(own, mate *tip, left int64) int64 {
	filled := tip((left-1)>>32) & full
	*own = *own&^blocked | filled
	*mate = *mate&^full | filled>>1
	return int64(filled >> 31)
}

// push is move and mark, for where a call does not matter.
func (g *graph[C]) push(index uint32, amount int64) int64 {
	mate, left := g.move(index, amount)
	return mark(g.tips.At(index), g.tips.At(mate), left)
}

// activates reports whether adding a positive amount gives a node an excess that it did not have.
func activates(excess, amount int64) bool { return uint64(-excess) < uint64(amount) }

// backflow returns how much flow an arc leads back along. It is negative if flow goes the arc's way.
func (g *graph[C]) backflow(index uint32) int64 {
	return int64(g.arcs.At(index).residual) - int64(*g.capacities.At(min(index, g.pairedArcs)))
}

func (g *graph[C]) Value() int64 { return g.value }

// Flow and OnSourceSide guard the unchecked arrays against a caller's indices.

func (g *graph[C]) Flow(arc int) int64 {
	if uint(arc) >= uint(g.m) {
		panic("maxflow: no such arc")
	}
	return max(g.backflow(*g.against.At(uint32(arc))), 0)
}

// flows gives the flows of as many arcs as there is room for, from the first on, without a call for each.
func (g *graph[C]) flows(first int, into []int64) {
	if first+len(into) > int(g.m) {
		panic("maxflow: no such arc")
	}
	for i := range into {
		into[i] = max(g.backflow(*g.against.At(uint32(first + i))), 0)
	}
}

func (g *graph[C]) OnSourceSide(v int32) bool {
	if uint32(v) >= g.n {
		panic("maxflow: no such node")
	}
	return *g.labels.At(uint32(v))&sourceSide != 0
}

func fill(a memory.View[uint32], n, value uint32) {
	for i := range n {
		*a.At(i) = value
	}
}
