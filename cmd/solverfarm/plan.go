package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/solverfarm/solverfarm/jobs"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

func newPlanCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "plan SWEEP.toml",
		Short:   "Check a sweep file, and count what it would measure and reuse",
		Example: "  solverfarm plan quickstart.toml",
		Args:    cobra.ExactArgs(1),
	}
	asJSON := jsonFlag(cmd)
	clientFlags(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		sweep, err := loadSweep(cmd, args[0])
		if err != nil {
			return err
		}
		receipt := sweep.FirstReceipt()
		if farm, err := openFarm(cmd); err == nil {
			defer farm.Close()
			progressOf(cmd).show(lookingForResults)
			if receipt, err = farm.Plan(cmd.Context(), sweep); err != nil {
				return err
			}
		} else if !errors.Is(err, fs.ErrNotExist) {
			fmt.Fprintf(cmd.ErrOrStderr(), "What can be reused is unknown: %v\n", err)
		}
		outline := sweep.Outline(receipt)
		if *asJSON {
			return printJSON(cmd.OutOrStdout(), outline)
		}
		return printOutline(cmd.OutOrStdout(), outline, receipt, sweep.Sweep)
	}
	return cmd
}

func printOutline(w io.Writer, outline jobs.Outline, receipt *farmpb.Receipt, sweep *farmpb.Sweep) error {
	printReceipt(w, receipt, sweep)
	fmt.Fprintf(w, "%s of %s each: %s in all, at most %s of them new.\n", count(len(outline.Solvers), "solver"),
		count(sweep.Runs, "run"), count(outline.Runs, "run"), humanize.Comma(outline.NewRuns))
	fmt.Fprintf(w, "Instances by source: %s.\n", listCounts(outline.Sources, ""))
	memory := "memory unknown"
	if outline.LargestMemory > 0 {
		memory = "about " + humanize.IBytes(uint64(outline.LargestMemory))
	}
	_, err := fmt.Fprintf(w, "Largest instance: %s (%s).\n", outline.LargestInstance, memory)
	return err
}
