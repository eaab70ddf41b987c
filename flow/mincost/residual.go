package mincost

import (
	"math"

	"github.com/solverfarm/solverfarm/flow"
	"github.com/solverfarm/solverfarm/flow/internal/memory"
)

const (
	unreachable = math.MaxInt32
	// maskSize is how many links a scan tests before it acts on those that pass.
	maskSize = 64
	// cachedLinks is about how many links stay in the cache without help.
	cachedLinks = 1 << 15
)

// half is one direction of an arc: number 2i runs along arc i, and 2i+1 against it.
type half struct {
	room int64
	// at is the place of its link.
	at   int32
	tail int32
}

// link is a half as it stands in its tail's adjacency list.
type link struct {
	head, half int32
	cost       int64
}

// span delimits a node's links. The open ones come first and end at closed.
type span struct{ first, closed, end int32 }

// residual is the residual network that all algorithms but network simplex work on.
//
// Every node keeps its open links, those with room, ahead of the others. About half of all links are
// closed, so a scan is half as long, and it needs no test that the processor cannot predict.
type residual struct {
	problem
	spans  []span
	links  []link
	halves []half
	// hops and order are the results of measureDistances.
	hops, order []int32
	// hasLinks says that the lists are those of the present network.
	hasLinks bool
}

var linksFootprint = flow.Footprint{PerNode: 20, PerArc: 64}

// buildLinks makes the adjacency lists: at each node the arcs that leave, then those that enter.
func (g *residual) buildLinks() {
	if g.hasLinks {
		return
	}
	net := g.net
	g.hasLinks = true
	g.hops = memory.Zeroed(g.hops, g.nodes)
	g.order = memory.Zeroed(g.order, g.nodes)
	g.spans = memory.Zeroed(g.spans, g.nodes)
	spans := g.spans
	for i := range net.Arcs {
		if arc := &net.Arcs[i]; linked(arc) {
			spans[arc.Tail].closed++
			spans[arc.Head].end++
		}
	}
	var total int32
	for v, count := range spans {
		spans[v] = span{total, total, total + count.closed}
		total += count.closed + count.end
	}
	g.links = memory.Resized(g.links, int(total))
	g.halves = memory.Resized(g.halves, 2*len(net.Arcs))
	links, halves := g.links, g.halves
	for i := range net.Arcs {
		arc := &net.Arcs[i]
		out, in := spans[arc.Tail].closed, spans[arc.Head].end
		halves[2*i], halves[2*i+1] = half{at: out, tail: arc.Tail}, half{at: in, tail: arc.Head}
		if linked(arc) {
			links[out] = link{arc.Head, int32(2 * i), arc.Cost}
			links[in] = link{arc.Tail, int32(2*i + 1), -arc.Cost}
			spans[arc.Tail].closed++
			spans[arc.Head].end++
		}
	}
}

// setRooms leaves every arc at its lower bound.
func (g *residual) setRooms() error {
	arcs, halves := g.net.Arcs, g.halves
	for i := range arcs {
		halves[2*i].room = g.room(&arcs[i])
		if i%pollBatch == pollBatch-1 && g.poller.Spend(pollBatch) {
			return flow.ErrStopped
		}
	}
	return nil
}

func (g *residual) openLinks(v int32) []link {
	s := memory.At(g.spans, v)
	return g.links[s.first:s.closed]
}

// expect says that v's links will soon be scanned.
func (g *residual) expect(v int32) {
	if len(g.links) > cachedLinks {
		memory.PrefetchFrom(g.links, int(memory.At(g.spans, v).first))
	}
}

func (g *residual) allLinks(v int32) []link {
	s := &g.spans[v]
	return g.links[s.first:s.end]
}

