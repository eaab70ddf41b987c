package defaults

import (
	"math"
	"math/rand/v2"

	"github.com/solverfarm/solverfarm/flow"
)

// A family is shaped like an application, and has no generator in the farm.
type family struct {
	name string
	// build makes about that many arcs, and draws the other parameters.
	build func(d *draft, arcs int)
}

// A draft becomes a network of either problem. A maximum flow leads from node 0 to node 1.
type draft struct {
	*rand.Rand
	flow.CostNetwork
}

const source, sink = 0, 1

// nodes adds some, and returns the first.
func (d *draft) nodes(count int) int {
	d.Supply = append(d.Supply, make([]int64, count)...)
	return len(d.Supply) - count
}

func (d *draft) arc(tail, head int, capacity, cost int64) {
	d.Arcs = append(d.Arcs, flow.CostArc{Tail: int32(tail), Head: int32(head), Capacity: capacity, Cost: cost})
}

func (d *draft) upTo(most int64) int64 { return 1 + d.Int64N(most) }

// scale draws a number whose logarithm is uniform.
func (d *draft) scale(least, most int) int {
	return int(float64(least) * math.Pow(float64(most+1)/float64(least), d.Float64()))
}

func (d *draft) maxFlow() *flow.Network {
	net := &flow.Network{Nodes: len(d.Supply), Source: source, Sink: sink}
	for _, arc := range d.Arcs {
		net.Arcs = append(net.Arcs, flow.Arc{Tail: arc.Tail, Head: arc.Head, Capacity: arc.Capacity})
	}
	return net
}

func root(x int) int { return max(int(math.Sqrt(float64(x))), 2) }

// hubs makes a two-way network by preferential attachment (Barabási and Albert 1999).
func (d *draft) hubs(arcs int, capacity int64) (first, count int) {
	links := d.scale(2, 8)
	count = arcs / (2 * links)
	first = d.nodes(count)
	ends := []int{first}
	for v := first + 1; v < first+count; v++ {
		earlier := len(ends)
		for range links {
			other, width, length := ends[d.IntN(earlier)], d.upTo(capacity), d.upTo(100)
			d.arc(v, other, width, length)
			d.arc(other, v, width, length)
			ends = append(ends, v, other)
		}
	}
	return first, count
}

func minCostFamilies() []family {
	return []family{{"circulation", circulation}, {"inventory", inventory}, {"deliveries", deliveries}}
}

// circulation has no supplies, and some arcs that pay.
func circulation(d *draft, arcs int) {
	nodes, capacity, gain := arcs/d.scale(3, 16), int64(d.scale(1, 1000)), int64(d.scale(20, 400))
	d.nodes(nodes)
	for range arcs {
		d.arc(d.IntN(nodes), d.IntN(nodes), d.upTo(capacity), d.upTo(1000)-gain)
	}
}

// inventory plans production, storage and shipping between sites, period by period.
func inventory(d *draft, arcs int) {
	periods := d.scale(4, root(arcs))
	sites, factory := arcs/4/periods, d.nodes(1)
	first := d.nodes(sites * periods)
	for v := first; v < len(d.Supply); v++ {
		demand, site := d.upTo(50), (v-first)%sites
		d.Supply[factory] += demand
		d.Supply[v] = -demand
		d.arc(factory, v, 50+d.upTo(100), 20+d.upTo(100))
		d.arc(v, v-site+d.IntN(sites), d.upTo(60), d.upTo(20))
		d.arc(v, v-site+(site+1)%sites, d.upTo(60), d.upTo(20))
		if v+sites < len(d.Supply) {
			d.arc(v, v+sites, 200, d.upTo(5))
		}
	}
}

// deliveries sends goods between pairs of places in a network of hubs. A dear arc for each pair keeps that feasible.
func deliveries(d *draft, arcs int) {
	capacity := d.scale(1, 1000)
	first, count := d.hubs(arcs, int64(capacity))
	load := int64(d.scale(1, 4*capacity))
	for range d.scale(1, count/8) {
		from, to, amount := first+d.IntN(count), first+d.IntN(count), d.upTo(load)
		d.Supply[from] += amount
		d.Supply[to] -= amount
		d.arc(from, to, amount, 1000*int64(root(count)))
	}
}

func maxFlowFamilies() []family {
	return []family{{"scheduling", scheduling}, {"disjoint paths", disjoint}, {"evacuation", evacuation}}
}

// scheduling fits jobs with time windows on parallel machines, with pre-emption (Horn 1974).
func scheduling(d *draft, arcs int) {
	const length = 10
	window, machines := d.scale(4, root(arcs)), d.scale(2, 16)
	count := arcs / (window/2 + 2)
	periods := min(window+count*window/4/machines/d.scale(1, 4), arcs/4)
	jobs, first := d.nodes(2+count)+2, d.nodes(periods)
	for job := range count {
		span := 1 + d.IntN(window)
		release := d.IntN(periods - span + 1)
		d.arc(source, jobs+job, d.upTo(int64(span*length)), 0)
		for period := range span {
			d.arc(jobs+job, first+release+period, length, 0)
		}
	}
	for period := range periods {
		d.arc(first+period, sink, int64(machines*length), 0)
	}
}

// disjoint seeks paths that share no node, from inner points of a grid to its border.
func disjoint(d *draft, arcs int) {
	side := root(arcs / 5)
	first := d.nodes(2+2*side*side) + 2
	for v := range side * side {
		in, out := first+2*v, first+2*v+1
		d.arc(in, out, 1, 0)
		if x, y := v%side, v/side; min(x, y) == 0 || max(x, y) == side-1 {
			d.arc(out, sink, 1, 0)
			continue
		}
		for _, step := range []int{-side, -1, 1, side} {
			d.arc(out, in+2*step, 1, 0)
		}
	}
	for range d.scale(4, 4*side) {
		d.arc(source, first+2*d.IntN(side*side), 1, 0)
	}
}

// evacuation leads from some places in a network of hubs to some others.
func evacuation(d *draft, arcs int) {
	d.nodes(2)
	capacity := int64(d.scale(1, 1000))
	first, count := d.hubs(arcs, capacity)
	for range d.scale(1, count/8) {
		d.arc(source, first+d.IntN(count), d.upTo(20*capacity), 0)
		d.arc(first+d.IntN(count), sink, d.upTo(20*capacity), 0)
	}
}
