package features

import (
	"container/heap"
	"math"
	"slices"

	"github.com/solverfarm/solverfarm/flow"
)

// A router sends supply along cheapest paths, and never takes flow back. It is a probe, not a solver.
type router struct {
	net *flow.CostNetwork
	adjacency
	left   []int64 // by node: supply, or demand, still to route
	used   []int64 // by arc
	labels []label
	queue  queue

	routed, paths, scans float64
	levels, lastCost     float64 // how often a path's cost differed from the one before
}

// A label describes the cheapest path to a node.
type label struct {
	cost        float64
	width       int64
	arc, length int32 // arc is -1 at the path's start
	rank        int32 // among the nodes that the search settled
}

func newRouter(net *flow.CostNetwork) *router {
	return &router{
		net: net, adjacency: newAdjacency(net), left: slices.Clone(net.Supply),
		used: make([]int64, len(net.Arcs)), labels: make([]label, len(net.Supply)),
	}
}

// search is Dijkstra's (1959) from all nodes with supply left, over arcs with so much room. It returns the nodes with
// demand left that it reached, nearest first.
func (r *router) search(room int64) (sinks []int32) {
	wanted := 0
	r.queue = r.queue[:0]
	for node, amount := range r.left {
		r.labels[node].cost = math.Inf(1)
		if amount > 0 {
			r.labels[node], r.queue = label{width: math.MaxInt64, arc: -1}, append(r.queue, entry{node: int32(node)})
		} else if amount < 0 {
			wanted++
		}
	}
	for rank := int32(1); len(r.queue) > 0 && len(sinks) < wanted; {
		nearest := r.queue.take()
		at := &r.labels[nearest.node]
		if nearest.cost > at.cost {
			continue
		}
		at.rank, rank, r.scans = rank, rank+1, r.scans+1
		if r.left[nearest.node] < 0 {
			sinks = append(sinks, nearest.node)
		}
		for _, a := range r.from(nearest.node) {
			arc := &r.net.Arcs[a]
			if cost := at.cost + float64(max(arc.Cost, 0)); cost < r.labels[arc.Head].cost && arc.Capacity-r.used[a] >= room {
				r.labels[arc.Head] = label{cost: cost, width: min(at.width, arc.Capacity-r.used[a]), arc: a, length: at.length + 1}
				r.queue.add(entry{cost, at.length + 1, arc.Head})
			}
		}
	}
	return sinks
}

// A route holds means over the paths to the demand nodes. All are zero if there is none.
type route struct {
	cost, arcs float64
	width      float64 // the share of the demand that the path can carry
	reach      float64 // nodes settled up to its end
}

func (r *router) describe(sinks []int32) (mean route) {
	n := float64(len(sinks))
	for _, sink := range sinks {
		l := r.labels[sink]
		width := min(1, float64(l.width)/-float64(r.left[sink]))
		mean = route{mean.cost + l.cost/n, mean.arcs + float64(l.length)/n, mean.width + width/n, mean.reach + float64(l.rank)/n}
	}
	return mean
}

// send fills the paths of the last search. It stops once it has walked as many arcs as there are, since many long paths
// would take quadratic time.
func (r *router) send(sinks []int32) {
	budget := len(r.net.Arcs)
	for _, sink := range sinks {
		budget -= int(r.labels[sink].length)
		if budget < 0 {
			return
		}
		amount, start := -r.left[sink], sink
		for a := r.labels[start].arc; a >= 0; a = r.labels[start].arc {
			amount, start = min(amount, r.net.Arcs[a].Capacity-r.used[a]), r.net.Arcs[a].Tail
		}
		amount = min(amount, r.left[start])
		if amount <= 0 {
			continue
		}
		for a := r.labels[sink].arc; a >= 0; a = r.labels[r.net.Arcs[a].Tail].arc {
			r.used[a] += amount
		}
		r.left[start], r.left[sink] = r.left[start]-amount, r.left[sink]+amount
		r.routed, r.paths = r.routed+float64(amount), r.paths+1
		if cost := r.labels[sink].cost; cost != r.lastCost {
			r.levels, r.lastCost = r.levels+1, cost
		}
	}
}

type entry struct {
	cost         float64
	length, node int32
}

// A queue is a heap that uses heap.Fix alone, since Push and Pop would allocate.
type queue []entry

func (q *queue) add(e entry) {
	*q = append(*q, e)
	heap.Fix(q, len(*q)-1)
}

func (q *queue) take() entry {
	first, last := (*q)[0], len(*q)-1
	(*q)[0], *q = (*q)[last], (*q)[:last]
	if last > 0 {
		heap.Fix(q, 0)
	}
	return first
}

func (q *queue) Len() int      { return len(*q) }
func (q *queue) Swap(i, j int) { (*q)[i], (*q)[j] = (*q)[j], (*q)[i] }
func (q *queue) Push(e any)    { *q = append(*q, e.(entry)) }

func (q *queue) Pop() (e any) {
	e, *q = (*q)[len(*q)-1], (*q)[:len(*q)-1]
	return e
}

func (q *queue) Less(i, j int) bool {
	a, b := &(*q)[i], &(*q)[j]
	return a.cost < b.cost || a.cost == b.cost && a.length < b.length
}
