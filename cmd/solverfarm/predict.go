package main

import (
	"github.com/spf13/cobra"

	"github.com/solverfarm/solverfarm/analysis/selector"
	"github.com/solverfarm/solverfarm/analysis/selector/publish"
)

func newPredictCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "predict MODEL INPUT...",
		Short: "Pick a solver for each instance with a trained model",
		Long: "Prints CSV with the columns Instances and solver, and schedule if the model shares the time among solvers.\n" +
			"MODEL is the file that 'solverfarm train' wrote, or its folder.\n" +
			"INPUT is bundles, tables or ASlib scenarios; features match by name, and results are optional. Standard error\n" +
			"lists the instances outside the training range. If there are results, it also says how good the picks are.",
		Example: "  solverfarm predict selector/model new.csv > picks.csv",
		Args:    cobra.MinimumNArgs(2),
	}
	readTable, asJSON := forceFlag(cmd, tableFlags(cmd)), jsonFlag(cmd)
	outside := cmd.Flags().Bool("outside", false, "add a column that names the features outside the training range")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		model, err := selector.Load(args[0])
		if err != nil {
			return err
		}
		input, err := readTable(args[1:]...)
		if err != nil {
			return err
		}
		prediction, err := publish.Predict(model, input)
		if err != nil {
			return err
		}
		if *asJSON {
			err = printJSON(cmd.OutOrStdout(), prediction)
		} else {
			err = prediction.WriteCSV(cmd.OutOrStdout(), *outside)
		}
		if err != nil {
			return err
		}
		return prediction.Page.WriteText(cmd.ErrOrStderr())
	}
	return cmd
}
