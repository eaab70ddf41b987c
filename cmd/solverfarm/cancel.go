package main

import (
	"github.com/spf13/cobra"

	"github.com/solverfarm/solverfarm/farm"
)

func newCancelCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "cancel NAME",
		Short:   "Stop measuring a sweep",
		Long:    "Cancel stops a sweep. The farm keeps its results so far, and pull writes them as a bundle.\nTo resume the sweep, use submit or retry.",
		Example: "  solverfarm cancel quickstart",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return manage(cmd, func(m *farm.Manager) error { return m.Cancel(cmd.Context(), args[0]) })
		},
	}
	clientFlags(cmd.Flags())
	return cmd
}
