package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/solverfarm/solverfarm/coordinator/client"
	"github.com/solverfarm/solverfarm/jobs"
	"github.com/solverfarm/solverfarm/jobs/sweep"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

func newSubmitCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "submit SWEEP.toml",
		Short: "Give a sweep to the coordinator, and print its name",
		Long: "Submitting the same file again changes nothing. After an edit to the file, a program or an input,\n" +
			"it makes a new revision that measures only what is missing.",
		Example: "  solverfarm submit quickstart.toml --wait",
		Args:    cobra.ExactArgs(1),
	}
	wait := cmd.Flags().Bool("wait", false, "show progress until the sweep has ended")
	asJSON := jsonFlag(cmd)
	clientFlags(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		sweep, err := loadSweep(cmd, args[0])
		if err != nil {
			return err
		}
		farm, err := connect(cmd)
		if err != nil {
			return err
		}
		defer farm.Close()
		receipt, err := submit(cmd.Context(), cmd, farm, sweep)
		if err != nil {
			return err
		}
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

const lookingForResults = "looking for results to reuse"

func loadSweep(cmd *cobra.Command, file string) (*jobs.Loaded, error) {
	progressOf(cmd).show("reading the sweep and its files")
	spec, err := sweep.Read(file)
	if err != nil {
		return nil, err
	}
	return jobs.Load(cmd.Context(), spec, builtinPlanner())
}

// submit also says what is reused.
func submit(ctx context.Context, cmd *cobra.Command, farm *client.Client, sweep *jobs.Loaded) (*farmpb.Receipt, error) {
	progressOf(cmd).show(lookingForResults)
	receipt, err := farm.Submit(ctx, sweep)
	if err == nil {
		printReceipt(cmd.ErrOrStderr(), receipt, sweep.Sweep)
	}
	return receipt, err
}

func awaitEnd(cmd *cobra.Command, farm *client.Client, receipt *farmpb.Receipt) error {
	status, err := await(cmd.Context(), cmd, farm, receipt.Name, func(*farmpb.FarmStatus) bool { return false })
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
