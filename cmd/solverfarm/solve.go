package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/solverfarm/solverfarm/internal/solve"
)

const instanceFileHelp = `FILE is a DIMACS or .bbk file, - for standard input, or ARCHIVE:MEMBER for a file in a tar archive.
It may be compressed with gzip, bzip2, xz or zstd. Its p line tells the problem.`

func newSolveCommand() *cobra.Command {
	var options solve.Options
	cmd := &cobra.Command{
		Use:     "solve FILE",
		Short:   "Solve one instance and check the answer",
		Long:    "Solve one instance and check the answer against its certificate.\n" + instanceFileHelp,
		Example: "  solverfarm solve rmf.max --solver hipr --flow rmf.flow",
		Args:    cobra.ExactArgs(1),
	}
	cmd.Flags().StringVar(&options.Solver, "solver", "", "the solver's `name` (default: the problem's first)")
	cmd.Flags().StringVar(&options.FlowPath, "flow", "", "write the flow on each arc to this `file`")
	cmd.Flags().StringVar(&options.CutPath, "cut", "", "write the source's side of a minimum cut to this `file`")
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		report, err := solve.File(cmd.Context(), args[0], options)
		if err != nil {
			return err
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
	for _, counter := range report.Counters {
		fmt.Fprintf(table, "%s\t%d\n", counter.Name, counter.Value)
	}
	return table.Flush()
}
