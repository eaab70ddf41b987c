package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/solverfarm/solverfarm/farm"
	"github.com/solverfarm/solverfarm/jobs/sweep"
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
	replaceFlag(cmd)
	wait := cmd.Flags().Bool("wait", false, "show progress until the sweep has ended")
	asJSON := jsonFlag(cmd)
	prepareFlags(cmd)
	clientFlags(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		prepared, err := prepare(cmd, args[0])
		if err != nil {
			return err
		}
		f, err := connect(cmd)
		if err != nil {
			return err
		}
		defer f.Close()
		submission, err := submit(cmd, f, prepared)
		if err != nil {
			return err
		}
		if *asJSON {
			err = printJSON(cmd.OutOrStdout(), submission.Outline)
		} else {
			_, err = fmt.Fprintln(cmd.OutOrStdout(), submission.Outline.Name)
		}
		if err != nil || !*wait {
			return err
		}
		return awaitEnd(cmd, submission)
	}
	return cmd
}

const lookingForResults = "looking for results to reuse"

func prepare(cmd *cobra.Command, file string) (*farm.Prepared, error) {
	progressOf(cmd).show("reading the sweep and its files")
	spec, err := sweep.Read(file)
	if err != nil {
		return nil, err
	}
	options := farm.PrepareOptions{Farm: farmPath(cmd)}
	// These fail only for a command without the flags, which then keeps the defaults.
	options.Harmless, _ = cmd.Flags().GetStringArray("harmless")
	options.Force, _ = cmd.Flags().GetBool("force")
	prepared, err := farm.PrepareWith(cmd.Context(), spec, options)
	if err != nil {
		return nil, err
	}
	prepared.Replace, _ = cmd.Flags().GetBool("replace")
	return prepared, nil
}

// prepareFlags are for a command that calls prepare.
func prepareFlags(cmd *cobra.Command) {
	cmd.Flags().StringArray("harmless", nil, "keep the results of this `solver`, or of all, although it has changed; the manifest records that (may be repeated)")
	cmd.Flags().Bool("force", false, "accept a large sweep although a program fails in its trial runs on this machine")
}

func replaceFlag(cmd *cobra.Command) {
	cmd.Flags().Bool("replace", false, "take the sweep's name over from another user or folder")
}

// submit also says what is reused.
func submit(cmd *cobra.Command, f *farm.Farm, prepared *farm.Prepared) (*farm.Submission, error) {
	progressOf(cmd).show(lookingForResults)
	submission, err := f.SubmitPrepared(cmd.Context(), prepared)
	if err != nil {
		return nil, err
	}
	printReceipt(cmd.ErrOrStderr(), submission.Outline)
	return submission, nil
}

func awaitEnd(cmd *cobra.Command, submission *farm.Submission) error {
	status, err := submission.Wait(cmd.Context(), showProgress(cmd))
	if err != nil {
		return err
	}
	for _, failure := range status.Failures {
		printFailure(cmd.ErrOrStderr(), failure)
	}
	if status.Failed+status.Flawed > 0 {
		return errSweepFailures
	}
	return nil
}
