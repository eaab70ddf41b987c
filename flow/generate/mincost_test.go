package generate

import (
	"crypto/sha256"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/solverfarm/solverfarm/flow"
	"github.com/solverfarm/solverfarm/flow/dimacs"
	"github.com/solverfarm/solverfarm/flow/features"
	"github.com/solverfarm/solverfarm/flow/internal/flowtest"
	"github.com/solverfarm/solverfarm/flow/mincost"
	"github.com/solverfarm/solverfarm/internal/testenv"
)

func minCostNamed(name string) minCostGenerator {
	all := MinCost()
	return all[slices.IndexFunc(all, func(g minCostGenerator) bool { return g.Name == name })]
}

func generateMinCost(t *testing.T, name string, values Values, seed uint64) *flow.CostNetwork {
	t.Helper()
	net, err := minCostNamed(name).Generate(values, seed)
	if err != nil {
		t.Fatal(err)
	}
	return net
}

func TestMinCostSeedsArePinned(t *testing.T) {
	for settings, want := range map[string]string{
		"netgen n=50 m=300 sources=3 sinks=4 supply=100 cost=50 cap=20 dear=50 capacitated=80": "b04d58dab6fe",
		"gridgen n=50 width=6 degree=5 sources=3 sinks=4 supply=100 cost=50 cap=20 expcap=1":   "ba88af3cbdf0",
		"goto n=130 m=1400 cap=1000 cost=100":                                                  "207ea4f34229",
		"gridgraph rows=5 cols=7 supply=10 cost=50 cap=20":                                     "8ac0232427c9",
		"roads side=9 depots=3 main=4":                                                         "b0857e075e40",
		"transport sources=5 sinks=7":                                                          "9e2caf70d9a6",
		"assignment n=9 degree=3":                                                              "402a9a6f4512",
		"emd side=7 blobs=2":                                                                   "26e958fc691c",
		"tracking frames=6 objects=4":                                                          "2066ff43e7d5",
	} {
		name, values, _ := strings.Cut(settings, " ")
		net := generateMinCost(t, name, flowtest.Values(t, values), 1)
		if got := fmt.Sprintf("%.6x", sha256.Sum256(fmt.Appendf(nil, "{%v %v}", net.Supply, net.Arcs))); got != want {
			t.Errorf("%s: hash %s, want %s", settings, got, want)
		}
	}
}

// Each original's instance must look like one more seed of ours, in every feature.
func TestMinCostMatchesTheOriginals(t *testing.T) {
	set, compared := features.MinCostPaper(), 0
	for _, row := range flowtest.MinCostFiles(t, testenv.Data(t, "mincost/instances")) {
		values := flowtest.MinCostValues(t, row["generator"], row["parameters"])
		if values == nil || !strings.HasSuffix(row["file"], ".min") {
			continue
		}
		original, err := dimacs.ReadMinCost(row["path"])
		if err != nil {
			t.Fatal(err)
		}
		theirs := set.Compute(original)
		if row["generator"] == "netgen" && values["sinks"] == 1 {
			// The original loses a random part of a single sink's supply.
			values["supply"] = float64(original.Supply[0])
		}
		ours := make([][]float64, len(theirs))
		for seed := range uint64(150) {
			for i, value := range set.Compute(generateMinCost(t, row["generator"], values, seed)) {
				ours[i] = append(ours[i], value)
			}
		}
		for i, want := range theirs {
			mean, deviation := stat.MeanStdDev(ours[i], nil)
			seen := want >= slices.Min(ours[i]) && want <= slices.Max(ours[i])
			rounding := 1e-9 * want
			if row["status"] == "unbalanced" && set.Columns[i] == "supply" {
				rounding = 0.5
			}
			if !seen && !(math.Abs(want-mean) <= 3.5*deviation+rounding) {
				t.Errorf("%s: %s is %g, ours %g ± %g", row["file"], set.Columns[i], want, mean, deviation)
			}
		}
		compared++
	}
	if compared < 16 {
		t.Errorf("compared only %d files", compared)
	}
}

func TestTorusShapesMatchTheOriginal(t *testing.T) {
	for size, want := range map[Size][4]int{
		{64, 512}: {16, 4, 4, 2}, {128, 1448}: {25, 5, 5, 4}, {256, 4096}: {36, 7, 9, 5},
		{512, 11585}: {64, 8, 13, 7}, {1024, 8192}: {102, 10, 4, 2}, {1024, 32768}: {102, 10, 20, 9},
	} {
		if got := newTorus(size.Nodes, size.Arcs); [4]int{got.columns, got.rows, got.across, got.down} != want {
			t.Errorf("%v: got %+v, want %v", size, got, want)
		}
	}
}

