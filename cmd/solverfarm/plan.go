package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/solverfarm/solverfarm/farm"
)

func newPlanCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "plan SWEEP.toml",
		Short:   "Check a sweep file, and count what it would measure and reuse",
		Example: "  solverfarm plan quickstart.toml",
		Args:    cobra.ExactArgs(1),
	}
	asJSON := jsonFlag(cmd)
	prepareFlags(cmd)
	clientFlags(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		prepared, err := prepare(cmd, args[0])
		if err != nil {
			return err
		}
		outline, err := plan(cmd, prepared)
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(cmd.OutOrStdout(), outline)
		}
		return printOutline(cmd.OutOrStdout(), outline)
	}
	return cmd
}

// plan counts everything as new if there is no farm to ask.
func plan(cmd *cobra.Command, prepared *farm.Prepared) (farm.Outline, error) {
	f, err := readFarm(cmd)
	if err != nil {
		if !errors.Is(err, fs.ErrNotExist) {
			fmt.Fprintf(cmd.ErrOrStderr(), "The farm cannot be asked which runs it already has, so all count as new: %v\n", err)
		}
		return prepared.Outline(), nil
	}
	defer f.Close()
	progressOf(cmd).show(lookingForResults)
	return f.Plan(cmd.Context(), prepared)
}

func printReceipt(w io.Writer, outline farm.Outline) {
	fmt.Fprintf(w, "%s, revision %d: %s, of which %s are reused and %s to be measured.\n", outline.Name, outline.Revision,
		count(outline.Jobs, "job"), humanize.Comma(int64(outline.ReusedJobs)), humanize.Comma(int64(outline.NewJobs)))
	if outline.ReusedRuns == 0 && outline.Revision == 1 {
		return
	}
	fmt.Fprintf(w, "%s reused, and up to %s to be measured.\n", count(outline.ReusedRuns, "run"), humanize.Comma(outline.NewRuns))
	for _, reason := range outline.Reasons[:min(len(outline.Reasons), shownReasons)] {
		fmt.Fprintf(w, "  %s, %s: %s\n", reason.Solver, count(reason.Runs, "run"), reason.Reason)
	}
	if len(outline.Reasons) > shownReasons {
		fmt.Fprintln(w, "  `solverfarm plan --json` lists the other reasons.")
	}
	if outline.RereadRuns > 0 {
		fmt.Fprintf(w, "  The logs of %s are read again, under the new patterns and checks.\n", count(outline.RereadRuns, "reused run"))
	}
	if outline.Unverified > 0 {
		fmt.Fprintf(w, "  The generator or reader of %s has changed. Their runs are reused if the instances come out the same.\n", count(outline.Unverified, "instance"))
	}
	if outline.NewFeatures > 0 && outline.NewRuns == 0 {
		fmt.Fprintln(w, "  Only the features are computed; all times are reused.")
	}
	if outline.CoreHours*3600 >= 0.1 {
		fmt.Fprintf(w, "Judging by the runs so far, that takes about %s.\n", formatCoreHours(outline.CoreHours))
	}
}

// shownReasons keeps a sweep with many settings on one screen.
const shownReasons = 20

func formatCoreHours(hours float64) string {
	switch {
	case hours >= 100:
		return humanize.Comma(int64(hours)) + " core-hours"
	case hours >= 1:
		return fmt.Sprintf("%.1f core-hours", hours)
	}
	return fmt.Sprintf("%.2g core-hours (%v on one core)", hours, time.Duration(hours*float64(time.Hour)).Round(100*time.Millisecond))
}

func printOutline(w io.Writer, outline farm.Outline) error {
	printReceipt(w, outline)
	fmt.Fprintf(w, "%s of %s each: %s in all, at most %s of them new.\n", count(len(outline.Solvers), "solver"),
		count(outline.RunsEach, "run"), count(outline.Runs, "run"), humanize.Comma(outline.NewRuns))
	_, err := fmt.Fprintf(w, "Instances by source: %s.\n", listCounts(outline.Sources))
	if outline.LargestInstance != "" {
		_, err = fmt.Fprintf(w, "Largest instance: %s (about %s).\n", outline.LargestInstance, humanize.IBytes(uint64(outline.LargestMemory)))
	}
	return err
}
