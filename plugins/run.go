package plugins

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/solverfarm/solverfarm/internal/proc"
	"github.com/solverfarm/solverfarm/internal/tail"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

// CallTime is how long a plugin goes on starting runs before it answers with those that it has done.
// It bounds the work that a crash takes with it.
const CallTime = 20 * time.Millisecond

// Run times solvers on the loaded instances.
func (s *Service) Run(_ context.Context, request *pluginpb.RunRequest) (*pluginpb.RunResponse, error) {
	s.heap.keepBelow(request.Memory)
	runtime.Gosched() // Let gRPC finish its housekeeping before any clock starts.
	response := &pluginpb.RunResponse{Results: make([]*pluginpb.RunResult, 0, len(request.Runs))}
	started := time.Now()
	for position, run := range request.Runs {
		s.progress.Set(Untimed(position))
		if int(run.Instance) >= len(s.instances) || s.instances[run.Instance] == nil {
			return nil, fmt.Errorf("instance %d is not loaded", run.Instance)
		}
		engine, err := s.engine(run.Solver)
		if err != nil {
			return nil, err
		}
		result := s.run(engine, position, run)
		response.Results = append(response.Results, result)
		if result.Status == pluginpb.Status_CRASH {
			delete(s.engines, run.Solver) // Its state must not spoil the next run.
		}
		s.dropEnginesIfLarge()
		if result.Status != pluginpb.Status_OK || result.Answer.Outcome != Optimal || time.Since(started) > CallTime {
			break
		}
	}
	return response, nil
}

func (s *Service) engine(name string) (Engine, error) {
	if engine, ok := s.engines[name]; ok {
		return engine, nil
	}
	solver, err := s.plugin.Solver(s.problem, name)
	if err != nil {
		return nil, err
	}
	s.engines[name] = solver.New()
	return s.engines[name], nil
}

// dropEnginesIfLarge makes a large instance cost one workspace, not one per solver.
func (s *Service) dropEnginesIfLarge() {
	if s.heap.large() {
		clear(s.engines)
		s.heap.release()
	}
}

func (s *Service) run(engine Engine, position int, run *pluginpb.Run) (result *pluginpb.RunResult) {
	result = &pluginpb.RunResult{}
	fail := func(status pluginpb.Status, reason string) *pluginpb.RunResult {
		result.Status, result.Reason = status, tail.Text(reason)
		return result
	}
	defer func() {
		if cause := recover(); cause != nil {
			fail(pluginpb.Status_CRASH, fmt.Sprint("panic: ", cause))
		}
		if result.Status != pluginpb.Status_OK && s.ownsChildren {
			proc.KillChildren()
		}
	}()
	cores := max(1, int(run.Cores))
	err := engine.Load(Input{Instance: s.instances[run.Instance], Seed: run.Seed, Settings: run.Settings, Cores: cores})
	if err != nil {
		return fail(pluginpb.Status_CRASH, err.Error())
	}
	s.heap.collectIfDue()

	limitNanos, overrun := run.Limit()
	limit := time.Duration(limitNanos)
	s.progress.Set(Timed(position))
	lap, err := s.watch.time(engine.Solve, budget{limit, run.WallClock, cores})
	s.progress.Set(Untimed(position))
	result.CpuNanos, result.WallNanos = lap.cpu.Nanoseconds(), lap.wall.Nanoseconds()

	if run.Anytime {
		limit += limit/100 + 10*time.Millisecond // A heuristic stops at its first poll after the budget.
	}
	if time.Duration(run.Spent(result)) > limit || lap.stopped && !run.Anytime {
		Overrun(run, result)
		return result
	}
	if err != nil && !lap.stopped {
		return fail(pluginpb.Status_CRASH, err.Error())
	}
	if s.ownsChildren && proc.HasChildren() {
		return fail(pluginpb.Status_CRASH, "Solve returned without waiting for a process that it started, whose time cannot be counted")
	}
	gaveUp := err != nil
	answer, err := engine.Answer()
	empty := answer.Outcome == Optimal && answer.Objective == ""
	switch {
	case gaveUp && err != nil, lap.stopped && err == nil && empty:
		return fail(overrun, "it found no solution within its budget")
	case err != nil:
		return fail(pluginpb.Status_WRONG, err.Error())
	case empty:
		return fail(pluginpb.Status_CRASH, "its answer has no objective")
	}
	result.Counters, result.Metrics = slices.Clone(answer.Counters), slices.Clone(answer.Metrics)
	result.Answer = answer.message()
	return result
}

// Overrun marks a result as that of a run which passed its time-out or cutoff. Racing stops many runs, and gives no reason.
func Overrun(run *pluginpb.Run, result *pluginpb.RunResult) {
	_, result.Status = run.Limit()
	result.Answer = nil
	if result.Status != pluginpb.Status_TIMEOUT {
		return
	}
	result.Reason = fmt.Sprintf("it needed more than %v of %s", time.Duration(run.TimeoutNanos), run.ClockName())
	result.Limit, result.LimitSize = run.TimeLimit(), run.TimeoutNanos
}
