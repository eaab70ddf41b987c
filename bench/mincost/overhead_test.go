package mincost

import (
	"testing"

	"github.com/solverfarm/solverfarm/flow/features"
	"github.com/solverfarm/solverfarm/flow/mincost"
)

// BenchmarkAroundTheSolve reports the mean CPU time, over the paper's grid, of each step that is not
// timed in a sweep. The target for the features is 300 µs.
func BenchmarkAroundTheSolve(b *testing.B) {
	recipes, set := gridSample(5**sample, *seed), features.MinCostPaper()
	solver := mincost.NS().NewSolver()
	spent := map[string]float64{}
	step := func(name string, do func() error) {
		started := cpuSeconds()
		err := do()
		if err != nil {
			b.Fatal(err)
		}
		spent[name] += cpuSeconds() - started
	}
	for _, r := range recipes {
		var in instance
		step("generate", func() error { in.net = r.generate(b); return nil })
		step("features", func() error { set.Compute(in.net); return nil })
		step("load", func() error { return solver.Load(in.net) })
		step("ns", func() error { return solver.Solve(nil) })
		step("check", func() error { return mincost.Check(in.net, solver.Solution()) })
	}
	for name, seconds := range spent {
		b.ReportMetric(1e6*seconds/float64(len(recipes)), "µs-"+name)
	}
	b.ReportMetric(0, "ns/op")
}
