package features

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/solverfarm/solverfarm/flow"
	"github.com/solverfarm/solverfarm/flow/mincost"
)

func TestTheProbeTakesFlowBack(t *testing.T) {
	// The cheapest path, 0-1-2-3 at cost 3, blocks both others. The second unit goes 0-2-1-3, at cost 7.
	net := &flow.CostNetwork{Supply: []int64{2, 0, 0, -2}, Arcs: []flow.CostArc{
		{Head: 1, Capacity: 1, Cost: 1}, {Tail: 1, Head: 2, Capacity: 1, Cost: 1}, {Tail: 2, Head: 3, Capacity: 1, Cost: 1},
		{Head: 2, Capacity: 1, Cost: 4}, {Tail: 1, Head: 3, Capacity: 1, Cost: 4},
	}}
	const unit = 1 + 11.0/5
	wantFeatures(t, MinCostRoutes(), net, map[string]float64{
		"routed_8": 0.5, "probe_routed": 1, "probe_paths": 2, "probe_scans": 6, "probe_path_arcs": 3, "probe_returns": 1, "probe_levels": 1,
		"probe_full_arcs": 5, "probe_cost": 5 / unit, "probe_cost_growth": (7 + unit) / (3 + unit), "expected_paths": 2,
	})
}

func TestTheProbeStopsAtItsBudget(t *testing.T) {
	// Each of the paths takes a search over all arcs.
	const arcs = 1000
	net := &flow.CostNetwork{Supply: []int64{arcs, -arcs}, Arcs: slices.Repeat([]flow.CostArc{{Head: 1, Capacity: 1, Cost: 1}}, arcs)}
	wantFeatures(t, MinCostRoutes(), net, map[string]float64{"probe_paths": probePasses + 1, "expected_paths": arcs})
}

func TestAProbeThatFinishesHasFoundTheOptimum(t *testing.T) {
	random, finished := rand.New(rand.NewPCG(1, 1)), 0
	for range 500 {
		net := &flow.CostNetwork{Supply: []int64{3, 2, 0, 0, 0, 0, -1, -4}}
		for range 30 {
			net.Arcs = append(net.Arcs, flow.CostArc{Tail: random.Int32N(8), Head: random.Int32N(8), Capacity: random.Int64N(4), Cost: random.Int64N(20)})
		}
		values := probeFeatures(newRouter(net), 5, 1)
		if values[slices.Index(probeColumns(), "probe_routed")] < 1 {
			continue
		}
		finished++
		solution, err := mincost.Solve(t.Context(), net)
		if err != nil {
			t.Fatal(err)
		}
		if got := 5 * values[slices.Index(probeColumns(), "probe_cost")]; math.Abs(got-float64(solution.Cost)) > 1e-9 {
			t.Fatalf("the probe's flow in %+v costs %g, and the optimum %v", net, got, solution.Cost)
		}
	}
	if finished < 100 {
		t.Errorf("only %d probes finished", finished)
	}
}
