package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/solverfarm/solverfarm/analysis/compare"
	"github.com/solverfarm/solverfarm/analysis/compare/publish"
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/results/table/load"
)

// errRegression ends a comparison whose interval lies above --fail-above.
var errRegression = errors.New("a regression")

func newCompareCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compare A B",
		Short: "Say whether solver B is faster than solver A",
		Long: "Compare pairs two solvers' runs by instance, and gives the ratio of B's time to A's with its 95% interval.\nA and B are " +
			"INPUT or INPUT:SOLVER, where an input is a bundle, a table, an ASlib scenario or BenchExec's results.",
		Example: "  solverfarm compare quickstart.bundle:hipr quickstart.bundle:pseudoflow\n  solverfarm compare old.csv new.csv --timeout 60 --fail-above 1.05",
		Args:    cobra.ExactArgs(2),
	}
	readOptions, asJSON := runFlags(cmd), jsonFlag(cmd)
	failAbove := cmd.Flags().Float64("fail-above", 0, "exit with status 3 if the whole interval lies above this ratio, such as 1.05")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		options, err := readOptions()
		if err != nil {
			return err
		}
		checked := cmd.Flags().Changed("fail-above")
		if checked && !(*failAbove > 0) {
			return usage.Errorf("--fail-above must be a ratio above 0, such as 1.05, not %g", *failAbove)
		}
		pair, err := load.ReadPair(options, args[0], args[1])
		if err != nil {
			return err
		}
		changes := compare.ChangesOf(pair.Set, pair.Controls)
		if *asJSON {
			err = printJSON(cmd.OutOrStdout(), changes)
		} else {
			err = publish.WriteChanges(cmd.OutOrStdout(), changes)
		}
		switch {
		case err != nil || !checked:
			return err
		case changes.Groups < compare.LeastGroups:
			return usage.Errorf("--fail-above could never fail on so few instances. %s", changes.Doubt)
		case float64(changes.Low) > *failAbove:
			return fmt.Errorf("%w: the ratio is at least %.4g, which is above %g", errRegression, changes.Low, *failAbove)
		}
		return nil
	}
	return cmd
}
