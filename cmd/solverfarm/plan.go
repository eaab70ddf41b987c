package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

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
			fmt.Fprintf(cmd.ErrOrStderr(), "What can be reused is unknown: %v\n", err)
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
	if !slices.ContainsFunc(outline.NewInstances, func(instances uint32) bool { return instances != outline.NewJobs }) {
		return
	}
	if slices.Max(outline.NewInstances) == 0 {
		fmt.Fprintln(w, "  Only the features are computed; all times are reused.")
		return
	}
	for i, solver := range outline.Solvers {
		added := int64(outline.NewInstances[i])
		fmt.Fprintf(w, "  %s: %s new, %s reused\n", solver, humanize.Comma(added), humanize.Comma(int64(outline.Jobs)-added))
	}
}

func printOutline(w io.Writer, outline farm.Outline) error {
	printReceipt(w, outline)
	fmt.Fprintf(w, "%s of %s each: %s in all, at most %s of them new.\n", count(len(outline.Solvers), "solver"),
		count(outline.RunsEach, "run"), count(outline.Runs, "run"), humanize.Comma(outline.NewRuns))
	fmt.Fprintf(w, "Instances by source: %s.\n", listCounts(outline.Sources, ""))
	memory := "memory unknown"
	if outline.LargestMemory > 0 {
		memory = "about " + humanize.IBytes(uint64(outline.LargestMemory))
	}
	_, err := fmt.Fprintf(w, "Largest instance: %s (%s).\n", outline.LargestInstance, memory)
	return err
}
