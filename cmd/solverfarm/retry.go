package main

import (
	"github.com/spf13/cobra"

	"github.com/solverfarm/solverfarm/farm"
)

func newRetryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "retry NAME",
		Short: "Measure a sweep's failures again",
		Long: "Retry makes a new revision that measures the failed jobs again, and also the runs that crashed, were wrong,\n" +
			"ran out of memory or timed out while waiting. Other runs are kept, unless --host or --status names them.\n" +
			"If no coordinator is running, they are measured when you next start one or use `run`.",
		Example: "  solverfarm retry quickstart\n  solverfarm retry quickstart --solver dinic --status timeout",
		Args:    cobra.ExactArgs(1),
	}
	var which farm.RetryOptions
	cmd.Flags().StringVar(&which.Solver, "solver", "", "only the runs of the solver or column with this `name`")
	cmd.Flags().StringVar(&which.Host, "host", "", "the runs of this `HOST`, of any status unless --status is given")
	cmd.Flags().StringSliceVar(&which.Statuses, "status", nil, "the runs with these `statuses`, such as timeout,crash")
	asJSON := jsonFlag(cmd)
	clientFlags(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		var outline farm.Outline
		err := manage(cmd, func(m *farm.Manager) (err error) {
			outline, err = m.Retry(cmd.Context(), args[0], which)
			return err
		})
		if err != nil {
			return err
		}
		if *asJSON {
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
