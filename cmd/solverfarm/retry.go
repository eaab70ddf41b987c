package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/solverfarm/solverfarm/coordinator"
	"github.com/solverfarm/solverfarm/jobs/queue"
	"github.com/solverfarm/solverfarm/proto/farmpb"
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
		receipt, err := retry(cmd, args[0])
		if err != nil {
			return err
		} else if *asJSON {
			return printJSON(cmd.OutOrStdout(), struct {
				Name     string `json:"name"`
				Revision uint32 `json:"revision"`
				Jobs     uint32 `json:"jobs"`
				NewJobs  uint32 `json:"new_jobs"`
			}{receipt.Name, receipt.Revision, receipt.Jobs, receipt.NewJobs})
		}
		printReceipt(cmd.OutOrStdout(), receipt, nil)
		return nil
	}
	return cmd
}

func retry(cmd *cobra.Command, name string) (*farmpb.Receipt, error) {
	farm, err := connect(cmd)
	if errors.Is(err, queue.ErrUnreachable) && flagText(cmd, "access") == "" {
		return coordinator.RetryLater(farmDir(cmd), name)
	} else if err != nil {
		return nil, err
	}
	defer farm.Close()
	return farm.Retry(cmd.Context(), name)
}
