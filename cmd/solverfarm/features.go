package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/solverfarm/solverfarm/solve"
)

func newFeaturesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "features FILE",
		Short:   "Compute the features of one instance",
		Long:    "Features computes the features of one instance.\n" + instanceFileHelp,
		Example: "  solverfarm features rmf.max --set published",
		Args:    cobra.ExactArgs(1),
	}
	set := cmd.Flags().String("set", "", "the feature set's `name` (default: the first that 'solverfarm list' shows for the problem)")
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		features, err := solve.Features(args[0], *set)
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(cmd.OutOrStdout(), features)
		}
		table := newTable(cmd.OutOrStdout())
		for _, feature := range features {
			fmt.Fprintf(table, "%s\t%s\n", feature.Name, feature.Text("undefined"))
		}
		return table.Flush()
	}
	return cmd
}
