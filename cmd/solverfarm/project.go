package main

import (
	"github.com/spf13/cobra"

	"github.com/solverfarm/solverfarm/analysis/isa"
	"github.com/solverfarm/solverfarm/analysis/isa/publish"
)

func newProjectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "project ISA_DIR INPUT... --out DIR",
		Short: "Place new instances in an existing instance space",
		Long: "Places the instances of bundles, tables or ASlib scenarios in the space that 'solverfarm isa' stored, and\n" +
			"predicts a solver for each. Features match by name. If INPUT has results too, the predictions are scored.",
		Example: "  solverfarm project space new.csv --out placed",
		Args:    cobra.MinimumNArgs(2),
	}
	readTable, output := forceFlag(cmd, tableFlags(cmd)), newReportFlags[publish.Summary](cmd, publish.CoordinatesFile)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return output.publish(cmd, func(func(string)) (*publish.Result, error) {
			space, err := isa.LoadSpace(args[0])
			if err != nil {
				return nil, err
			}
			input, err := readTable(args[1:]...)
			if err != nil {
				return nil, err
			}
			view, err := space.Project(input)
			if err != nil {
				return nil, err
			}
			return publish.Projection(view), nil
		})
	}
	return cmd
}