func randomMinCostValues(name string, random *random) Values {
	draw := func(least, most int) float64 { return float64(random.between(int64(least), int64(most))) }
	n := int(draw(2, 40))
	v := Values{"cost": draw(8, 50), "cap": draw(8, 50)}
	switch name {
	case "roads":
		return Values{"side": draw(2, 12), "depots": draw(1, 6), "amount": 1, "cap": draw(6, 50), "loops": draw(0, 100), "main": draw(1, 9)}
	case "transport":
		return Values{"sources": draw(1, 50), "sinks": draw(1, 50), "mass": draw(1, 9), "dims": draw(1, 3)}
	case "assignment":
		return Values{"n": float64(n), "degree": draw(0, n), "dims": draw(1, 3)}
	case "emd":
		return Values{"side": draw(1, 9), "mass": draw(1, 99), "blobs": draw(1, 12)}
	case "tracking":
		return Values{"frames": draw(1, 9), "objects": draw(1, 6), "gap": draw(1, 9), "links": draw(1, 4), "clutter": draw(0, 100)}
	case "goto":
		n *= 5
		v["n"], v["m"] = float64(n), draw(6*n, 30*n)
		return v
	case "gridgraph":
		v["rows"], v["cols"], v["supply"] = draw(1, 9), draw(2, 9), draw(1, 30)
		return v
	case "netgen":
		v["m"], v["tsources"], v["tsinks"] = draw(n, n*n), draw(0, 2), draw(0, 2)
		v["dear"], v["capacitated"] = draw(0, 100), draw(0, 100)
		if random.coin() {
			v["m"] = draw(n, 2*n)
		}
	case "gridgen":
		v["width"], v["degree"] = draw(1, n), draw(0, 8)
		v["twoway"], v["expcost"], v["expcap"] = draw(0, 1), draw(0, 1), draw(0, 1)
	}
	v["n"], v["sources"], v["sinks"], v["supply"] = float64(n), draw(1, n/2+1), draw(1, n/2+1), draw(1, 60)
	return v
}

func TestMinCostInstancesAreSound(t *testing.T) {
	for _, generator := range MinCost() {
		random, made := newRandom(7), 0
		for seed := range uint64(600) {
			values := randomMinCostValues(generator.Name, random)
			size, err := generator.Size(values)
			if err != nil {
				continue
			}
			made++
			net := generateMinCost(t, generator.Name, values, seed)
			if generator.Name == "netgen" {
				checkNetgen(t, net, values)
			}
			if generator.Name == "netgen" || generator.Name == "roads" {
				size.Arcs = min(size.Arcs, len(net.Arcs))
			}
			if got := (Size{len(net.Supply), len(net.Arcs)}); got != size {
				t.Fatalf("%s %v: made %v, announced %v", generator.Name, values, got, size)
			}
			solution, err := mincost.Solve(t.Context(), net)
			if err != nil || solution.Status != mincost.Optimal && generator.Name != "gridgraph" {
				t.Fatalf("%s %v seed %d: %+v, %v", generator.Name, values, seed, solution, err)
			}
		}
		if made < 150 {
			t.Errorf("%s accepted only %d sets of values", generator.Name, made)
		}
	}
}

func checkNetgen(t *testing.T, net *flow.CostNetwork, values Values) {
	t.Helper()
	g, seen := costNetgenOf(values), map[[2]int32]bool{}
	for _, arc := range net.Arcs {
		pair := [2]int32{arc.Tail, arc.Head}
		if seen[pair] || arc.Tail == arc.Head || int(arc.Head) < g.firstHead() || int(arc.Tail) >= g.tails() {
			t.Fatalf("%v: arc %v is repeated or forbidden", values, pair)
		}
		seen[pair] = true
	}
	var supply int64
	for _, amount := range net.Supply[:g.sources] {
		supply += amount
	}
	if supply != g.supply || len(net.Arcs) < g.arcs {
		t.Fatalf("%v: supply %d and %d arcs", values, supply, len(net.Arcs))
	}
}

func TestExponentialHasItsMeanAndSpread(t *testing.T) {
	random, draws := newRandom(1), make([]float64, 40000)
	for i := range draws {
		draws[i] = float64(roundedExponential(random, 1000))
	}
	if mean, deviation := stat.MeanStdDev(draws, nil); math.Abs(mean-1000) > 20 || math.Abs(deviation-1000) > 30 {
		t.Errorf("mean %g and deviation %g, want 1000 for both", mean, deviation)
	}
}

func TestMinCostRefusals(t *testing.T) {
	for settings, cause := range map[string]string{
		"netgen n=9 m=8 supply=1 cost=1 cap=1":                       "m is below n",
		"netgen n=4 m=8 supply=1 cost=1 cap=1":                       "above 7",
		"netgen n=9 m=9 sources=2 supply=1 cost=1 cap=1":             "supply is below sources",
		"gridgen n=4 width=2 degree=1 sinks=4 supply=1 cost=1 cap=1": "more sources and sinks",
		"goto n=64 m=100 cap=8 cost=8":                               "6n..n^(5/3)",
		"gridgraph rows=9 cols=9 supply=1e12 cost=1e9 cap=1":         "overflow",
	} {
		name, values, _ := strings.Cut(settings, " ")
		_, err := minCostNamed(name).Size(flowtest.Values(t, values))
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v, want %q", settings, err, cause)
		}
	}
}
