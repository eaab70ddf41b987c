package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/solverfarm/solverfarm/analysis/report"
	"github.com/solverfarm/solverfarm/analysis/selector"
	"github.com/solverfarm/solverfarm/explore/schedule"
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/jobs/sweep"
	"github.com/solverfarm/solverfarm/results/runlog"
)

// sweepSolver holds the flags with which solve runs a model on any problem.
type sweepSolver struct {
	sweep, out string
	limit      time.Duration
	force      bool
}

func sweepSolverFlags(cmd *cobra.Command) *sweepSolver {
	s, flags := &sweepSolver{}, cmd.Flags()
	flags.StringVar(&s.sweep, "sweep", "", "with --model, for any problem: run the extractor and the solvers of this sweep `file`")
	flags.DurationVar(&s.limit, "timeout", 0, "with --sweep: the limit for the features and all runs together (default: the sweep's timeout)")
	flags.StringVar(&s.out, "out", "", "with --sweep: write the solver's standard output and its outputs to this `folder`")
	flags.BoolVar(&s.force, "force", false, "with --sweep: accept an extractor that has changed since the model was trained")
	for _, other := range []string{"solver", "set", "flow", "cut"} {
		cmd.MarkFlagsMutuallyExclusive("sweep", other)
	}
	return s
}

// isWanted reports whether any of its flags was given.
func (s *sweepSolver) isWanted() bool { return *s != sweepSolver{} }

const solverOutputFile = "stdout.txt"

func (s *sweepSolver) solve(cmd *cobra.Command, file, modelPath string, asJSON bool) error {
	if s.sweep == "" || modelPath == "" {
		return usage.Errorf("--sweep and --model go together, and --timeout, --out and --force need both")
	}
	model, err := selector.Load(modelPath)
	if err != nil {
		return err
	}
	spec, err := sweep.Read(s.sweep)
	if err != nil {
		return err
	}
	var folder *report.Folder
	if s.out != "" {
		folder, err = report.OpenFolder(s.out, cmd.Name(), report.SummaryFile, solverOutputFile)
		if err != nil {
			return err
		}
		defer folder.Close()
	}
	ctx := stopOnSignal(cmd, signalled)
	solved, err := schedule.Solve(ctx, schedule.Request{Model: model, Spec: spec, File: file, Limit: s.limit, Farm: farmPath(cmd), Force: s.force})
	if err != nil {
		return orCause(ctx, err)
	}
	if len(solved.Outside) > 0 {
		fmt.Fprintf(cmd.ErrOrStderr(), "Warning: outside the model's training range: %s. The pick is a guess.\n", strings.Join(solved.Outside, ", "))
	}
	if asJSON {
		err = printJSON(cmd.OutOrStdout(), solved)
	} else {
		err = printSchedule(cmd.OutOrStdout(), solved)
	}
	if err == nil && folder != nil {
		err = writeOutputs(folder, solved)
	}
	if err == nil && solved.Status != schedule.Solved {
		return errors.New("no solver has a result")
	}
	return err
}

func printSchedule(w io.Writer, r *schedule.Report) error {
	fields := newTable(w)
	fmt.Fprintf(fields, "status\t%s\n", r.Status)
	if r.Status == schedule.Solved {
		fmt.Fprintf(fields, "objective\t%s\nsolver\t%s\nchecked\t%t\n", r.Objective, r.Solver, r.Checked)
	}
	fmt.Fprintf(fields, "seconds\t%.3f of %g\n\n", r.Seconds, r.Limit)
	fmt.Fprintln(fields, "step\tallowed\tseconds\tstatus")
	for _, step := range r.Steps {
		status := strings.TrimSuffix(step.Status+": "+step.Reason, ": ")
		fmt.Fprintf(fields, "%s\t%.3f\t%.3f\t%s\n", cmp.Or(step.Solver, "(features)"), step.Allowed, step.Seconds, status)
	}
	return fields.Flush()
}

// writeOutputs replaces the folder's earlier output even if there is no result, so that no stale solution is left.
func writeOutputs(folder *report.Folder, solved *schedule.Report) error {
	if err := folder.Write(report.SummaryFile, report.JSON(solved, "  ")); err != nil {
		return err
	}
	log := solved.Log
	if log == nil {
		return folder.Commit()
	}
	if log.Partial() {
		return errors.Join(folder.Commit(), fmt.Errorf("the solver's output is above %d MiB or %d lines, so it was not kept whole and is not written", runlog.MaxBytes>>20, runlog.MaxLines))
	}
	for _, file := range append([]runlog.File{{Name: solverOutputFile, Output: log.Stdout}}, log.Files...) {
		err := folder.Write(strings.ReplaceAll(file.Name, string(filepath.Separator), "_"), func(w io.Writer) error {
			_, err := w.Write(file.Text)
			return err
		})
		if err != nil {
			return err
		}
	}
	return folder.Commit()
}
