package features

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/solverfarm/solverfarm/flow"
	"github.com/solverfarm/solverfarm/flow/generate"
)

func wantFeatures[N any](t *testing.T, set Set[N], net N, want map[string]float64) {
	t.Helper()
	values := set.Compute(net)
	for name, wanted := range want {
		if got := values[slices.Index(set.Columns, name)]; !(math.Abs(got-wanted) <= 1e-9*wanted) {
			t.Errorf("%s = %v, want %v", name, got, wanted)
		}
	}
}

func TestQuickMinCostFollowsItsDefinitions(t *testing.T) {
	// Only the supply of 32 is usable of an unlimited capacity, so the typical one is √(2·32).
	net := &flow.CostNetwork{Supply: []int64{32, 0, -30, -2}, Arcs: []flow.CostArc{
		{Head: 1, Capacity: 2, Cost: 1}, {Tail: 1, Head: 2, Capacity: flow.Unlimited, Cost: 7},
	}}
	wantFeatures(t, MinCostQuick(), net, map[string]float64{
		"nodes": 4, "arcs": 2, "supply": 32, "load": 4, "load_per_node": 1, "load_per_terminal": 4.0 / 3, "cost": 3, "cost_spread": 1,
	})
}

// A circulation has no supplies, and must not pass for a network with nothing to route.
func TestNegativeCostsAndLowerBoundsCountAsLoad(t *testing.T) {
	net := &flow.CostNetwork{Supply: make([]int64, 8), Arcs: []flow.CostArc{
		{Head: 1, Capacity: 9, Cost: -1}, {Tail: 1, Head: 2, Lower: 1, Capacity: 9}, {Tail: 2, Capacity: 9},
	}}
	wantFeatures(t, MinCostQuick(), net, map[string]float64{"load": 2, "load_per_terminal": 0.5})
}

func TestQuickMaxFlowFollowsItsDefinitions(t *testing.T) {
	net := &flow.Network{Nodes: 6, Sink: 5, Arcs: []flow.Arc{
		{Head: 4, Capacity: 16}, {Tail: 4, Head: 3, Capacity: 1}, {Tail: 1, Head: 5, Capacity: 1}, {Tail: 1, Head: 2, Capacity: 16},
	}}
	wantFeatures(t, MaxFlowQuick(), net, map[string]float64{
		"nodes": 6, "arcs": 4, "degree": 4.0 / 6, "terminal_arcs": 2.0 / 6, "terminal_balance": 20.0 / 5, "terminal_capacity": 25.0 / 4 / 4,
		"capacity": 4, "capacity_spread": 2, "span": 2, "span_spread": 1, "length": 3, "one_way": 0.5,
	})
}

func TestQuickFeaturesAreNeverInfinite(t *testing.T) {
	extreme := []flow.CostArc{{Head: 1, Lower: math.MinInt64, Capacity: flow.Unlimited, Cost: -1 << 50}, {}}
	for _, values := range [][]float64{
		MinCostQuick().Compute(&flow.CostNetwork{}),
		MinCostQuick().Compute(&flow.CostNetwork{Supply: []int64{1, -1}}),
		MinCostQuick().Compute(&flow.CostNetwork{Supply: []int64{1 << 61, -1 << 61}, Arcs: extreme}),
		MaxFlowQuick().Compute(&flow.Network{Nodes: 2, Sink: 1}),
		MaxFlowQuick().Compute(&flow.Network{Nodes: 2, Sink: 1, Arcs: []flow.Arc{{}, {Head: 1, Capacity: math.MaxInt64}}}),
	} {
		if slices.ContainsFunc(values, func(x float64) bool { return math.IsInf(x, 0) || x < 0 }) || math.IsNaN(values[0]) {
			t.Errorf("got %v", values)
		}
	}
}

func TestSampleCoversBlocksAndPeriodsEvenly(t *testing.T) {
	places := make([]int, 1<<21)
	for i := range places {
		places[i] = i
	}
	for _, total := range []int{0, 1, 64, 65, 100, 4096, 10000, 1 << 20, 1 << 21} {
		var taken []int
		even := 0
		for place := range sample(places[:total]) {
			taken, even = append(taken, *place), even+1-*place%2
		}
		size := min(total, max(64, min(int(math.Sqrt(float64(total))), 1024)))
		if len(taken) != size || math.Abs(float64(2*even-size)) > 3*math.Sqrt(float64(size)) {
			t.Errorf("of %d: %d taken, %d of them even", total, len(taken), even)
		}
		for i, place := range taken {
			if place < i*total/size || place > (i+1)*total/size {
				t.Errorf("of %d: number %d is at %d", total, i, place)
			}
		}
	}
}

func TestTheOrderOfArcsChangesQuickFeaturesOnlyByChance(t *testing.T) {
	grid, err := generate.Gridgen().Generate(generate.Values{"n": 4096, "width": 64, "degree": 8, "supply": 5000, "cost": 1000, "cap": 100}, 1)
	if err != nil {
		t.Fatal(err)
	}
	wantAlikeInAnyOrder(t, MinCostQuick(), grid, grid.Arcs)
	frames, err := generate.RMF().Generate(generate.Values{"a": 32, "b": 64}, 1)
	if err != nil {
		t.Fatal(err)
	}
	// The few terminal arcs are in a sample or not.
	wantAlikeInAnyOrder(t, MaxFlowQuick(), frames, frames.Arcs, "terminal_arcs", "terminal_balance", "terminal_capacity", "one_way")
}

func wantAlikeInAnyOrder[N, A any](t *testing.T, set Set[N], net N, arcs []A, except ...string) {
	t.Helper()
	want, random := set.Compute(net), rand.New(rand.NewPCG(1, 1))
	for range 5 {
		random.Shuffle(len(arcs), func(i, j int) { arcs[i], arcs[j] = arcs[j], arcs[i] })
		for i, got := range set.Compute(net) {
			if name := set.Columns[i]; !slices.Contains(except, name) && !(math.Abs(math.Log(got/want[i])) < 0.4) {
				t.Errorf("%s = %v, but %v in the generator's order", name, got, want[i])
			}
		}
	}
}
