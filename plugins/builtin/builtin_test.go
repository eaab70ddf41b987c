package builtin

import (
	"errors"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/solverfarm/solverfarm/internal/proc"
	"github.com/solverfarm/solverfarm/plugins"
)

func rmf(tb testing.TB, values ...float64) (plugins.Instance, int64) {
	tb.Helper()
	generator, err := maxFlow().offer().problem.Generator("rmf")
	if err != nil {
		tb.Fatal(err)
	}
	memory, estimateErr := generator.Estimate(values)
	instance, err := generator.Generate(values, 1)
	err = errors.Join(estimateErr, err)
	if err != nil {
		tb.Fatal(err)
	}
	return instance, memory
}

func run(tb testing.TB, engine plugins.Engine, instance plugins.Instance) plugins.Answer {
	err := errors.Join(engine.Load(plugins.Input{Instance: instance}), engine.Solve(func() bool { return false }))
	answer, answerErr := engine.Answer()
	err = errors.Join(err, answerErr)
	if err != nil || !answer.Certified {
		tb.Fatalf("%+v: %v", answer, err)
	}
	return answer
}

func TestMaxFlowRunsAgreeAndAllocateNothing(t *testing.T) {
	instances := make([]plugins.Instance, 2)
	instances[0], _ = rmf(t, 2, 6, 1, 10000)
	instances[1], _ = rmf(t, 2, 6, 7, 7)
	for _, solver := range maxFlow().solvers {
		engine := solver.New()
		run(t, engine, instances[0])
		answer := run(t, engine, instances[1])
		if answer.Objective != "28" || len(answer.Counters) != len(solver.Counters) {
			t.Errorf("%s: %+v, want a flow of 28", solver.Name, answer)
		}
		allocations := testing.AllocsPerRun(5, func() { run(t, engine, instances[0]) })
		if allocations > 0 {
			t.Errorf("%s: %v allocations a run", solver.Name, allocations)
		}
	}
}

func TestMaxFlowEstimateCoversEverySolver(t *testing.T) {
	for _, solver := range maxFlow().solvers {
		for _, values := range [][]float64{{1, 20000, 1, 1e12}, {20, 10, 1, 1e12}} {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			instance, estimate := rmf(t, values...)
			run(t, solver.New(), instance)
			runtime.ReadMemStats(&after)
			if used := int64(after.TotalAlloc - before.TotalAlloc); used > estimate || used < estimate/3 {
				t.Errorf("%s on rmf %v: %d bytes, estimated as %d", solver.Name, values, used, estimate)
			}
		}
	}
}

func TestSplitLeavesOutEarlierWorkAndTimeOffTheCore(t *testing.T) {
	spin := func(length time.Duration) {
		for until := proc.CPUTime() + length; proc.CPUTime() < until; {
			continue
		}
	}
	var s split
	s.prepare()
	spin(5 * time.Millisecond)
	before := proc.CPUTime()
	s.start()
	spin(time.Millisecond)
	time.Sleep(20 * time.Millisecond)
	s.take()
	if used := proc.CPUTime() - before; s.elapsed < time.Millisecond || s.elapsed > used {
		t.Errorf("split at %v, after %v of CPU time", s.elapsed, used)
	}
}

func TestEverySolverHasItsOwnVersion(t *testing.T) {
	var versions []string
	for _, solver := range Plugin().Solvers {
		if version := solver.Version(); version == "" || slices.Contains(versions, version) {
			t.Errorf("%s has the version %q", solver.Name, version)
		}
		versions = append(versions, solver.Version())
	}
}

func BenchmarkTinyMaxFlowRun(b *testing.B) {
	instance, _ := rmf(b, 2, 6, 1, 10000)
	for _, solver := range maxFlow().solvers {
		b.Run(solver.Name, func(b *testing.B) {
			for engine := solver.New(); b.Loop(); {
				run(b, engine, instance)
			}
		})
	}
}
