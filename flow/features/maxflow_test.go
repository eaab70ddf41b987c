package features

import (
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"github.com/solverfarm/solverfarm/flow"
	"github.com/solverfarm/solverfarm/flow/dimacs"
	"github.com/solverfarm/solverfarm/flow/internal/flowtest"
	"github.com/solverfarm/solverfarm/internal/testenv"
)

func TestPublishedSetMatchesTheAuthorsValues(t *testing.T) {
	dir, set := testenv.Data(t, "maxflow/instances"), MaxFlowPublished()
	for _, row := range flowtest.Table(t, filepath.Join(dir, "expected.csv")) {
		net, err := dimacs.ReadMaxFlow(filepath.Join(dir, row["file"]))
		if err != nil {
			t.Fatal(err)
		}
		for i, got := range set.Compute(net) {
			if want := flowtest.Number(t, row["feature_"+set.Columns[i]]); !(math.Abs(got-want) <= 1e-10*want) {
				t.Errorf("%s: %s = %v, want %v", row["file"], set.Columns[i], got, want)
			}
		}
	}
}

func TestPaperSetFollowsItsDefinitions(t *testing.T) {
	// Capacities: mean 3.2, median 2. Degrees: 2, 3, 3, 2. Balances: source +1, then -12, +7, sink +4.
	net := &flow.Network{Nodes: 4, Sink: 3, Arcs: []flow.Arc{
		{Tail: 0, Head: 1, Capacity: 1}, {Tail: 2, Head: 0, Capacity: 2}, {Tail: 1, Head: 2, Capacity: 9},
		{Tail: 1, Head: 3, Capacity: 4}, {Tail: 2, Head: 3, Capacity: 0},
	}}
	want := map[string]float64{
		"Order": 4, "Size": 5, "Density": 5.0 / 12, "AvNdDg": 1.25, "PercLoCap": 60, "PercHiCap": 40,
		"ScAvNdCap": 16.0 / 4 / 2, "ScPotNetExcess": 7 / 3.2, "AVScPotNetExcess": 7 / 3.2 / 2,
		"cvCap": math.Sqrt(50.8/4) / 3.2, "cvNdDg": math.Sqrt(1.0/3) / 2.5,
		"ScRngCap": 9 / 3.2, "ScAvCap": 1.6, "ScCapDens": 1.6 * 5 / 12,
	}
	set := MaxFlowPaper()
	for i, got := range set.Compute(net) {
		if name := set.Columns[i]; !(math.Abs(got-want[name]) < 1e-12) {
			t.Errorf("%s = %v, want %v", name, got, want[name])
		}
	}
}

func TestUndefinedFeaturesAreMissing(t *testing.T) {
	for _, set := range []Set[*flow.Network]{MaxFlowPaper(), MaxFlowPublished()} {
		for _, arcs := range [][]flow.Arc{nil, {{Head: 1}}, {{Head: 1}, {Head: 1}, {Head: 1, Capacity: 5}}} {
			values := set.Compute(&flow.Network{Nodes: 2, Sink: 1, Arcs: arcs})
			if !slices.ContainsFunc(values, math.IsNaN) || slices.Contains(values, math.Inf(1)) || values[1] != float64(len(arcs)) {
				t.Errorf("%s of %v: %v", set.Name, arcs, values)
			}
		}
	}
}

// Neither the sum nor the mean of these fits the usual types.
func TestSharesAroundAHugeMeanAreExact(t *testing.T) {
	net := &flow.Network{Nodes: 4, Sink: 3}
	for _, below := range []int64{0, 1, 1, 2} {
		net.Arcs = append(net.Arcs, flow.Arc{Tail: 1, Head: 2, Capacity: math.MaxInt64 - below})
	}
	if s := summarize(net); s.below != 1 || s.above != 1 {
		t.Errorf("%v below the mean and %v above, want one each", s.below, s.above)
	}
}

func TestMedianCapacityAgainstSorting(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		arcs, shift := make([]flow.Arc, 1+random.IntN(1<<random.IntN(12))), random.IntN(64)
		sorted := make([]int64, len(arcs))
		for i := range arcs {
			sorted[i] = random.Int64() >> shift >> (20 * random.IntN(2))
			arcs[i].Capacity = sorted[i]
		}
		slices.Sort(sorted)
		want := (float64(sorted[(len(arcs)-1)/2]) + float64(sorted[len(arcs)/2])) / 2
		if got := medianCapacity(arcs, sorted[0], sorted[len(arcs)-1]); math.Abs(got-want) > 1e-15*want {
			t.Fatalf("median %v, want %v, of %v", got, want, sorted)
		}
	}
}

func TestVersionsCoverTheSource(t *testing.T) {
	lists := slices.Concat(sourceLists(MaxFlow()), sourceLists(MinCost()))
	for _, listed := range lists {
		flowtest.SelfContained(t, listed)
	}
	flowtest.NoSourceLeftOut(t, sources, slices.Concat(lists...), "lists.go")
}

func sourceLists[N any](sets []Set[N]) (lists [][]string) {
	for _, set := range sets {
		lists = append(lists, set.sourceFiles())
	}
	return lists
}
