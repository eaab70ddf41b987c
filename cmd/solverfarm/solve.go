package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/solverfarm/solverfarm/solve"
)

const instanceFileHelp = `FILE is a DIMACS or .bbk file, - for standard input, or ARCHIVE:MEMBER for a file in a tar archive.
It may be compressed with gzip, bzip2, xz or zstd. Its p line says which problem it is.`

func newSolveCommand() *cobra.Command {
	var options solve.Options
	cmd := &cobra.Command{
		Use:   "solve FILE",
		Short: "Solve one instance and check the answer",
		Long: "Solve one instance and check the answer against its certificate.\n" + instanceFileHelp +
			"\nWith --model and --sweep, FILE is an instance of the sweep's problem, whatever that is.",
		Example: "  solverfarm solve rmf.max --solver hipr --flow rmf.flow\n  solverfarm solve rmf.max --model selector\n" +
			"  solverfarm solve new.cnf --model selector --sweep sat.toml --timeout 10m",
		Args: cobra.ExactArgs(1),
	}
	cmd.Flags().StringVar(&options.Solver, "solver", "", "the solver's `name` (default: the first that 'solverfarm list' shows for the problem)")
	cmd.Flags().StringVar(&options.Model, "model", "", "let this `model` pick the solver: a file, or a folder that train wrote")
	cmd.Flags().StringVar(&options.FeatureSet, "set", "", "the `name` of the model's feature set, if it was trained on a plain table")
	cmd.Flags().StringVar(&options.FlowPath, "flow", "", "write the flow on each arc to this `file`")
	cmd.Flags().StringVar(&options.CutPath, "cut", "", "write the source's side of a minimum cut to this `file`")
	asJSON, withSweep := jsonFlag(cmd), sweepSolverFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if withSweep.isWanted() {
			return withSweep.solve(cmd, args[0], options.Model, *asJSON)
		}
		report, err := solve.File(cmd.Context(), args[0], options)
		if err != nil {
			return err
		}
		if s := report.Selection; s != nil && s.Outside != nil {
			fmt.Fprintf(cmd.ErrOrStderr(), "Warning: outside the model's training range: %s. The pick is a guess.\n", strings.Join(s.Outside, ", "))
		}
		if *asJSON {
			return printJSON(cmd.OutOrStdout(), report)
		}
		return printSolveReport(cmd.OutOrStdout(), report)
	}
	return cmd
}

func printSolveReport(w io.Writer, report solve.Report) error {
	table := newTable(w)
	fmt.Fprintf(table, "status\t%s\n", report.Status)
	if report.Objective != nil {
		fmt.Fprintf(table, "objective\t%s\n", report.Objective)
	} else {
		fmt.Fprintf(table, "reason\t%s\n", report.Reason)
	}
	fmt.Fprintf(table, "solver\t%s\ncpu_seconds\t%.6f\nverified\t%t\n", report.Solver, report.CPUSeconds, report.Verified)
	if s := report.Selection; s != nil {
		fmt.Fprintf(table, "picked_by\t%s\npick_seconds\t%.6f\n", s.Model, s.Seconds)
	}
	for _, counter := range report.Counters {
		fmt.Fprintf(table, "%s\t%d\n", counter.Name, counter.Value)
	}
	return table.Flush()
}
