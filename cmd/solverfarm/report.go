package main

import (
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/solverfarm/solverfarm/analysis/compare"
	"github.com/solverfarm/solverfarm/analysis/compare/publish"
	"github.com/solverfarm/solverfarm/analysis/report"
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/results/table/load"
)

func newReportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report INPUT... --out DIR",
		Short: "Rank the solvers, with the tables, tests and figures of a paper",
		Long: "Report sets bundles, tables, ASlib scenarios and BenchExec's results side by side. INPUT:SOLVER takes one\n" +
			"solver of an input. DIR gets report.html, summary.json, the figures, and each table as CSV, Markdown and LaTeX.",
		Example: "  solverfarm report quickstart.bundle --out report\n  solverfarm report runs.csv --timeout 900 --out report\n" +
			"  solverfarm report old.bundle:mine new.bundle --out report",
		Args: cobra.MinimumNArgs(1),
	}
	readOptions, output := runFlags(cmd), newReportFlags[publish.Summary](cmd)
	output.defaultTo(cmd, report.PDF)
	shift := cmd.Flags().Float64("shift", compare.DefaultShift, "the shift of the geometric mean, in seconds")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		options, err := readOptions()
		if err != nil {
			return err
		}
		if !(*shift >= 0 && *shift <= 1e6) {
			return usage.Errorf("--shift must be from 0 to 1,000,000 seconds, not %g", *shift)
		}
		debug.SetGCPercent(50) // The runs stay in memory throughout, and by default the heap would grow to twice their size.
		return output.publish(cmd, func(func(string)) (*publish.Result, error) {
			set, err := load.Runs(options, args...)
			if err != nil {
				return nil, err
			}
			return publish.Report(set, *shift), nil
		})
	}
	return cmd
}

// runFlags adds the flags that say what a plain table holds, and returns the function that reads them.
func runFlags(cmd *cobra.Command) func() (load.RunOptions, error) {
	var options load.RunOptions
	cmd.Flags().Float64Var(&options.Timeout, "timeout", 0, "the time limit in seconds, if the input records none or you want a lower one")
	cmd.Flags().BoolVar(&options.Minimize, "minimize", false, "for a plain table: compare objectives, of which less is better")
	cmd.Flags().BoolVar(&options.Maximize, "maximize", false, "for a plain table: compare objectives, of which more is better")
	cmd.MarkFlagsMutuallyExclusive("minimize", "maximize")
	return func() (load.RunOptions, error) {
		if cmd.Flags().Changed("timeout") && !(options.Timeout > 0 && options.Timeout <= 1e9) {
			return options, usage.Errorf("--timeout must be a positive number of seconds, not %g", options.Timeout)
		}
		return options, nil
	}
}
