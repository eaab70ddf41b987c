package main

import (
	"github.com/spf13/cobra"
)

func newCancelCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "cancel NAME",
		Short:   "Stop measuring a sweep",
		Long:    "Its results so far stay, and can be pulled. Submitting it again, or retry, resumes it.",
		Example: "  solverfarm cancel quickstart",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			f, err := connect(cmd)
			if err != nil {
				return err
			}
			defer f.Close()
			return f.Cancel(cmd.Context(), args[0])
		},
	}
	clientFlags(cmd.Flags())
	return cmd
}
