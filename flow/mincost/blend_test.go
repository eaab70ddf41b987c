package mincost

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/solverfarm/solverfarm/flow"
	"github.com/solverfarm/solverfarm/flow/generate"
	"github.com/solverfarm/solverfarm/flow/internal/flowtest"
)

func generated(t *testing.T, recipe string) *flow.CostNetwork {
	t.Helper()
	name, settings, _ := strings.Cut(recipe, " ")
	all := generate.MinCost()
	generator := all[slices.IndexFunc(all, func(g generate.Generator[*flow.CostNetwork]) bool { return g.Name == name })]
	net, err := generator.Generate(flowtest.Values(t, settings), 1)
	if err != nil {
		t.Fatal(err)
	}
	return net
}

// dipoles puts a unit of supply and of demand at the ends of some streets.
func dipoles(t *testing.T) *flow.CostNetwork {
	net := generated(t, "roads side=70 depots=1 amount=1")
	for i := 0; i < len(net.Arcs); i += 61 {
		net.Supply[net.Arcs[i].Tail]++
		net.Supply[net.Arcs[i].Head]--
	}
	return net
}

// gainfulExpander is a circulation. With a capacity of 1 and few arcs that pay it looks like tracking, but its paths are long.
func gainfulExpander(degree int, capacity, gain int64) *flow.CostNetwork {
	const nodes = 6000
	random, net := rand.New(rand.NewPCG(1, 1)), &flow.CostNetwork{Supply: make([]int64, nodes)}
	for range degree * nodes {
		net.Arcs = append(net.Arcs, flow.CostArc{Tail: random.Int32N(nodes), Head: random.Int32N(nodes), Capacity: capacity, Cost: random.Int64N(1000) - gain})
	}
	return net
}

func withDearArc(net *flow.CostNetwork) *flow.CostNetwork {
	net.Arcs[0].Cost = 1e6
	return net
}

func TestBlendChoosesAndCertifies(t *testing.T) {
	solver := Blend().NewSolver()
	for _, c := range []struct {
		net *flow.CostNetwork
		// want has the counters that are above zero.
		want string
	}{
		{generated(t, "transport sources=300 sinks=300"), "pivots"},
		{generated(t, "tracking frames=100 objects=5"), "augmentations"},
		{generated(t, "netgen n=5000 m=40000 supply=300 cost=100 cap=100"), "relabels"},
		{generated(t, "roads side=70 depots=200 amount=1"), "pivots"},
		{generated(t, "emd side=182 mass=20"), "relabels"},
		{dipoles(t), "augmentations"},
		{gainfulExpander(6, 1, 220), "pivots augmentations"},
		{gainfulExpander(4, 50, 300), "relabels"},
		{withDearArc(generated(t, "netgen n=5000 m=40000 supply=300 cost=100 cap=100")), "pivots"},
	} {
		solution, err := solveChecked(solver, c.net)
		if err != nil || solution.Status != Optimal {
			t.Fatalf("want %s: %v, %v", c.want, solution, err)
		}
		var used []string
		for i, count := range solver.Counters() {
			if count > 0 {
				used = append(used, Blend().Counters[i])
			}
		}
		if got := strings.Join(used, " "); got != c.want {
			t.Errorf("%d nodes and %d arcs: counted %s, want %s", len(c.net.Supply), len(c.net.Arcs), got, c.want)
		}
	}
}

// Long lists are sifted by groups, in which full arcs can hide those that should enter.
func TestSiftingCertifiesNarrowDenseNetworks(t *testing.T) {
	solver, seen := NS().NewSolver(), map[Status]int{}
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 6))
		net := generated(t, "transport sources=260 sinks=45 mass=12")
		for i := range net.Arcs {
			net.Arcs[i].Capacity, net.Arcs[i].Cost = random.Int64N(2+int64(seed%4)), net.Arcs[i].Cost-int64(seed%3)*1e5
		}
		solution, err := solveChecked(solver, net)
		if sifts := solver.Counters()[5]; err != nil || sifts < 2 {
			t.Fatalf("seed %d, %d sifts: %v", seed, sifts, err)
		}
		seen[solution.Status]++
	}
	if seen[Optimal] == 0 || seen[Infeasible] == 0 {
		t.Errorf("the networks are one-sided: %v", seen)
	}
}

// Load refuses a network by this estimate.
func TestMemoryEstimateIsClose(t *testing.T) {
	for _, recipe := range []string{"roads side=200 depots=1", "transport sources=400 sinks=400", "tracking frames=2000 objects=5"} {
		net := generated(t, recipe)
		for _, algorithm := range Algorithms() {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			solver := algorithm.NewSolver()
			err := solver.Load(net)
			runtime.ReadMemStats(&after)
			const rounding = 1 << 17
			used := int64(after.TotalAlloc-before.TotalAlloc) + checkFootprint.Bytes(len(net.Supply), 0)
			if estimate := solver.plan().Bytes(len(net.Supply), len(net.Arcs)); err != nil || used > estimate+rounding || used < estimate*4/5 {
				t.Errorf("%s on %s: %d bytes, estimated as %d: %v", algorithm.Name, recipe, used, estimate, err)
			}
		}
	}
}