// shorter marks those of up to maskSize links for which own + cost × scale is below the head's label.
// Which ones do is unpredictable, so testing them all first is faster than a branch for each.
//
//go:noinline
func shorter(links []link, label []int64, own, scale int64) (mask uint64) {
	for i := len(links) - 1; i >= 0; i-- {
		l := &links[i]
		mask = mask<<1 | uint64(own+l.cost*scale-*memory.At(label, l.head))>>63
	}
	return mask
}

// close swaps an open half with its tail's last open one.
func (g *residual) close(h int32) {
	s := memory.At(g.spans, memory.At(g.halves, h).tail)
	s.closed--
	g.move(h, s.closed)
}

// open puts a closed half after its tail's open ones.
func (g *residual) open(h int32) {
	s := memory.At(g.spans, memory.At(g.halves, h).tail)
	g.move(h, s.closed)
	s.closed++
}

func (g *residual) move(h, to int32) {
	moving := memory.At(g.halves, h)
	here, there := memory.At(g.links, moving.at), memory.At(g.links, to)
	memory.At(g.halves, there.half).at, moving.at = moving.at, to
	*here, *there = *there, *here
}

// push sends a positive amount along an open half. The caller sees to the excesses.
func (g *residual) push(h int32, amount int64) { g.pushAbove(h, amount, 1) }

// pushAbove is push where a half counts as open while its room is at least threshold,
// and amount is at least that too.
func (g *residual) pushAbove(h int32, amount, threshold int64) {
	along, against := memory.At(g.halves, h), memory.At(g.halves, h^1)
	along.room -= amount
	if along.room < threshold {
		g.close(h)
	}
	if against.room < threshold {
		g.open(h ^ 1)
	}
	against.room += amount
}

// saturate fills an open half. The threshold is that of pushAbove.
func (g *residual) saturate(h int32, threshold int64) {
	room := g.halves[h].room
	g.excess[g.halves[h].tail] -= room
	g.excess[g.halves[h^1].tail] += room
	g.pushAbove(h, room, threshold)
}

// saturateNegative fills every open link whose reduced cost is negative, and returns how many
// there were.
func (g *residual) saturateNegative(threshold int64) (count int64, err error) {
	potential := g.potential
	for v := range int32(g.nodes) {
		links, own := g.openLinks(v), potential[v]
		// Backwards, since closing a link moves the last open one into its place.
		for i := len(links) - 1; i >= 0; i-- {
			if l := links[i]; l.cost+own < *memory.At(potential, l.head) {
				g.saturate(l.half, threshold)
				count++
			}
		}
		if g.poller.Spend(len(links) + 1) {
			return count, flow.ErrStopped
		}
	}
	return count, nil
}

// cancel sends as much as possible round a cycle of open halves.
func (g *residual) cancel(cycle []int32) {
	amount := int64(infinity)
	for _, h := range cycle {
		amount = min(amount, g.halves[h].room)
	}
	for _, h := range cycle {
		g.push(h, amount)
	}
}

// measureDistances sets hops to the fewest halves with room that lead from each node to a deficit,
// and reports whether every excess has such a path. If not, the unreachable nodes are a cut that
// proves infeasibility. It relies on the rooms alone, not on which links are open.
func (g *residual) measureDistances() (routable bool, err error) {
	hops, queue := g.hops, g.order[:0]
	stranded := 0
	for v, excess := range g.excess {
		hops[v] = unreachable
		if excess < 0 {
			hops[v] = 0
			queue = append(queue, int32(v))
		} else if excess > 0 {
			stranded++
		}
	}
	for i := 0; i < len(queue); i++ {
		links, next := g.allLinks(queue[i]), hops[queue[i]]+1
		for _, l := range links {
			if hops[l.head] == unreachable && g.halves[l.half^1].room > 0 {
				hops[l.head] = next
				queue = append(queue, l.head)
				if g.excess[l.head] > 0 {
					stranded--
				}
			}
		}
		if g.poller.Spend(len(links) + 1) {
			return false, flow.ErrStopped
		}
	}
	return stranded == 0, nil
}
