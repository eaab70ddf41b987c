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

// solutionGrace is how long a heuristic has, after its budget, to print what the validator needs.
const solutionGrace = time.Second

// Run times solvers on the loaded instances.
func (s *server) Run(_ context.Context, request *pluginpb.RunRequest) (*pluginpb.RunResponse, error) {
	response := &pluginpb.RunResponse{}
	started := time.Now()
	for position, run := range request.Runs {
		s.progress.Set(plugins.Untimed(position))
		result, err := s.run(run, time.Duration(request.WallLimitNanos))
		if err != nil {
			return nil, err
		}
		response.Results = append(response.Results, result)
		if result.Status != pluginpb.Status_OK || result.Answer.Outcome != plugins.Optimal || time.Since(started) > plugins.CallTime {
			break
		}
	}
	return response, nil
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
