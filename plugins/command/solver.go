package command

import (
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
	"github.com/solverfarm/solverfarm/results/runlog"
)

const (
	// readingTime, and the time-out again, are what a solver that reports its own time has for parsing.
	readingTime = time.Second
	// windingUp, and a twentieth of the time-out, let a solver that stops by itself print its last values.
	windingUp = 500 * time.Millisecond
)

// solver is one column's command.
type solver struct {
	config  *farmpb.SolverCommand
	program *program
	reader  *reader
}

func newSolver(config *farmpb.SolverCommand, program *program) (*solver, error) {
	if program == nil {
		return nil, errors.New("it has no arguments")
	}
	reader, err := newReader(config)
	return &solver{config: config, program: program, reader: reader}, err
}

// experimentAt returns where an experiment's arguments go, or -1 for a solver that runs no experiments.
func (s *solver) experimentAt() int {
	return slices.Index(s.program.arguments, farmpb.ExperimentArguments)
}

// runsExperiments says that its runs only steer a search. Each comes out of a budget, so none is made twice for the
// last percent of its time.
func (s *solver) runsExperiments() bool { return s.experimentAt() >= 0 }

// attempt is a run with all that it needs.
type attempt struct {
	run    *pluginpb.Run
	solver *solver
	input  *instance
	// memory is the most that the worker could give it, and memoryLimit the sweep's limit. Either may be 0.
	memory, memoryLimit int64
	wallLimit           time.Duration
	// workDir holds a fresh run's outputs. It is empty for a stored log.
	workDir string
}

func (a attempt) task() (task, error) {
	run, config := a.run, a.solver.config
	limits, cores := a.limits(), max(1, int(run.Cores))
	pairs := []string{"{seed}", strconv.FormatUint(run.Seed, 10), "{timeout}", decimal(limits.Timeout.Seconds())}
	for _, values := range []map[string]string{config.Values, run.Settings} {
		for name, value := range values {
			pairs = append(pairs, "{"+name+"}", value)
		}
	}
	pairs = append(pairs, "{cores}", strconv.Itoa(cores))
	t, err := a.solver.program.taskOn(a.input, pairs...)
	if at := a.solver.experimentAt(); at >= 0 && err == nil {
		t.arguments = slices.Replace(t.arguments, at, at+1, run.Arguments...)
	}
	t.limits, t.cores, t.outputs = limits, cores, config.Outputs
	return t, err
}

func (a attempt) limits() runlog.Limits {
	run := a.run
	limits := runlog.Limits{
		Timeout: time.Duration(run.TimeoutNanos), Cutoff: time.Duration(run.CutoffNanos),
		WallClock: run.WallClock, Anytime: run.Anytime, Told: a.solver.program.mentions("{timeout}"),
		Wall: a.wallLimit, Memory: a.memoryLimit, Output: a.solver.config.OutputLimit,
	}
	switch nanos, status := run.Limit(); {
	case run.Anytime:
		limits.Time = limits.Timeout
	case a.solver.reader.seconds != nil:
		limits.Time = 2*limits.Timeout + readingTime
	case limits.Told && status == pluginpb.Status_TIMEOUT:
		limits.Time = limits.Timeout + limits.Timeout/20 + windingUp
	default:
		limits.Time = time.Duration(nanos)
	}
	if limits.WallClock { // The time-out is on that clock already.
		limits.Wall = 0
	}
	return limits
}
