package main

import (
	"github.com/spf13/cobra"

	"github.com/solverfarm/solverfarm/farm"
)

func newRetryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "retry NAME",
		Short: "Measure a sweep's failures again",
		Long: "Retry makes a new revision without the failed jobs, and without the cells that crashed, were wrong\n" +
			"or ran out of memory. Times and time-outs stand. If no coordinator is running, the next one or\n" +
			"the next `run` does the measuring.",
		Example: "  solverfarm retry quickstart",
		Args:    cobra.ExactArgs(1),
	}
	asJSON := jsonFlag(cmd)
	clientFlags(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		outline, err := farm.Retry(cmd.Context(), farmPath(cmd), args[0])
		if err != nil {
			return explainMissingFarm(cmd, err)
		} else if *asJSON {
			return printJSON(cmd.OutOrStdout(), struct {
				Name     string `json:"name"`
				Revision uint32 `json:"revision"`
				Jobs     int    `json:"jobs"`
				NewJobs  uint32 `json:"new_jobs"`
			}{outline.Name, outline.Revision, outline.Jobs, outline.NewJobs})
		}
		printReceipt(cmd.OutOrStdout(), outline)
		return nil
	}
	return cmd
}
