// Package defaults measures the default solvers on the kinds of network that applications have:
// against the other built-in solvers, and against other programs.
//
//	go test ./bench/defaults -run '^$' -bench . -benchtime 1x -v -timeout 1h
package defaults

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/solverfarm/solverfarm/flow"
	"github.com/solverfarm/solverfarm/flow/dimacs"
	"github.com/solverfarm/solverfarm/internal/proc"
	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/plugins"
	"github.com/solverfarm/solverfarm/plugins/builtin"
)

var (
	seed   = flag.Uint64("seed", 2028, "of the instances")
	rounds = flag.Int("rounds", 2, "runs of each program on each instance, of which the best counts")
)

// BenchmarkOracle reports how many times as long the default takes as the best built-in solver
// for each instance, on families that have no generator. No way of choosing could gain more than that.
func BenchmarkOracle(b *testing.B) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	for _, problem := range builtin.Plugin().Problems {
		b.Run(problem.Name, func(b *testing.B) {
			families := map[string][]family{"maxflow": maxFlowFamilies(), "mincost": minCostFamilies()}[problem.Name]
			var all []float64
			for _, f := range families {
				var ratios []float64
				for power := 11; power <= 18; power++ {
					d := &draft{Rand: rand.New(rand.NewPCG(*seed, uint64(power)))}
					f.build(d, 1<<power)
					ratios = append(ratios, defaultOverBest(b, problem, instanceOf(b, d, problem)))
				}
				fmt.Printf("| `%s` | %s | %.2f | %.2f |\n", problem.Reference, f.name, stat.GeometricMean(ratios, nil), slices.Max(ratios))
				all = append(all, ratios...)
			}
			b.ReportMetric(stat.GeometricMean(all, nil), "default/best")
			b.ReportMetric(slices.Max(all), "worst")
			b.ReportMetric(0, "ns/op")
		})
	}
}

func instanceOf(tb testing.TB, d *draft, problem plugins.Problem) plugins.Instance {
	tb.Helper()
	file, err := os.Create(filepath.Join(tb.TempDir(), "instance"))
	testenv.Must(tb, err)
	if problem.Name == "maxflow" {
		err = dimacs.WriteMaxFlow(file, d.maxFlow(), "")
	} else {
		err = dimacs.WriteMinCost(file, &d.CostNetwork, "")
	}
	testenv.Must(tb, errors.Join(err, file.Close()))
	instance, err := problem.Read(file.Name(), "")
	testenv.Must(tb, err)
	return instance
}

// defaultOverBest lets the default, which comes first, finish. The others are stopped once they have lost.
func defaultOverBest(tb testing.TB, problem plugins.Problem, instance plugins.Instance) float64 {
	tb.Helper()
	own, best := math.Inf(1), math.Inf(1)
	for range *rounds {
		for _, solver := range builtin.Plugin().Solvers {
			switch {
			case solver.Problem != problem.Name:
			case solver.Name == problem.Reference:
				own = min(own, cpuSeconds(tb, solver.New(), instance, math.Inf(1)))
				best = min(best, own)
			default:
				best = min(best, cpuSeconds(tb, solver.New(), instance, best))
			}
		}
	}
	return own / best
}

// cpuSeconds returns the time of a checked solve, or infinity if it passes a limit.
func cpuSeconds(tb testing.TB, engine plugins.Engine, instance plugins.Instance, limit float64) float64 {
	tb.Helper()
	testenv.Must(tb, engine.Load(plugins.Input{Instance: instance}))
	runtime.GC()
	started, polls := proc.CPUTime(), 0
	err := engine.Solve(func() bool {
		const pollsPerLook = 64 // Reading this clock is a system call.
		polls++
		return polls%pollsPerLook == 0 && (proc.CPUTime()-started).Seconds() > limit
	})
	spent := proc.CPUTime() - started
	if errors.Is(err, flow.ErrStopped) {
		return math.Inf(1)
	}
	_, wrong := engine.Answer()
	testenv.Must(tb, errors.Join(err, wrong))
	return spent.Seconds()
}
