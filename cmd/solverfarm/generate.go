package main

import (
	"github.com/spf13/cobra"

	"github.com/solverfarm/solverfarm/solve"
)

func newGenerateCommand() *cobra.Command {
	var recipe solve.Recipe
	cmd := &cobra.Command{
		Use:     "generate PROBLEM/GENERATOR [NAME=VALUE...]",
		Short:   "Write one generated instance in DIMACS format",
		Long:    "Generate writes one instance to standard output in DIMACS format.\n'solverfarm list' shows the generators and their parameters.",
		Example: "  solverfarm generate maxflow/rmf a=8 b=64 --seed 3 > rmf.max",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			recipe.Generator, recipe.Settings = args[0], args[1:]
			return solve.Generate(cmd.OutOrStdout(), recipe)
		},
	}
	cmd.Flags().Uint64Var(&recipe.Seed, "seed", 1, "the instance's seed, as in a bundle's instances.csv")
	cmd.Flags().StringVar(&recipe.Image, "image", "", "a PNG, JPEG or GIF `file` for maxflow/segment, in place of a synthetic picture")
	return cmd
}
