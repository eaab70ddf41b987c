// Package solve does the work of the commands that handle one instance of a built-in problem.
// Errors that bad input causes are marked for package usage.
package solve

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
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
}

// File solves the instance at a path that dimacs.Open accepts, and checks the answer.
func File(ctx context.Context, path string, options Options) (Report, error) {
	in, err := open(path)
	if err != nil {
		return Report{}, err
	}
	defer in.Close()
	solver, err := builtin.Plugin().Solver(in.problem.Name, cmp.Or(options.Solver, in.problem.Reference))
	if err != nil {
		return Report{}, err
	}
	engine := solver.New()
	outputs, err := options.outputs(path, in.problem, engine)
	if err != nil {
		return Report{}, err
	}
	instance, err := in.read()
	if err != nil {
		return Report{}, usage.Mark(err)
	}
	answer, cpu, err := run(ctx, engine, instance)
	if err != nil {
		return Report{}, fmt.Errorf("%s: %w", solver.Name, err)
	}
	report := Report{
		Status: strings.ToLower(answer.Outcome.String()), Reason: answer.Reason,
		Problem: in.problem.Name, Solver: solver.Name, CPUSeconds: cpu.Seconds(),
		Verified: answer.Certified, Counters: zip(solver.Counters, answer.Counters),
	}
	if answer.Outcome == plugins.Optimal {
		report.Objective = new(json.Number(answer.Objective))
	}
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
	if err := engine.Load(plugins.Input{Instance: instance, Seed: 1}); err != nil {
		return plugins.Answer{}, 0, usage.Mark(err)
	}
	runtime.GC() // A collection that loading began would be charged to the solver.
	stop := func() bool { return ctx.Err() != nil }
	started := proc.CPUTime()
	err := engine.Solve(stop)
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

type output struct {
	path  string
	write func(io.Writer) error
}

func (o Options) outputs(input string, problem plugins.Problem, engine plugins.Engine) ([]output, error) {
	var outputs []output
	if writer, ok := engine.(builtin.FlowWriter); ok && o.FlowPath != "" {
		outputs = append(outputs, output{o.FlowPath, writer.WriteFlow})
	} else if o.FlowPath != "" {
		return nil, usage.Errorf("%s solvers write no flow", problem.Name)
	}
	if writer, ok := engine.(builtin.CutWriter); ok && o.CutPath != "" {
		outputs = append(outputs, output{o.CutPath, writer.WriteCut})
	} else if o.CutPath != "" {
		return nil, usage.Errorf("%s solvers write no cut", problem.Name)
	}
	if len(outputs) == 2 && sameFile(o.FlowPath, o.CutPath) {
		return nil, usage.Errorf("%s cannot hold both the flow and the cut", o.CutPath)
	}
	for _, out := range outputs {
		if out.path == "-" {
			return nil, usage.Errorf("standard output is for the report: name a file for the flow or the cut")
		}
		if holdsInput(out.path, input) {
			return nil, usage.Errorf("%s is the instance, and will not be overwritten", out.path)
		}
	}
	return outputs, nil
}

// holdsInput reports whether the input is read from the file at path: directly, as an archive's member, or as standard input.
func holdsInput(path, input string) bool {
	if input == "-" {
		input = "/dev/stdin"
	}
	colon := strings.LastIndexByte(input, ':')
	return sameFile(path, input) || colon > 0 && sameFile(path, input[:colon])
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return a == b || errA == nil && errB == nil && os.SameFile(first, second)
}

func (o output) save() error {
	file, err := os.Create(o.path)
	if err != nil {
		return usage.Mark(err)
	}
	return errors.Join(buffered(file, o.write), file.Close())
}

func buffered(w io.Writer, write func(io.Writer) error) error {
	buffer := bufio.NewWriterSize(w, 64<<10)
	if err := write(buffer); err != nil {
		return err
	}
	return buffer.Flush()
}
