package main

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/spf13/cobra"

	"github.com/solverfarm/solverfarm/farm/slurm"
	"github.com/solverfarm/solverfarm/internal/usage"
)

func newSlurmErrorsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "errors",
		Short:   "Show the errors and warnings in the logs of SLURM jobs",
		Example: "  solverfarm slurm errors",
		Args:    cobra.NoArgs,
	}
	clientFlags(cmd.Flags())
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		out := cmd.OutOrStdout()
		logs, err := slurm.FindErrors(logsDir(cmd, flagText(cmd, "logs")))
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return usage.Errorf("there are no logs (%w): name their folder with --logs", err)
		case err != nil:
			return err
		case *asJSON:
			return printJSON(out, logs)
		}
		for _, found := range logs {
			fmt.Fprintln(out, found.Log)
			for _, line := range found.Lines {
				fmt.Fprintln(out, "   ", line)
			}
		}
		_, err = fmt.Fprintf(out, "%s with errors or warnings\n", count(len(logs), "log"))
		return err
	}
	return cmd
}
