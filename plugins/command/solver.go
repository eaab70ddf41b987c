package command

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/solverfarm/solverfarm/plugins"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

// solver turns a run into a task, and the task's ending into a result.
type solver struct {
	program            *program
	objective, seconds *pattern // Nil if it prints none.
	exitCodes          []int32
	outputLimit        int64
}

func newSolver(config *farmpb.SolverCommand, program *program) (*solver, error) {
	if program == nil {
		return nil, errors.New("it has no arguments")
	}
	s := &solver{program: program, exitCodes: config.ExitCodes, outputLimit: config.OutputLimit}
	if len(s.exitCodes) == 0 {
		s.exitCodes = []int32{0}
	}
	var objectiveErr, secondsErr error
	s.objective, objectiveErr = newPattern("objective", config.Objective)
	s.seconds, secondsErr = newPattern("seconds", config.Seconds)
	return s, errors.Join(objectiveErr, secondsErr)
}

func (s *solver) task(input *instance, run *pluginpb.Run) (task, error) {
	timeout := time.Duration(run.TimeoutNanos)
	pairs := []string{"{seed}", strconv.FormatUint(run.Seed, 10), "{timeout}", decimal(float64(timeout) / float64(time.Second))}
	for name, value := range run.Settings {
		pairs = append(pairs, "{"+name+"}", value)
	}
	t, err := s.program.taskOn(input, pairs...)
	t.outputLimit, t.terminal = s.outputLimit, run.Anytime
	switch nanos, _ := run.Limit(); {
	case run.Anytime:
		t.cpuLimit = timeout
	case s.seconds != nil: // The process also parses, which does not count against it.
		t.cpuLimit = 2*timeout + time.Second
	default:
		t.cpuLimit = time.Duration(nanos)
	}
	return t, err
}

// verdict is a status other than OK, with its reason.
type verdict struct {
	status pluginpb.Status
	reason string
}

func crash(reason string) *verdict { return &verdict{pluginpb.Status_CRASH, reason} }

func overrun(run *pluginpb.Run, status pluginpb.Status) *verdict {
	return &verdict{status, plugins.OverrunReason(run, status)}
}

// judge returns the result, and the part of the output that its answer rests on.
func (s *solver) judge(run *pluginpb.Run, ended ending, output []byte) (*pluginpb.RunResult, []byte) {
	result := &pluginpb.RunResult{CpuNanos: ended.cpu.Nanoseconds(), WallNanos: ended.wall.Nanoseconds(), PeakMemory: ended.peakMemory}
	bad := s.judgeEnding(run, ended, result)
	switch {
	case bad != nil:
	case run.Anytime:
		output, bad = s.judgeHeuristic(run, ended, output, result)
	default:
		if bad = s.judgeTime(run, output, result); bad == nil {
			bad = s.readAnswer(output, result)
		}
	}
	if bad != nil {
		if result.Status = bad.status; bad.reason != "" {
			result.Reason = ended.stderr.After(bad.reason)
		}
	}
	return result, output
}

func (s *solver) judgeEnding(run *pluginpb.Run, ended ending, result *pluginpb.RunResult) *verdict {
	switch {
	case ended.stopped == wallLimit:
		return &verdict{pluginpb.Status_TIMEOUT, ended.fault}
	case ended.stopped == cpuLimit && run.Anytime:
		return nil
	case ended.stopped == cpuLimit && s.seconds != nil:
		result.CpuNanos = run.TimeoutNanos // The process's time is of another kind than the column's.
		return &verdict{pluginpb.Status_TIMEOUT, fmt.Sprintf("killed after %v of CPU time, reading included", ended.cpu.Round(time.Millisecond))}
	case ended.stopped == cpuLimit:
		_, status := run.Limit()
		return overrun(run, status)
	}
	if failure := ended.failure(s.exitCodes...); failure != "" {
		result.Interrupted = ended.interrupted()
		return crash(failure)
	}
	return nil
}

func (s *solver) judgeTime(run *pluginpb.Run, output []byte, result *pluginpb.RunResult) *verdict {
	if s.seconds != nil {
		if bad := s.readSeconds(output, result); bad != nil {
			return bad
		}
	}
	if s.seconds != nil && result.CpuNanos > run.TimeoutNanos {
		return overrun(run, pluginpb.Status_TIMEOUT)
	}
	if nanos, status := run.Limit(); result.CpuNanos > nanos {
		return overrun(run, status)
	}
	return nil
}

func (s *solver) readSeconds(output []byte, result *pluginpb.RunResult) *verdict {
	text, err := s.seconds.last(output)
	if err != nil {
		return crash(err.Error())
	}
	if text == "" {
		return crash(s.seconds.missing(output))
	}
	seconds, err := strconv.ParseFloat(strings.TrimSuffix(text, "."), 64) // A sentence may end there.
	if err != nil || !(seconds >= 0) {
		return crash(fmt.Sprintf("reported %q, which is not a number of seconds", text))
	}
	const rounding = 10 * time.Millisecond // Many programs print two decimals.
	if used := time.Duration(result.CpuNanos); seconds > (used + used/20 + rounding).Seconds() {
		return &verdict{pluginpb.Status_WRONG, fmt.Sprintf(
			"reported %s s, but its whole process used only %v of CPU time: is that wall time, or another unit?", text, used)}
	}
	result.CpuNanos = int64(seconds*float64(time.Second) + 0.5)
	return nil
}

func (s *solver) readAnswer(output []byte, result *pluginpb.RunResult) *verdict {
	if s.objective == nil {
		result.Answer = &pluginpb.Answer{}
		return nil
	}
	text, err := s.objective.last(output)
	if err != nil {
		return crash(err.Error())
	}
	if text == "" {
		return crash(s.objective.missing(output))
	}
	result.Answer = &pluginpb.Answer{Objective: text}
	for _, outcome := range []plugins.Outcome{plugins.Infeasible, plugins.Unbounded} {
		if strings.EqualFold(text, outcome.Word()) {
			result.Answer = &pluginpb.Answer{Outcome: outcome}
		}
	}
	return nil
}

// judgeHeuristic takes the last value within the budget. The output that it returns goes on
// past the budget, where the solution may be, but not as far as another value.
func (s *solver) judgeHeuristic(run *pluginpb.Run, ended ending, output []byte, result *pluginpb.RunResult) ([]byte, *verdict) {
	spent := ended.stopped == cpuLimit || result.CpuNanos > run.TimeoutNanos
	if !spent || s.objective == nil {
		return output, s.readAnswer(output, result)
	}
	timely := output[:ended.timely]
	if ended.stopped == cpuLimit || len(timely) < len(output) {
		timely = timely[:bytes.LastIndexAny(timely, lineEnds)+1] // Half a line may hold half a number.
	}
	text, err := s.objective.last(timely)
	if text == "" && err == nil {
		return nil, &verdict{pluginpb.Status_TIMEOUT, "within its budget it " + s.objective.missing(timely)}
	}
	return output[:len(timely)+s.objective.firstOther(output[len(timely):], text)], s.readAnswer(timely, result)
}
