// Package schedule solves a new instance as a model says, with a sweep's own extractor and solvers and within one time limit.
package schedule

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/solverfarm/solverfarm/analysis/selector"
	"github.com/solverfarm/solverfarm/farm"
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/jobs"
	"github.com/solverfarm/solverfarm/jobs/sweep"
	"github.com/solverfarm/solverfarm/results/runlog"
	"github.com/solverfarm/solverfarm/results/table"
)

// A Request names what Solve works on.
type Request struct {
	Model *selector.Model
	// Spec is the sweep that the model was trained on, or one with the same solvers and extractor.
	Spec *sweep.Spec
	File string
	// Limit is for the features and all runs together, on the sweep's clock. 0 means the sweep's time-out.
	Limit time.Duration
	// Farm is the path of the farm that measured the sweep, whose trial runs then need no repeating. It may be empty.
	Farm string
	// Force accepts an extractor whose version is not the one that trained the model.
	Force bool
}

// A Report says how the instance was solved.
type Report struct {
	// Status is "ok", or else that of the last run. It is "timeout" if there was no time for any.
	Status    string `json:"status"`
	Solver    string `json:"solver"` // that gave the result, or ""
	Objective string `json:"objective"`
	// Checked says that a certificate or the sweep's validator stands behind the result.
	Checked bool `json:"checked"`
	// Seconds is what the steps took of the Limit. Preparing the sweep's programs comes before the limit.
	Seconds          float64 `json:"seconds"`
	Limit            float64 `json:"limit"`
	PreparingSeconds float64 `json:"preparing_seconds"`
	Steps            []Step  `json:"steps"`
	// Outside names the features that lie outside the training range.
	Outside []string `json:"outside"`
	// Log is what the solver with the result printed and wrote. It is nil if there is none, or if that is no command.
	Log *runlog.Log `json:"-"`
}

// Solved is the status of a step or a report that has a result.
const Solved = "ok"

// A Step is a solver's run, or the features.
type Step struct {
	Solver  string  `json:"solver,omitempty"` // "" for the features
	Allowed float64 `json:"allowed_seconds"`
	Seconds float64 `json:"seconds"`
	Status  string  `json:"status"`
	Reason  string  `json:"reason,omitempty"`
}

// Solve runs the model's presolver, computes the features, and follows the model's schedule until a solver has a result.
// An instance that no solver finishes is no error.
func Solve(ctx context.Context, r Request) (*Report, error) {
	started := time.Now()
	loaded, err := load(ctx, r)
	if err != nil {
		return nil, err
	}
	columns, err := columnsOf(r, loaded)
	if err != nil {
		return nil, err
	}
	bench, err := openBench(ctx, loaded)
	if err != nil {
		return nil, err
	}
	defer bench.close()
	limit := cmp.Or(r.Limit, time.Duration(loaded.Sweep.TimeoutNanos))
	s := solving{model: r.Model, bench: bench, columns: columns}
	s.report = &Report{Status: "timeout", Limit: limit.Seconds(), PreparingSeconds: time.Since(started).Seconds(), Outside: []string{}}
	return s.report, s.solve(ctx)
}

// load prepares the sweep with the file as its only instance, and for one run of each solver.
func load(ctx context.Context, r Request) (*jobs.Loaded, error) {
	if r.Limit < 0 || r.Limit > sweep.MaxDuration {
		return nil, usage.Errorf("the time limit must be above 0 and at most a year")
	}
	file, err := filepath.Abs(r.File)
	if err != nil {
		return nil, err
	}
	instances := sweep.Instances{Files: []string{file}}
	if at := slices.IndexFunc(r.Spec.Instances, func(t sweep.Instances) bool { return t.Files != nil }); at >= 0 {
		instances.With = r.Spec.Instances[at].With
	}
	spec := r.Spec.Clone()
	spec.Instances = []sweep.Instances{instances}
	spec.Runs, spec.Cutoff, spec.NeverCut, spec.Logs, spec.CPU = 1, 0, nil, "", ""
	// Known answers are of other instances. Without them, only a heuristic has a direction.
	spec.Answers = ""
	spec.Maximize = spec.Maximize && strings.EqualFold(spec.Measure, string(table.Objective))
	prepared, err := farm.PrepareWith(ctx, spec, farm.PrepareOptions{Farm: r.Farm})
	if err != nil {
		return nil, err
	}
	if count := prepared.Loaded().Plan.Jobs(); count != 1 {
		return nil, usage.Errorf("%s stands for %d instances: name one file", r.File, count)
	}
	return prepared.Loaded(), nil
}

