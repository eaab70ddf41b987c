package auto

import (
	"math"
	"math/rand/v2"

	"github.com/solverfarm/solverfarm/flow"
)

// A family is shaped like an application, and has no generator in the farm, so no built-in model has seen it.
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

// roads makes a two-way grid with some streets missing, whose nodes are numbered at random half of the time.
func (d *draft) roads(arcs int, capacity int64) (first, count int) {
	side := root(arcs * 10 / 34)
	first, count = d.nodes(side*side), side*side
	number, shuffled := d.Perm(count), d.IntN(2) == 0
	join := func(a, b int) {
		if shuffled {
			a, b = number[a], number[b]
		}
		lanes, length := capacity<<d.IntN(3), int64(d.scale(10, 1000))
		d.arc(first+a, first+b, lanes, length)
		d.arc(first+b, first+a, lanes, length)
	}
	for v := range count {
		if v%side > 0 {
			join(v-1, v)
		}
		if v >= side && (v%side == 0 || d.IntN(10) < 7) {
			join(v-side, v)
		}
	}
	return first, count
}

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

type topology func(d *draft, arcs int, capacity int64) (first, count int)

func minCostFamilies() []family {
	return []family{
		{"assignment", assignment}, {"transport", transport}, {"circulation", circulation}, {"inventory", inventory},
		{"tracking", tracking}, {"roads", deliveries((*draft).roads)}, {"hubs", deliveries((*draft).hubs)},
	}
}

func assignment(d *draft, arcs int) {
	degree, cost := d.scale(3, min(64, root(arcs))), int64(d.scale(10, 100000))
	side := arcs / degree
	d.nodes(2 * side)
	for worker, job := range d.Perm(side) {
		d.Supply[worker], d.Supply[side+worker] = 1, -1
		for range degree {
			d.arc(worker, side+job, 1, d.upTo(cost))
			job = d.IntN(side)
		}
	}
}

// transport moves masses between two clouds of points, at the squared distance.
func transport(d *draft, arcs int) {
	from := max(root(arcs)/d.scale(1, 8), 2)
	to := arcs / from
	d.nodes(from + to)
	points := make([][2]int64, from+to)
	for v := range points {
		points[v] = [2]int64{d.upTo(1000), d.upTo(1000)}
	}
	for b := from; b < from+to; b++ {
		for range 3 {
			mass := d.upTo(100)
			d.Supply[d.IntN(from)] += mass
			d.Supply[b] -= mass
		}
	}
	for a := range from {
		for b := from; b < from+to; b++ {
			x, y := points[a][0]-points[b][0], points[a][1]-points[b][1]
			d.arc(a, b, flow.Unlimited, x*x+y*y)
		}
	}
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

// tracking links detections in video frames into tracks (Zhang, Li and Nevatia 2008).
func tracking(d *draft, arcs int) {
	const links = 4
	perFrame, detections := d.scale(4, root(arcs)/2), arcs/(links+3)
	first := d.nodes(2+2*detections) + 2
	tracks := int64(2 * perFrame)
	d.Supply[source], d.Supply[sink] = tracks, -tracks
	d.arc(source, sink, tracks, 0)
	for i := range detections {
		in, out := first+2*i, first+2*i+1
		d.arc(source, in, 1, 200)
		d.arc(in, out, 1, 20-d.upTo(120))
		d.arc(out, sink, 1, 200)
		for range links {
			if next := (i/perFrame+1)*perFrame + (i+d.IntN(5))%perFrame; next < detections {
				d.arc(out, first+2*next, 1, d.upTo(100))
			}
		}
	}
}

// deliveries sends goods between pairs of places. A dear arc for each pair keeps that feasible.
func deliveries(network topology) func(*draft, int) {
	return func(d *draft, arcs int) {
		capacity := d.scale(1, 1000)
		first, count := network(d, arcs, int64(capacity))
		load := int64(d.scale(1, 4*capacity))
		for range d.scale(1, count/8) {
			from, to, amount := first+d.IntN(count), first+d.IntN(count), d.upTo(load)
			d.Supply[from] += amount
			d.Supply[to] -= amount
			d.arc(from, to, amount, 1000*int64(root(count)))
		}
	}
}

func maxFlowFamilies() []family {
	return []family{
		{"matching", matching}, {"pit", pit}, {"scheduling", scheduling}, {"stereo", stereo}, {"disjoint", disjoint},
		{"roads", evacuation((*draft).roads)}, {"hubs", evacuation((*draft).hubs)},
	}
}

func matching(d *draft, arcs int) {
	degree := d.scale(2, 20)
	side := arcs / (degree + 2)
	left, right := d.nodes(2+side)+2, d.nodes(side)
	for v := range side {
		d.arc(source, left+v, 1, 0)
		d.arc(right+v, sink, 1, 0)
		for range degree {
			d.arc(left+v, right+d.IntN(side), 1, 0)
		}
	}
}

// pit finds the most valuable open pit, in which a block needs the five above it removed (Picard 1976).
func pit(d *draft, arcs int) {
	depth, ore := d.scale(3, 20), d.scale(5, 30)
	side := root(arcs / 6 / depth)
	first := d.nodes(2+side*side*depth) + 2
	for v := range side * side * depth {
		if d.IntN(100) < ore {
			d.arc(source, first+v, d.upTo(1000), 0)
		} else {
			d.arc(first+v, sink, 100, 0)
		}
		for _, step := range [][2]int{{0, 0}, {-1, 0}, {1, 0}, {0, -1}, {0, 1}} {
			x, y, z := v%side+step[0], v/side%side+step[1], v/side/side-1
			if min(x, y, z) >= 0 && max(x, y) < side {
				d.arc(first+v, first+(z*side+y)*side+x, 1e9, 0)
			}
		}
	}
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

// stereo gives each pixel one of several ordered labels (Ishikawa 2003).
func stereo(d *draft, arcs int) {
	labels, smooth := d.scale(4, 24), int64(d.scale(2, 40))
	side := root(arcs / 6 / labels)
	first := d.nodes(2+side*side*labels) + 2
	for pixel := range side * side {
		column, truth := first+pixel*labels, (pixel%side+pixel/side)*labels/(2*side)
		d.arc(source, column, 1e9, 0)
		d.arc(column+labels-1, sink, 1e9, 0)
		for label := range labels {
			v := column + label
			if label > 0 {
				d.arc(v-1, v, int64(15*min(max(label-truth, truth-label), 4))+d.upTo(80), 0)
				d.arc(v, v-1, 1e9, 0)
			}
			for _, step := range []int{min(pixel%side, 1), side * min(pixel/side, 1)} {
				if step > 0 {
					d.arc(v, v-step*labels, smooth, 0)
					d.arc(v-step*labels, v, smooth, 0)
				}
			}
		}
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

// evacuation leads from some places to some others.
func evacuation(network topology) func(*draft, int) {
	return func(d *draft, arcs int) {
		d.nodes(2)
		capacity := int64(d.scale(1, 1000))
		first, count := network(d, arcs, capacity)
		for range d.scale(1, count/8) {
			d.arc(source, first+d.IntN(count), d.upTo(20*capacity), 0)
			d.arc(first+d.IntN(count), sink, d.upTo(20*capacity), 0)
		}
	}
}
