package features

import (
	"cmp"
	"math"
	"slices"

	"github.com/solverfarm/solverfarm/flow"
)

// MinCostRoutes adds to the paper's features what they cannot see: how hard it is for the supply to leave its nodes,
// cross the network and enter the demand nodes. That decides the number of augmenting paths.
// Lower bounds are ignored, negative costs count as zero, and the order of the arcs breaks ties between routes.
// A typical capacity is the mean, with each arc counted up to the total supply.
//
//   - load is the supply over the typical capacity.
//   - source_arcs counts the arcs that leave the supply nodes, and source_arcs_needed those that carry each node's supply,
//     cheapest first. source_room is their capacity over the supply. source_load is what those that are too narrow for a
//     whole node's supply can carry, in typical capacities.
//   - The sink features are the same for the arcs into the demand nodes, and the least features are the lesser of the two.
//   - The route features are means over the cheapest paths to the demand nodes, or 0 without a path: the cost over 1 + the
//     mean arc cost, the arcs, the share of the demand that fits, and the nodes searched.
//   - The wide_route features are the same over arcs that carry half a mean supply, and detour says how many times dearer
//     those routes are.
//   - routed_N is the share of the supply that is routed after N greedy rounds, each of which fills the cheapest paths.
//   - greedy_paths, greedy_scans and greedy_levels count the paths, the nodes searched and the changes of the path's cost
//     in the eight rounds.
//
// The last features describe a run of successive shortest paths that stops after the work of eight passes over the
// network. That is enough to solve an easy instance.
//
//   - probe_routed is the share of the supply that it routed.
//   - probe_paths, probe_scans and probe_work count its paths, the nodes searched, and the nodes and arcs looked at.
//   - expected_paths and expected_work scale the first and the last of those up to the whole supply.
//   - probe_path_arcs is the mean length of a path. probe_returns and probe_full_arcs count the steps that took flow
//     back, and those that filled an arc.
//   - probe_cost is the cost of a unit of flow over 1 + the mean arc cost. probe_cost_growth compares the last path's
//     cost with the first's, and probe_levels counts the changes of that cost.
func MinCostRoutes() Set[*flow.CostNetwork] {
	paper := MinCostPaper()
	return Set[*flow.CostNetwork]{
		Name: "routes", Summary: "the paper's features, the arcs at the terminals, and the first steps of routing the supply",
		Columns: slices.Concat(paper.Columns, routeColumns()),
		files:   append(paper.files, "mincost_routes.go", "router.go", "probe.go"),
		compute: func(net *flow.CostNetwork) []float64 { return append(minCostFeatures(net), routeFeatures(net)...) },
	}
}

func routeColumns() []string {
	return append([]string{
		"load",
		"source_arcs", "source_arcs_needed", "source_room", "source_load",
		"sink_arcs", "sink_arcs_needed", "sink_room", "sink_load",
		"least_arcs_needed", "least_load",
		"route_cost", "route_arcs", "route_width", "route_reach",
		"wide_route_cost", "wide_route_arcs", "wide_route_width", "wide_route_reach", "detour",
		"routed_1", "routed_2", "routed_4", "routed_8", "greedy_paths", "greedy_scans", "greedy_levels",
	}, probeColumns()...)
}

func routeFeatures(net *flow.CostNetwork) []float64 {
	var supply, sources, usable, costs float64
	for _, amount := range net.Supply {
		if amount > 0 {
			supply, sources = supply+float64(amount), sources+1
		}
	}
	for i := range net.Arcs {
		usable += min(float64(net.Arcs[i].Capacity), supply)
		costs += float64(max(net.Arcs[i].Cost, 0))
	}
	if !(usable > 0) {
		return slices.Repeat([]float64{math.NaN()}, len(routeColumns()))
	}
	capacity, cost := usable/float64(len(net.Arcs)), 1+costs/float64(len(net.Arcs))
	out, in := describeTerminals(net, false), describeTerminals(net, true)

	r := newRouter(net)
	wide := r.describe(r.search(int64(math.Ceil(supply / sources / 2))))
	r.scans = 0
	sinks := r.search(1)
	cheap := r.describe(sinks)
	values := []float64{
		supply / capacity,
		out.arcs, out.needed, out.room / supply, out.narrow / capacity,
		in.arcs, in.needed, in.room / supply, in.narrow / capacity,
		min(out.needed, in.needed), min(out.narrow, in.narrow) / capacity,
		cheap.cost / cost, cheap.arcs, cheap.width, cheap.reach,
		wide.cost / cost, wide.arcs, wide.width, wide.reach, (wide.cost + cost) / (cheap.cost + cost),
	}
	for round := 1; round <= 8; round++ {
		if round > 1 && len(sinks) > 0 {
			sinks = r.search(1)
		}
		r.send(sinks)
		if round&(round-1) == 0 {
			values = append(values, r.routed/supply)
		}
	}
	values = append(values, r.paths, r.scans, r.levels)
	return append(values, probeFeatures(r, supply, cost)...)
}

// terminals sums over the arcs that leave the supply nodes, or that enter the demand nodes.
type terminals struct {
	arcs   float64
	needed float64 // arcs to carry a node's amount, cheapest first
	room   float64 // capacity, of each arc up to the node's amount
	narrow float64 // of the amount, what the arcs can carry that cannot carry it alone
}

func describeTerminals(net *flow.CostNetwork, demand bool) (t terminals) {
	var arcs []flow.CostArc // with the terminal as the tail
	for _, arc := range net.Arcs {
		if demand {
			arc.Tail = arc.Head
		}
		if amount := net.Supply[arc.Tail]; amount != 0 && amount < 0 == demand && arc.Capacity > 0 {
			arcs = append(arcs, arc)
		}
	}
	slices.SortFunc(arcs, func(a, b flow.CostArc) int {
		if a.Tail != b.Tail {
			return int(a.Tail - b.Tail)
		}
		return cmp.Or(cmp.Compare(a.Cost, b.Cost), cmp.Compare(a.Capacity, b.Capacity))
	})
	var amount, uncarried, narrow float64
	for i, arc := range arcs {
		if i == 0 || arc.Tail != arcs[i-1].Tail {
			amount = math.Abs(float64(net.Supply[arc.Tail]))
			uncarried, narrow = amount, amount
		}
		capacity := min(float64(arc.Capacity), amount)
		t.arcs, t.room = t.arcs+1, t.room+capacity
		if uncarried > 0 {
			t.needed, uncarried = t.needed+1, uncarried-capacity
		}
		if capacity < amount {
			t.narrow, narrow = t.narrow+min(narrow, capacity), max(0, narrow-capacity)
		}
	}
	return t
}