// columnsOf returns the sweep's column for each of the model's solvers. It refuses a sweep that does not fit the model.
func columnsOf(r Request, loaded *jobs.Loaded) ([]int, error) {
	s := loaded.Sweep
	if s.Features == nil {
		return nil, usage.Errorf("%s has no extractor, and the model needs features", r.Spec.Path)
	}
	like := &table.Table{Name: r.Spec.Path, Problem: s.Problem, FeatureSet: s.Features.Name}
	if !r.Force {
		like.FeatureVersion = s.Features.Version
	}
	if err := like.CheckLike(r.Model.Origin, "model"); err != nil {
		return nil, err
	}
	if measure := r.Model.Measure; measure != "" && s.ByObjective != (measure == table.Objective) {
		return nil, usage.Errorf("the model was made from %s, and %s measures something else", measure, r.Spec.Path)
	}
	var names []string
	for _, column := range s.Columns {
		names = append(names, column.Name)
	}
	columns := make([]int, len(r.Model.Solvers))
	for i, name := range r.Model.Solvers {
		columns[i] = table.IndexOf(names, name)
		if columns[i] < 0 {
			return nil, usage.Errorf("the model picks the solver %s, which %s lacks: it has %s", name, r.Spec.Path, strings.Join(names, ", "))
		}
	}
	return columns, nil
}

// solving is the state of one Solve.
type solving struct {
	model   *selector.Model
	bench   *bench
	columns []int // by the model's solver
	report  *Report
}

// leastSeconds is the shortest time that a step is started for.
const leastSeconds = 0.001

func (s *solving) left() float64 { return s.report.Limit - s.report.Seconds }

func (s *solving) over() bool { return s.report.Status == Solved || s.left() < leastSeconds }

func (s *solving) add(step Step) {
	s.report.Steps = append(s.report.Steps, step)
	s.report.Seconds += step.Seconds
}

func (s *solving) solve(ctx context.Context) error {
	if scheduler := s.model.Scheduler; scheduler != nil {
		// Under a shorter limit than in training, the presolver keeps its share of it.
		share := min(1, s.report.Limit/scheduler.Limit)
		for _, run := range scheduler.Presolve {
			if err := s.run(ctx, run.Solver, share*run.Seconds); err != nil {
				return err
			}
		}
	}
	if s.over() {
		return nil
	}
	runs, err := s.plan(ctx)
	if err != nil {
		return err
	}
	for i, run := range runs {
		// A solver that gives up early leaves its time to the last one.
		if i == len(runs)-1 {
			run.Seconds = s.left()
		}
		if err := s.run(ctx, run.Solver, run.Seconds); err != nil {
			return err
		}
	}
	return nil
}

// plan computes the features, and returns the runs for the time that is then left. The features get half of the time,
// so that the model's fallback has some if they hang.
func (s *solving) plan(ctx context.Context) ([]selector.Run, error) {
	found, step, err := s.bench.features(ctx, s.left()/2)
	if err != nil {
		return nil, err
	}
	s.add(step)
	var names []string
	values, known := table.Blank(len(s.model.Features)), false
	for f, feature := range s.model.Features {
		names = append(names, feature.Name)
		if at := table.IndexOf(found.names, feature.Name); at >= 0 {
			known = true
			if !math.IsInf(found.values[at], 0) {
				values[f] = found.values[at]
			}
		}
	}
	if step.Status == Solved && !known {
		return nil, usage.Errorf("the extractor gives none of the model's features, such as %s", names[0])
	}
	picker, err := s.model.Picker(names)
	if err != nil {
		return nil, err
	}
	s.report.Outside = append(s.report.Outside, picker.Outside(values)...)
	return picker.Schedule(values, s.left()), nil
}

// run does nothing once there is a result, or no time.
func (s *solving) run(ctx context.Context, solver int, seconds float64) error {
	if s.over() {
		return nil
	}
	result, err := s.bench.run(ctx, s.columns[solver], min(max(seconds, leastSeconds), s.left()))
	if err != nil {
		return fmt.Errorf("running %s: %w", s.model.Solvers[solver], err)
	}
	s.add(result.Step)
	s.report.Status = result.Status
	if result.Status == Solved {
		s.report.Solver, s.report.Objective, s.report.Checked, s.report.Log = result.Solver, result.objective, result.checked, result.log
	}
	return nil
}
