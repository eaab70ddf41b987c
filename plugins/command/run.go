package command

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"
	"time"

	"github.com/solverfarm/solverfarm/plugins"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

const (
	// solutionGrace is how long a heuristic has, after its budget, to print what the validator needs.
	solutionGrace = time.Second
	// signalDelay is how much later than a solver this process may learn of the same signal.
	signalDelay = 2 * time.Millisecond
)

// Run times solvers on the loaded instances.
func (s *server) Run(_ context.Context, request *pluginpb.RunRequest) (*pluginpb.RunResponse, error) {
	response := &pluginpb.RunResponse{}
	started := time.Now()
	for position, run := range request.Runs {
		s.progress.Set(plugins.Untimed(position))
		s.signalled(0) // One from before this run cannot have reached it.
		result, err := s.run(run, time.Duration(request.WallLimitNanos))
		if err != nil {
			return nil, err
		}
		s.discardIfSignalled(run, result)
		response.Results = append(response.Results, result)
		if result.Status != pluginpb.Status_OK || result.Answer.Outcome != plugins.Optimal || time.Since(started) > plugins.CallTime {
			break
		}
	}
	return response, nil
}

// discardIfSignalled covers a scheduler that signals every process of a job. A solver may catch
// that and exit in good order, with an answer that is not its best.
func (s *server) discardIfSignalled(run *pluginpb.Run, result *pluginpb.RunResult) {
	var patience time.Duration
	if result.Status == pluginpb.Status_CRASH || run.Anytime && result.CpuNanos < run.TimeoutNanos {
		patience = signalDelay
	}
	if s.signalled(patience) {
		result.Status, result.Interrupted, result.Answer = pluginpb.Status_CRASH, true, nil
		result.Reason = "its job was signalled to stop while it ran"
	}
}

func (s *server) signalled(patience time.Duration) bool {
	if patience > 0 && len(s.signals) == 0 {
		time.Sleep(patience)
	}
	select {
	case <-s.signals:
		return true
	default:
		return false
	}
}

func (s *server) run(run *pluginpb.Run, wallLimit time.Duration) (*pluginpb.RunResult, error) {
	if int(run.Instance) >= len(s.instances) || s.instances[run.Instance] == nil {
		return nil, fmt.Errorf("instance %d is not loaded", run.Instance)
	}
	input, solver := s.instances[run.Instance], s.solvers[run.Solver]
	if solver == nil {
		return nil, fmt.Errorf("there is no command %q", run.Solver)
	}
	t, err := solver.task(input, run)
	if err != nil {
		return nil, err
	}
	stdout := &spool{path: filepath.Join(s.dir, "output")}
	defer stdout.close()
	t.stdout, t.wallLimit = stdout, wallLimit
	if run.Anytime && s.validator != nil {
		t.grace = solutionGrace
	}
	ended, err := s.supervisor.run(t)
	if err != nil {
		return nil, err
	}
	output, err := stdout.bytes()
	if err != nil {
		return nil, err
	}
	result, solution := solver.judge(run, ended, output)
	if result.Status != pluginpb.Status_OK || s.validator == nil {
		return result, nil
	}
	if err := stdout.keep(len(solution)); err != nil {
		return nil, err
	}
	return result, s.validate(result, input, stdout.path, wallLimit)
}

// validate changes the result unless the validator accepts the solver's output.
func (s *server) validate(result *pluginpb.RunResult, input *instance, output string, wallLimit time.Duration) error {
	t, err := s.validator.taskOn(input, "{output}", output, "{objective}", result.Answer.Text())
	if err != nil {
		return err
	}
	var said bytes.Buffer
	t.stdout, t.wallLimit, t.outputLimit = &said, wallLimit, reportLimit
	ended, err := s.supervisor.run(t)
	if err != nil {
		return err
	}
	failure := ended.failure(0)
	if failure == "" {
		return nil
	}
	result.Status = pluginpb.Status_WRONG
	if ended.fault != "" || ended.status.Signaled() { // It gave no verdict.
		result.Status, result.Interrupted = pluginpb.Status_CRASH, ended.interrupted()
	}
	result.Reason = ended.stderr.After(withOutput("the validator "+failure, said.Bytes()))
	return nil
}
