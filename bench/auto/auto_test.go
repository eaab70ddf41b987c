// Package auto compares `solve --solver auto` with the default solver on instances that its models were not trained on.
//
//	go test ./bench/auto -run '^$' -bench . -benchtime 1x -v
package auto

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"slices"
	"testing"
	"time"

	"github.com/solverfarm/solverfarm/analysis/learn"
	"github.com/solverfarm/solverfarm/flow"
	"github.com/solverfarm/solverfarm/internal/proc"
	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/plugins"
	"github.com/solverfarm/solverfarm/plugins/builtin"
	"github.com/solverfarm/solverfarm/solve"
)

var (
	seed = flag.Uint64("seed", 2, "of the instances; 1 served to choose the models' solvers and caution")
	each = flag.Bool("each", false, "print every instance's times")
)

// An outcome has one instance's CPU seconds.
type outcome struct {
	recipe
	picked, best string
	// auto includes pick, which is the features and the model's answer.
	single, auto, oracle, pick float64
}

// BenchmarkHeldOut reports the time of auto and of the oracle as multiples of the default solver's.
// Auto is to be the default only where both intervals of the new families lie below 1, and none of the others above it.
func BenchmarkHeldOut(b *testing.B) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	for _, problem := range builtin.Plugin().Problems {
		for _, group := range []struct {
			name    string
			recipes func(testing.TB, plugins.Problem) []recipe
		}{{"families", newFamilies}, {"sizes", largerSizes}, {"files", originalFiles}} {
			b.Run(problem.Name+"/"+group.name, func(b *testing.B) {
				c := newContest(b, problem)
				var outcomes []outcome
				for _, r := range group.recipes(b, problem) {
					outcomes = append(outcomes, c.measure(r))
				}
				report(b, problem, outcomes)
			})
		}
	}
}

type contest struct {
	tb       testing.TB
	single   string
	selector *solve.Selector
	solvers  []string
	engines  map[string]plugins.Engine
}

func newContest(tb testing.TB, problem plugins.Problem) *contest {
	selector, err := solve.AutoSelector(problem)
	if err != nil {
		tb.Fatal(err)
	}
	c := &contest{tb: tb, single: problem.Reference, selector: selector, engines: map[string]plugins.Engine{}}
	for _, solver := range builtin.Plugin().Solvers {
		if solver.Problem == problem.Name {
			c.solvers, c.engines[solver.Name] = append(c.solvers, solver.Name), solver.New()
		}
	}
	return c
}

// measure lets the default solver and the pick finish. The others matter only to the oracle, so they are stopped once they
// have lost. Where the pick is the default, one time serves for both, and auto differs by the pick's cost alone.
func (c *contest) measure(r recipe) outcome {
	instance, err := r.make()
	if err != nil {
		c.tb.Fatalf("%s: %v", r.name, err)
	}
	runtime.GC()
	o := outcome{recipe: r, best: c.single, pick: math.Inf(1)}
	const rounds, longRun = 3, 0.02
	least := map[string]float64{}
	for round := 0; round == 0 || round < rounds && least[c.single] < longRun; round++ {
		started := proc.CPUTime()
		picked, _ := c.selector.Pick(instance)
		o.picked, o.pick = picked.Name, min(o.pick, (proc.CPUTime()-started).Seconds())
		for _, name := range c.solvers {
			limit := math.Inf(1)
			if name != c.single && name != o.picked {
				limit = least[o.best]
			}
			if seconds := c.time(r, instance, name, limit); round == 0 || seconds < least[name] {
				least[name] = seconds
			}
			if least[name] < least[o.best] {
				o.best = name
			}
		}
	}
	o.single, o.auto, o.oracle = least[c.single], least[o.picked]+o.pick, least[o.best]
	return o
}

// time returns the CPU seconds of a checked solve, or infinity if it was stopped.
func (c *contest) time(r recipe, instance plugins.Instance, name string, limit float64) float64 {
	engine := c.engines[name]
	if err := engine.Load(plugins.Input{Instance: instance}); err != nil {
		c.tb.Fatalf("%s on %s: %v", name, r.name, err)
	}
	begun := time.Now()
	stop := func() bool { return time.Since(begun).Seconds() > limit }
	started := proc.CPUTime()
	err := engine.Solve(stop)
	spent := proc.CPUTime() - started
	if errors.Is(err, flow.ErrStopped) {
		return math.Inf(1)
	}
	if _, wrong := engine.Answer(); err != nil || wrong != nil {
		c.tb.Fatalf("%s on %s: %v", name, r.name, errors.Join(err, wrong))
	}
	return spent.Seconds()
}

func report(b *testing.B, problem plugins.Problem, outcomes []outcome) {
	var families []string
	var picks []float64
	departures, worst := 0, outcomes[0]
	for _, o := range outcomes {
		if *each {
			fmt.Printf("%s: %s %.6f, picked %s %.6f, best %s %.6f\n", o.name, problem.Reference, o.single, o.picked, o.auto, o.best, o.oracle)
		}
		if o.picked != problem.Reference {
			departures++
		}
		if o.auto/o.single > worst.auto/worst.single {
			worst = o
		}
		families, picks = append(families, o.family), append(picks, o.pick)
	}
	b.Logf("%d instances, %d picks other than %s; the worst is %s on %s, with %.2f",
		len(outcomes), departures, problem.Reference, worst.picked, worst.name, worst.auto/worst.single)
	compare := func(name string, seconds func(outcome) float64) (geometric, total float64) {
		var logarithms, own, single []float64
		var groups []int
		for _, o := range outcomes {
			logarithms, groups = append(logarithms, math.Log(seconds(o)/o.single)), append(groups, slices.Index(families, o.family))
			own, single = append(own, seconds(o)), append(single, o.single)
		}
		// The intervals draw whole families, since the question is about the next one.
		random := rand.New(rand.NewPCG(1, 1))
		mean := learn.Mean(logarithms, groups, random)
		sum, _ := learn.Ratio(own, single, groups, random)
		b.Logf("%-6s geometric mean %.3f (%.3f to %.3f), total %.3f (%.3f to %.3f)",
			name, math.Exp(mean.Value), math.Exp(mean.Low), math.Exp(mean.High), sum.Value, sum.Low, sum.High)
		return math.Exp(mean.Value), sum.Value
	}
	geometric, total := compare("auto", func(o outcome) float64 { return o.auto })
	compare("oracle", func(o outcome) float64 { return o.oracle })
	b.ReportMetric(geometric, "geometric-mean")
	b.ReportMetric(total, "total")
	b.ReportMetric(1e6*testenv.Median(picks), "µs-pick")
	b.ReportMetric(0, "ns/op")
}
