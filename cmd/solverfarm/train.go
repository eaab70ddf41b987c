package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/solverfarm/solverfarm/analysis/selector"
	"github.com/solverfarm/solverfarm/analysis/selector/publish"
)

func newTrainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "train INPUT... --out DIR",
		Short: "Learn which solver to run on an instance",
		Long: "Trains a solver selector on bundles, tables or ASlib scenarios, and scores it by cross-validation on all instances.\n" +
			"Where time-outs decide, the selector shares the time limit among several solvers.\n" +
			"DIR gets the model for 'solverfarm predict', report.html, summary.json, test.csv and the figures.",
		Example: "  solverfarm train results --out selector\n  solverfarm train metadata.csv --out selector --model all --timeout 600",
		Args:    cobra.MinimumNArgs(1),
	}
	readTable, output := tableFlags(cmd), newReportFlags[publish.Summary](cmd, selector.ModelFile, publish.TestFile)
	var options selector.Options
	kinds := cmd.Flags().StringSlice("model", nil, fmt.Sprintf("kinds to train, with commas, of %s; or %s (default %s)", selector.Kinds(), selector.AllKinds, selector.Runtime))
	cmd.Flags().BoolVar(&options.Exhaustive, "exhaustive", false, "cross-validate every setting on every training instance, of all kinds unless --model names some; much slower")
	cmd.Flags().BoolVar(&options.Small, "small", false, "train only a runtime model of a few small trees, which picks in under a microsecond")
	cmd.Flags().Uint64Var(&options.Seed, "seed", 1, "seed of every random choice")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		options.Kinds, err = selector.ParseKinds(*kinds)
		if err != nil {
			return err
		}
		return output.publish(cmd, func(progress func(string)) (*publish.Result, error) {
			input, err := readTable(args...)
			if err != nil {
				return nil, err
			}
			study, err := selector.Train(cmd.Context(), input, options, progress)
			if err != nil {
				return nil, err
			}
			return publish.Study(study), nil
		})
	}
	return cmd
}
