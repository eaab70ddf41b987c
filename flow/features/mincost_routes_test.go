package features

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/solverfarm/solverfarm/flow"
)

func TestRoutesFollowTheirDefinitions(t *testing.T) {
	// Ten units go from node 0 to node 3: two over node 1 at cost 2, three over node 2 at cost 4, the rest directly at 14.
	net := &flow.CostNetwork{Supply: []int64{10, 0, 0, -10}, Arcs: []flow.CostArc{
		{Head: 3, Capacity: flow.Unlimited, Cost: 14},
		{Head: 1, Capacity: 2, Cost: 1}, {Tail: 1, Head: 3, Capacity: 4, Cost: 1},
		{Head: 2, Capacity: 6, Cost: 2}, {Tail: 2, Head: 3, Capacity: 3, Cost: 2},
	}}
	wantFeatures(t, MinCostRoutes(), net, map[string]float64{
		"number_of_arcs": 5, "load": 2,
		"source_arcs": 3, "source_arcs_needed": 3, "source_room": 1.8, "source_load": 8.0 / 5,
		"sink_arcs": 3, "sink_arcs_needed": 3, "sink_room": 1.7, "sink_load": 7.0 / 5, "least_load": 7.0 / 5,
		"route_cost": 2.0 / 5, "route_arcs": 2, "route_width": 0.2, "route_reach": 4,
		"wide_route_cost": 14.0 / 5, "wide_route_arcs": 1, "wide_route_width": 1, "wide_route_reach": 3, "detour": 19.0 / 7,
		"routed_1": 0.2, "routed_2": 0.5, "routed_4": 1, "routed_8": 1, "greedy_paths": 3, "greedy_levels": 3,
	})
}

func TestRoutesAreFiniteAndNeverRouteMoreThanTheSupply(t *testing.T) {
	set, random := MinCostRoutes(), rand.New(rand.NewPCG(1, 1))
	first := slices.Index(set.Columns, "routed_1")
	for range 2000 {
		net := &flow.CostNetwork{Supply: make([]int64, 1+random.IntN(8))}
		for node := range net.Supply {
			net.Supply[node] = random.Int64N(9) - 4
		}
		for range random.IntN(20) {
			net.Arcs = append(net.Arcs, flow.CostArc{
				Tail: random.Int32N(int32(len(net.Supply))), Head: random.Int32N(int32(len(net.Supply))),
				Lower: -3, Capacity: []int64{-2, 0, 1, 3, flow.Unlimited}[random.IntN(5)], Cost: random.Int64N(7) - 2,
			})
		}
		values := set.Compute(net)
		routed := values[first:][:4]
		if len(values) != len(set.Columns) || slices.ContainsFunc(values, func(x float64) bool { return math.IsInf(x, 0) }) ||
			!slices.IsSorted(routed) || routed[0] < 0 || routed[3] > 1 {
			t.Fatalf("%+v has the features %v", net, values)
		}
	}
}
