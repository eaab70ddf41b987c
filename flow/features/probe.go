package features

import (
	"math"
	"slices"

	"github.com/solverfarm/solverfarm/flow"
)

// probePasses bounds a probe's work, in passes over the network.
const probePasses = 8

// A probe makes the first steps of successive shortest paths (Edmonds and Karp 1972). Unlike a router it takes flow
// back, and each search stops at the nearest demand, so its work foretells that of the solvers of this kind.
type probe struct {
	net *flow.CostNetwork
	adjacency
	left []int64 // by node: supply, or demand, still to route
	used []int64 // by arc
	// returns lists by node the arcs into it that have carried flow.
	returns [][]int32
	// The rest of a search's state is by node. A step is an arc, or its complement if the path goes against the arc.
	potential, distance []float64
	step                []int32
	reached, settled    []int32
	queue               queue

	work                      int // nodes and arcs looked at
	routed, paths, scans      float64
	steps, returned, filled   float64 // all steps of the paths, those against an arc, and those that fill one
	firstCost, lastCost, cost float64 // of one unit on the first path and the last, and of all the flow
	levels                    float64 // how often a path's cost differed from the one before
}

func probeColumns() []string {
	return []string{
		"probe_routed", "probe_paths", "probe_scans", "probe_work", "probe_path_arcs", "probe_returns", "probe_levels",
		"probe_full_arcs", "probe_cost", "probe_cost_growth", "expected_paths", "expected_work",
	}
}

// probeFeatures takes over the memory of a router that has finished. The paths' costs are divided by unitCost.
func probeFeatures(r *router, supply, unitCost float64) []float64 {
	net, nodes := r.net, len(r.left)
	copy(r.left, net.Supply)
	clear(r.used)
	p := &probe{
		net: net, adjacency: r.adjacency, left: r.left, used: r.used, queue: r.queue, returns: make([][]int32, nodes),
		potential: make([]float64, nodes), distance: slices.Repeat([]float64{math.Inf(1)}, nodes), step: make([]int32, nodes),
	}
	budget := probePasses * (nodes + len(net.Arcs))
	for source := range int32(nodes) {
		for p.left[source] > 0 && p.work < budget {
			sink, found := p.search(source)
			if !found {
				break
			}
			p.send(source, sink)
		}
	}
	routed, paths, work := max(p.routed, 1), max(p.paths, 1), float64(p.work)
	return []float64{
		p.routed / supply, p.paths, p.scans, work, p.steps / paths, p.returned, p.levels,
		p.filled, p.cost / routed / unitCost, (p.lastCost + unitCost) / (p.firstCost + unitCost), p.paths * supply / routed, work * supply / routed,
	}
}

// search is Dijkstra's on reduced costs, up to the nearest node with demand left.
func (p *probe) search(source int32) (sink int32, found bool) {
	for _, node := range p.reached {
		p.distance[node] = math.Inf(1)
	}
	p.reached, p.settled, p.queue = p.reached[:0], p.settled[:0], p.queue[:0]
	horizon := math.Inf(1)
	reach := func(node, step int32, distance float64) {
		if distance >= min(p.distance[node], horizon) {
			return
		}
		p.distance[node], p.step[node] = distance, step
		p.reached = append(p.reached, node)
		if p.left[node] < 0 {
			sink, found, horizon = node, true, distance
			return
		}
		p.queue.add(entry{distance, int32(len(p.settled)), node})
	}
	reach(source, 0, 0)
	for len(p.queue) > 0 && p.queue[0].cost < horizon {
		nearest := p.queue.take()
		node := nearest.node
		if nearest.cost > p.distance[node] {
			continue
		}
		p.settled = append(p.settled, node)
		p.work += 1 + len(p.from(node)) + len(p.returns[node])
		// Rounding must not make a reduced cost negative, or a path could run in a circle.
		for _, a := range p.from(node) {
			if arc := &p.net.Arcs[a]; p.used[a] < arc.Capacity {
				reach(arc.Head, a, nearest.cost+max(0, p.costOf(a)+p.potential[node]-p.potential[arc.Head]))
			}
		}
		for _, a := range p.returns[node] {
			if tail := p.net.Arcs[a].Tail; p.used[a] > 0 {
				reach(tail, ^a, nearest.cost+max(0, p.potential[node]-p.potential[tail]-p.costOf(a)))
			}
		}
	}
	p.scans += float64(len(p.settled))
	if found {
		for _, node := range p.settled {
			p.potential[node] += p.distance[node] - horizon
		}
	}
	return sink, found
}

func (p *probe) costOf(arc int32) float64 { return float64(max(p.net.Arcs[arc].Cost, 0)) }

// before returns the node before this one on its path, and the room of the step between them.
func (p *probe) before(node int32) (previous int32, room int64) {
	a := p.step[node]
	if a < 0 {
		return p.net.Arcs[^a].Head, p.used[^a]
	}
	return p.net.Arcs[a].Tail, p.net.Arcs[a].Capacity - p.used[a]
}

// send fills the path of the last search.
func (p *probe) send(source, sink int32) {
	amount := min(p.left[source], -p.left[sink])
	for node := sink; node != source; {
		previous, room := p.before(node)
		node, amount = previous, min(amount, room)
	}
	for node := sink; node != source; node, _ = p.before(node) {
		p.steps++
		a := p.step[node]
		if a < 0 {
			p.used[^a] -= amount
			p.returned++
			continue
		}
		if p.used[a] == 0 {
			p.returns[node] = append(p.returns[node], a)
		}
		p.used[a] += amount
		if p.used[a] == p.net.Arcs[a].Capacity {
			p.filled++
		}
	}
	p.left[source] -= amount
	p.left[sink] += amount

	cost := p.potential[sink] - p.potential[source]
	if p.paths == 0 {
		p.firstCost = cost
	} else if cost != p.lastCost {
		p.levels++
	}
	p.lastCost = cost
	p.cost += cost * float64(amount)
	p.routed += float64(amount)
	p.paths++
}
