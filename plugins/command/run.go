package command

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/solverfarm/solverfarm/plugins"
	"github.com/solverfarm/solverfarm/plugins/internal/fault"
	"github.com/solverfarm/solverfarm/plugins/trace"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
	"github.com/solverfarm/solverfarm/results/runlog"
)

const (
	// solutionGrace is how long a heuristic has, after its budget, to print what the validator needs.
	solutionGrace = time.Second
	// signalDelay is how much later than a solver this process may learn of the same signal.
	signalDelay = 2 * time.Millisecond
	// A line on a terminal costs a solver about this much more than one in a file.
	terminalLineCost = 3 * time.Microsecond
	// fewLines are not worth a second run, however short the first was.
	fewLines = 200
)

// Run times solvers on the loaded instances, or reads their stored logs again.
func (s *server) Run(_ context.Context, request *pluginpb.RunRequest) (*pluginpb.RunResponse, error) {
	response := &pluginpb.RunResponse{}
	started := time.Now()
	for position, run := range request.Runs {
		s.progress.Set(plugins.Untimed(position))
		a, err := s.attempt(request, run)
		if err != nil {
			return nil, err
		}
		obtain := s.measure
		if len(run.Replay) > 0 {
			obtain = s.replay
		}
		result, err := obtain(a)
		if err != nil {
			reason := fault.OfScratch(err)
			result = &pluginpb.RunResult{Status: pluginpb.Status_CRASH, Reason: reason, MachineFault: reason}
		}
		response.Results = append(response.Results, result)
		if result.Status != pluginpb.Status_OK || result.Answer.Outcome != plugins.Optimal || time.Since(started) > plugins.CallTime {
			break
		}
	}
	return response, nil
}

func (s *server) attempt(request *pluginpb.RunRequest, run *pluginpb.Run) (attempt, error) {
	if int(run.Instance) >= len(s.instances) || s.instances[run.Instance] == nil {
		return attempt{}, fmt.Errorf("instance %d is not loaded", run.Instance)
	}
	if s.solvers[run.Solver] == nil {
		return attempt{}, fmt.Errorf("there is no command %q", run.Solver)
	}
	return attempt{
		run: run, solver: s.solvers[run.Solver], input: s.instances[run.Instance],
		memory: request.Memory, memoryLimit: request.MemoryLimit, wallLimit: time.Duration(request.WallLimitNanos),
	}, nil
}

// replay reads a stored log under the limits that its run had.
func (s *server) replay(a attempt) (*pluginpb.RunResult, error) {
	log, err := runlog.Decode(a.run.Replay)
	if err != nil {
		return nil, err
	}
	if log.Partial() {
		return nil, fmt.Errorf("a partial log of %s cannot be read again", a.run.Solver)
	}
	result, err := s.resultOf(a, log)
	if err == nil && log.Ending.Signal != 0 { // That it was no accident was settled when it was measured.
		result.Interrupted = false
	}
	return result, err
}

// measure runs a solver and reads its log. An error is the machine's fault.
func (s *server) measure(a attempt) (*pluginpb.RunResult, error) {
	s.signalled(0) // One from before this run cannot have reached it.
	recorded, err := s.recordCompiled(a)
	if err != nil {
		return nil, err
	}
	defer recorded.close()
	stored := recorded.Shortened()
	encoded := stored.Encode() // A validator could change the files.
	a.workDir = recorded.workDir
	result, err := s.resultOf(a, &recorded.Log)
	if err != nil {
		return nil, err
	}
	result.LateFiles = slices.Concat(result.LateFiles, lateFilesOf(recorded.watched))
	result.Log, result.LogPartial = encoded, stored.Partial()
	recorded.blameMachine(result, a.memory)
	if recorded.suspended && a.run.WallClock {
		interrupt(result, "its job was suspended while it ran")
	}
	s.discardIfSignalled(a.run, result)
	return result, nil
}

// recordCompiled runs the solver, and once more if Python had to compile its modules.
func (s *server) recordCompiled(a attempt) (*recording, error) {
	files := a.solver.program.files
	cached := files.cachedBytes()
	recorded, err := s.record(a, a.input.settled[a.solver])
	if err != nil || !files.slowedByCompiling(cached, recorded.Ending.Spent()) {
		return recorded, err
	}
	recorded.close()
	return s.record(a, a.input.settled[a.solver])
}

// record runs the solver. One that may be killed with an incumbent prints to a terminal, since the C library
// and Python hold back what goes to a pipe. If the terminal has cost it over 1% of its time, the
// run is made again on a pipe, and so are its later runs on the instance. The same goes for watching it.
// earlier is the watched run that stands in for this one, or nil if this one is to be watched.
func (s *server) record(a attempt, earlier *trace.Report) (*recording, error) {
	t, err := a.task()
	if err != nil {
		return nil, err
	}
	if a.run.Anytime && s.validator != nil {
		t.grace = solutionGrace
	}
	t.terminal = a.run.Anytime || a.solver.reader.solved != nil && !a.input.printsMuch[a.solver] && !a.solver.runsExperiments()
	if earlier != nil {
		t = t.unwatched(earlier)
	}
	recorded, err := s.supervisor.run(t)
	if err != nil {
		return nil, err
	}
	stands := a.settleLateFiles(recorded, s.config.Watching.GetRuns())
	recorded.watched = cmp.Or(recorded.watched, earlier)
	if t.terminal && !a.run.Anytime && slowedByTerminal(&recorded.Log) {
		a.input.printsMuch[a.solver] = true
		stands = false
	}
	if stands {
		return recorded, nil
	}
	recorded.close()
	return s.record(a, recorded.watched)
}

func slowedByTerminal(log *runlog.Log) bool {
	const usualLine = 80
	lines := max(bytes.Count(log.Stdout.Text, []byte{'\n'}), len(log.Stdout.Text)/usualLine)
	ranToItsEnd := log.Ending.Exited() || log.Ending.Stopped == runlog.AtTimeLimit
	return ranToItsEnd && lines > fewLines && time.Duration(lines)*terminalLineCost > log.Ending.Spent()/100
}

// discardIfSignalled covers a scheduler that signals every process of a job. A solver may catch
// that and exit in good order, with an answer that is not its best.
func (s *server) discardIfSignalled(run *pluginpb.Run, result *pluginpb.RunResult) {
	var patience time.Duration
	gaveUp := result.Status == pluginpb.Status_CRASH || result.Status == pluginpb.Status_UNSOLVED
	if gaveUp || run.Anytime && run.Spent(result) < run.TimeoutNanos {
		patience = signalDelay
	}
	if s.signalled(patience) {
		interrupt(result, "its job was signalled to stop while it ran")
	}
}

func interrupt(result *pluginpb.RunResult, reason string) {
	result.Status, result.Reason, result.Interrupted = pluginpb.Status_CRASH, reason, true
	result.Answer, result.Incumbents, result.Check = nil, nil, pluginpb.Check_UNCHECKED
	result.Limit, result.LimitSize = pluginpb.Limit_NO_LIMIT, 0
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
