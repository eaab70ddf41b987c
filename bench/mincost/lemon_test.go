// Package mincost compares the minimum-cost flow solvers with LEMON's, side by side:
//
//	go test ./bench/mincost -run '^$' -bench . -benchtime 1x -timeout 0
package mincost

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/solverfarm/solverfarm/flow/mincost"
)

var (
	lemonPath = flag.String("lemon", "", "a built examples/peers/lemon_mincost.cpp; by default it is compiled")
	limit     = flag.Duration("limit", 20*time.Second, "time after which a solve is stopped")
	rounds    = flag.Int("rounds", 3, "solves of each instance, of which the fastest counts")
	sample    = flag.Int("sample", 180, "instances drawn from the paper's grid")
	seed      = flag.Uint64("seed", 2027, "seed of the instances")
)

var targets = map[string]float64{"ns": 2, "cs2": 1.7, "ssp": 2, "cas": 2, "scc": 1.5, "mmcc": 1.5, "cat": 1.5}

func cancelsCycles(solver string) bool { return solver == "scc" || solver == "mmcc" || solver == "cat" }

// BenchmarkBaseline runs instances of 1,024 to 65,536 nodes; cycle cancelling gets those of 8,200 arcs or fewer.
func BenchmarkBaseline(b *testing.B) { compareAll(b, baseline(*seed), 8200, true) }

// BenchmarkGrid runs a sample of the paper's grid; cycle cancelling gets those of 2,100 arcs or fewer.
func BenchmarkGrid(b *testing.B) { compareAll(b, gridSample(*sample, *seed), 2100, false) }

func compareAll(b *testing.B, recipes []recipe, smallArcs int, showRows bool) {
	lemon, all := buildLemon(b), write(b, recipes)
	for _, algorithm := range mincost.Algorithms()[1:] { // LEMON has nothing like blend.
		b.Run(algorithm.Name, func(b *testing.B) {
			instances := slices.DeleteFunc(slices.Clone(all), func(in instance) bool {
				return cancelsCycles(algorithm.Name) && len(in.net.Arcs) > smallArcs
			})
			ours, theirs := race(b, lemon, algorithm, instances)
			report(b, instances, ours, theirs, showRows)
			b.ReportMetric(targets[algorithm.Name], "target")
		})
	}
}

// race alternates between the two sides. No instance is solved twice in a row, which would train the
// branch predictor, and a solve that was stopped or took seconds is not repeated.
func race(b *testing.B, lemon string, algorithm mincost.Algorithm, instances []instance) (ours, theirs []timing) {
	solver := algorithm.NewSolver()
	runOurs := func(some []instance) []timing { return timeOurs(b, solver, some, *limit) }
	runTheirs := func(some []instance) []timing { return timeLemon(b, lemon, algorithm.Name, some, *limit) }
	ours, theirs = runOurs(instances), runTheirs(instances)
	var quick []instance
	var places []int
	for i, in := range instances {
		if !ours[i].stopped() && !theirs[i].stopped() && max(ours[i].seconds, theirs[i].seconds) < 2 {
			quick, places = append(quick, in), append(places, i)
		}
	}
	keepFastest := func(best, again []timing) {
		for k, i := range places {
			best[i].seconds = min(best[i].seconds, again[k].seconds)
		}
	}
	for range *rounds - 1 {
		keepFastest(ours, runOurs(quick))
		keepFastest(theirs, runTheirs(quick))
	}
	return ours, theirs
}

// report gives geometric means of LEMON's time over ours. Where LEMON was stopped the ratio is a lower
// bound. Where both were, there is no ratio, and the instance is counted as undecided. Infeasible
// instances, which are in no table, are a family of their own and stay out of the overall mean.
func report(b *testing.B, instances []instance, ours, theirs []timing, showRows bool) {
	ratios := map[string][]float64{}
	var bounds, undecided float64
	for i, in := range instances {
		ratio := theirs[i].seconds / ours[i].seconds
		verdict := fmt.Sprintf("%.2f×", ratio)
		switch {
		case ours[i].stopped() && !theirs[i].stopped():
			b.Fatalf("%s: only ours was stopped, and leaving it out would flatter us: raise -limit", in.name)
		case ours[i].stopped():
			undecided, verdict = undecided+1, "no ratio: both were stopped"
		case theirs[i].stopped():
			bounds, verdict = bounds+1, "at least "+verdict+": LEMON was stopped"
		case ours[i].answer != theirs[i].answer:
			b.Fatalf("%s: we say %s, LEMON says %s", in.name, ours[i].answer, theirs[i].answer)
		}
		if showRows || ours[i].stopped() {
			fmt.Printf("%-18s ours %10.6f s  LEMON %10.6f s  %s\n", in.name, ours[i].seconds, theirs[i].seconds, verdict)
		}
		if ours[i].answer == "infeasible" {
			ratios["infeasible"] = append(ratios["infeasible"], ratio)
		} else if !ours[i].stopped() {
			ratios[in.family], ratios["all"] = append(ratios[in.family], ratio), append(ratios["all"], ratio)
		}
	}
	for _, family := range slices.Sorted(maps.Keys(ratios)) {
		b.ReportMetric(stat.GeometricMean(ratios[family], nil), "x-"+family)
	}
	if len(ratios["all"]) > 0 {
		b.ReportMetric(slices.Min(ratios["all"]), "x-worst")
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(len(instances)), "instances")
	b.ReportMetric(bounds, "bounds")
	b.ReportMetric(undecided, "undecided")
}
