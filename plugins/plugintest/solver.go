package plugintest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/solverfarm/solverfarm/plugins/host"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
	"github.com/solverfarm/solverfarm/results"
)

const (
	rounds = 3
	// longRun is the time from which differences between runs are more than noise.
	longRun = 10 * time.Millisecond
	// idleTime is how long a plugin is watched between calls.
	idleTime = 200 * time.Millisecond
)

func (c *checker) checkSolver(solver *pluginpb.Solver) error {
	var wanted []*pluginpb.InstanceRequest
	for position := range c.Cases {
		request, err := c.request(position)
		if err != nil {
			return err
		}
		wanted = append(wanted, request)
	}
	_, err := c.load(wanted...)
	if err != nil {
		return err
	}
	for position := range c.Cases {
		err := cmp.Or(c.checkRuns(solver, position), c.checkFile(position))
		if err != nil {
			return fmt.Errorf("%v: %w", c.Cases[position], err)
		}
	}
	for position := range slices.Backward(c.Cases) { // An engine's buffers must fit in either order.
		_, err := c.solve(solver, position)
		if err != nil {
			return fmt.Errorf("%v, after other instances: %w", c.Cases[position], err)
		}
	}
	return c.checkIdle()
}

func (c *checker) checkRuns(solver *pluginpb.Solver, position int) error {
	times := make([]time.Duration, rounds)
	for round := range times {
		var err error
		times[round], err = c.solve(solver, position)
		if err != nil {
			return fmt.Errorf("run %d: %w", round+1, err)
		}
	}
	if times[0] >= longRun && slices.Max(times[1:]) < times[0]/20 {
		return fmt.Errorf("the same run took %v: later runs inherit the work of the first", times)
	}
	if whole := slices.Min(times); whole >= longRun && c.Budget == 0 {
		return c.checkStopping(solver, position, whole)
	}
	return nil
}

func (c *checker) checkStopping(solver *pluginpb.Solver, position int, whole time.Duration) error {
	limit := (whole / 10).Nanoseconds()
	for _, run := range []*pluginpb.Run{{TimeoutNanos: limit}, {TimeoutNanos: patience.Nanoseconds(), CutoffNanos: limit}} {
		result, err := c.run(solver, position, run)
		if err != nil {
			return fmt.Errorf("it did not stop at its limit: %w", err)
		}
		if _, want := run.Limit(); result.Status != want || time.Duration(result.CpuNanos) > whole*2/3 {
			return fmt.Errorf("it did not stop at its limit of %v: it ended as %s after %v, and a whole run takes %v",
				time.Duration(limit), result.Status.Word(), time.Duration(result.CpuNanos), whole)
		}
		_, err = c.solve(solver, position)
		if err != nil {
			return fmt.Errorf("after it was stopped: %w", err)
		}
	}
	return nil
}

func (c *checker) run(solver *pluginpb.Solver, position int, run *pluginpb.Run) (*pluginpb.RunResult, error) {
	run.Instance, run.Solver, run.Settings, run.Seed = uint32(position), solver.Name, c.Settings, 1
	response, err := c.plugin.Run(c.ctx, host.Guard{StepLimit: patience},
		&pluginpb.RunRequest{Runs: []*pluginpb.Run{run}, WallLimitNanos: (patience + 10*c.Budget).Nanoseconds()})
	if err != nil {
		return nil, err
	}
	return response.Results[0], nil
}

// solve checks one whole run, and returns its time.
func (c *checker) solve(solver *pluginpb.Solver, position int) (time.Duration, error) {
	before := c.plugin.CPUTime()
	result, err := c.run(solver, position, &pluginpb.Run{TimeoutNanos: cmp.Or(c.Budget, patience).Nanoseconds(), Anytime: c.Budget > 0})
	if err != nil {
		return 0, err
	}
	took, used := time.Duration(result.CpuNanos), c.plugin.CPUTime()-before
	switch {
	case result.Status != pluginpb.Status_OK:
		return 0, fmt.Errorf("it ended as %s: %s", result.Status.Word(), result.Reason)
	case len(result.Metrics) != len(solver.Metrics):
		return 0, fmt.Errorf("it gave %d values for %d metrics", len(result.Metrics), len(solver.Metrics))
	case len(result.Counters) != len(solver.Counters):
		return 0, fmt.Errorf("it gave %d values for %d counters", len(result.Counters), len(solver.Counters))
	case used > 0 && took > used+3*longRun: // The kernel reports children's time in hundredths of a second.
		return 0, fmt.Errorf("it reported %v of CPU time, but its process used %v", took, used)
	case took == 0 && used > longRun:
		return 0, errors.New("it reported no CPU time")
	}
	return took, c.checkAnswer(position, result.Answer)
}

func (c *checker) checkAnswer(position int, answer *pluginpb.Answer) error {
	if answer.Text() == "" {
		return errors.New("its answer has no objective")
	}
	instance := &c.Cases[position]
	instance.Objective = cmp.Or(instance.Objective, answer.Text())
	if c.Budget == 0 && !results.Agree(&farmpb.Sweep{}, answer, &pluginpb.Answer{Objective: instance.Objective}) {
		return fmt.Errorf("it answered %s, not %s", answer.Text(), instance.Objective)
	}
	return nil
}

func (c *checker) checkFile(position int) error {
	if c.Cases[position].Generator != "" {
		return nil
	}
	original, err := os.ReadFile(c.Cases[position].Path)
	if copied, _ := os.ReadFile(c.copyOf(position)); err == nil && !bytes.Equal(original, copied) {
		return errors.New("it changed the instance's file")
	}
	return err
}

// checkIdle finds work that goes on after Solve, which would be charged to later runs.
func (c *checker) checkIdle() error {
	before := c.plugin.CPUTime()
	time.Sleep(idleTime)
	if used := c.plugin.CPUTime() - before; used > idleTime/20 {
		return fmt.Errorf("it used %v of CPU time between calls: a goroutine or thread is still at work", used)
	}
	return nil
}
