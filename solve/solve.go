// Package solve does the work of the commands that handle one instance of a built-in problem.
// Errors that bad input causes are marked for package usage.
package solve

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"strings"
	"time"

	"github.com/solverfarm/solverfarm/internal/proc"
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/plugins"
	"github.com/solverfarm/solverfarm/plugins/builtin"
)

// Options says how to solve. The zero value runs the problem's default solver and writes no file.
type Options struct {
	Solver string
	// Model names a model that picks the solver. FeatureSet is needed only where the model leaves its set in doubt.
	Model, FeatureSet string
	// FlowPath and CutPath name files for the solution.
	FlowPath, CutPath string
}

// Report is the checked result of a solve.
type Report struct {
	Status string `json:"status"`
	// Objective is nil if there is no optimum, and Reason then says why.
	Objective  *json.Number  `json:"objective"`
	Reason     string        `json:"reason,omitempty"`
	Problem    string        `json:"problem"`
	Solver     string        `json:"solver"`
	CPUSeconds float64       `json:"cpu_seconds"`
	Verified   bool          `json:"verified"`
	Counters   Fields[int64] `json:"counters"`
	// Selection is nil unless a model picked the solver.
	Selection *Selection `json:"selection,omitempty"`
}

// File solves the instance at a path that dimacs.Open accepts, and checks the answer.
func File(ctx context.Context, path string, options Options) (Report, error) {
	err := options.check()
	if err != nil {
		return Report{}, err
	}
	in, err := open(path)
	if err != nil {
		return Report{}, err
	}
	defer in.Close()
	choice, err := options.choice(in.problem)
	if err != nil {
		return Report{}, err
	}
	// All of a problem's solvers write the same files, so this need not wait for the pick.
	_, err = options.outputs(path, in.problem, choice.solver.New())
	if err != nil {
		return Report{}, err
	}
	read := in.read
	if choice.selector != nil {
		read = in.readForFeatures
	}
	instance, err := read()
	if err != nil {
		return Report{}, usage.Mark(err)
	}
	solver, selection := choice.pick(instance)
	engine := solver.New()
	answer, cpu, err := run(ctx, engine, instance)
	if err != nil {
		return Report{}, fmt.Errorf("%s: %w", solver.Name, err)
	}
	report := Report{
		Status: strings.ToLower(answer.Outcome.String()), Reason: answer.Reason,
		Problem: in.problem.Name, Solver: solver.Name, CPUSeconds: cpu.Seconds(),
		Verified: answer.Certified, Counters: zip(solver.Counters, answer.Counters), Selection: selection,
	}
	if selection != nil {
		report.CPUSeconds += selection.Seconds
	}
	if answer.Outcome == plugins.Optimal {
		report.Objective = new(json.Number(answer.Objective))
	}
	if shifter, ok := engine.(builtin.Shifter); ok {
		report.Objective = new(json.Number(shifter.FileObjective()))
	}
	outputs, err := options.outputs(path, in.problem, engine)
	for _, out := range outputs {
		if answer.Outcome != plugins.Optimal { // An older file must not pass for this instance's.
			out.write = func(w io.Writer) error {
				_, err := fmt.Fprintln(w, "c", report.Status)
				return err
			}
		}
		err = errors.Join(err, out.save())
	}
	return report, err
}

// run times the same span as a worker does.
func run(ctx context.Context, engine plugins.Engine, instance plugins.Instance) (plugins.Answer, time.Duration, error) {
	// A collection would be charged to the solver, and find next to nothing to free.
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	err := engine.Load(plugins.Input{Instance: instance, Seed: 1})
	if err != nil {
		return plugins.Answer{}, 0, usage.Mark(err)
	}
	stop := func() bool { return ctx.Err() != nil }
	started := proc.CPUTime()
	err = engine.Solve(stop)
	cpu := proc.CPUTime() - started
	if err != nil {
		return plugins.Answer{}, 0, cmp.Or(context.Cause(ctx), err)
	}
	answer, err := engine.Answer()
	if err != nil {
		err = fmt.Errorf("the answer is wrong: %w", err)
	}
	return answer, cpu, err
}
