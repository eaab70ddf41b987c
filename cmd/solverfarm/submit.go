package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/solverfarm/solverfarm/coordinator/client"
	"github.com/solverfarm/solverfarm/jobs"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

func newSubmitCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "submit SWEEP.toml",
		Short: "Give a sweep to the coordinator, and print its name",
		Long: "Submitting the same file again changes nothing. After an edit to the file, a program or an input,\n" +
			"it makes a new revision that measures only what is missing.",
		Example: "  solverfarm submit examples/quickstart.toml --wait",
		Args:    cobra.ExactArgs(1),
	}
	wait := cmd.Flags().Bool("wait", false, "show progress until the sweep has ended")
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		sweep, err := jobs.Load(cmd.Context(), args[0], builtinPlanner())
		if err != nil {
			return err
		}
		farm, err := connect(cmd)
		if err != nil {
			return err
		}
		defer farm.Close()
		receipt, err := farm.Submit(cmd.Context(), sweep)
		if err != nil {
			return err
		}
		printReceipt(cmd.ErrOrStderr(), receipt, sweep.Sweep)
		if *asJSON {
			err = printJSON(cmd.OutOrStdout(), sweep.Outline(receipt))
		} else {
			_, err = fmt.Fprintln(cmd.OutOrStdout(), receipt.Name)
		}
		if err != nil || !*wait {
			return err
		}
		return awaitEnd(cmd, farm, receipt)
	}
	return cmd
}

func awaitEnd(cmd *cobra.Command, farm *client.Client, receipt *farmpb.Receipt) error {
	status, err := await(cmd.Context(), cmd, farm, receipt, func(*farmpb.FarmStatus) bool { return false })
	if err != nil {
		return err
	}
	for _, failure := range client.SweepOf(status).Failures {
		printFailure(cmd.ErrOrStderr(), failure)
	}
	if status.Progress.Failed+status.Progress.Flawed > 0 {
		return errSweepFailures
	}
	return nil
}
