package main

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/solverfarm/solverfarm/farm"
)

// shownWorkers keeps a status on one screen; --json has more.
const shownWorkers = 10

func newStatusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "status [NAME]",
		Short:   "Show sweeps and workers, and why jobs are waiting or have failed",
		Example: "  solverfarm status quickstart --watch",
		Args:    cobra.MaximumNArgs(1),
	}
	watch := cmd.Flags().Bool("watch", false, "keep showing it, until the sweeps have ended")
	asJSON := jsonFlag(cmd)
	clientFlags(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		name := append(args, "")[0]
		f, err := readFarm(cmd)
		if err != nil {
			return err
		}
		defer f.Close()
		if *watch {
			return watchStatus(cmd, f, name, *asJSON)
		}
		status, err := f.Status(cmd.Context(), name)
		if err != nil {
			return err
		}
		return printStatus(cmd.OutOrStdout(), status, name, *asJSON)
	}
	return cmd
}

func watchStatus(cmd *cobra.Command, f *farm.Farm, name string, asJSON bool) error {
	shown := ""
	return f.Watch(cmd.Context(), name, time.Second, func(status *farm.Status) bool {
		var page bytes.Buffer
		if status != nil {
			_ = printStatus(&page, *status, name, asJSON) // A buffer takes everything.
		} else if !asJSON {
			fmt.Fprintln(&page, farm.CoordinatorAway)
		}
		if page.String() != shown {
			shown = page.String()
			clearScreen(cmd)
			fmt.Fprint(cmd.OutOrStdout(), shown)
		}
		return status == nil || len(status.Sweeps) == 0 || slices.ContainsFunc(status.Sweeps, func(s farm.SweepStatus) bool { return !s.Ended() })
	})
}

func printStatus(w io.Writer, status farm.Status, name string, asJSON bool) error {
	if asJSON && name != "" {
		return printJSON(w, status.Sweeps[0])
	} else if asJSON {
		return printJSON(w, status)
	}
	table := newTable(w)
	fmt.Fprintln(table, "sweep\trevision\tstate\tjobs\tdone\tfailed\trunning\tpending\ttime left")
	for _, s := range status.Sweeps {
		fmt.Fprintf(table, "%s\t%d\t%s\t%d\t%d\t%d\t%d\t%d\t%s\n",
			s.Name, s.Revision, s.State, s.Jobs, s.Done, s.Failed, s.Running, s.Pending, formatLeft(s.SecondsLeft))
	}
	fmt.Fprintln(table)
	for _, problem := range status.Problems {
		fmt.Fprintln(table, "Problem:", problem)
	}
	for _, s := range status.Sweeps {
		printSetbacks(table, s, name != "" || len(status.Sweeps) == 1)
	}
	fmt.Fprintf(table, "%s with %s\n", count(status.WorkerCount, "worker"), count(status.Slots, "slot"))
	printWorkers(table, status.Workers)
	return table.Flush()
}

func formatLeft(seconds float64) string {
	if seconds == 0 {
		return "-"
	}
	return (time.Duration(seconds) * time.Second).String()
}

func printSetbacks(w io.Writer, s farm.SweepStatus, inDetail bool) {
	for _, group := range s.Waiting {
		fmt.Fprintf(w, "%s: %s waiting: %s\n", s.Name, count(group.Jobs, "job"), group.Reason)
	}
	if s.Flawed > 0 {
		fmt.Fprintf(w, "%s: %s with runs that crashed or were wrong\n", s.Name, count(s.Flawed, "job"))
	}
	if !inDetail && len(s.Failures) > 0 {
		fmt.Fprintf(w, "%s: `solverfarm status %s` lists its failures\n", s.Name, s.Name)
		return
	}
	for _, failure := range s.Failures {
		printFailure(w, failure)
	}
}

func printWorkers(w io.Writer, workers []farm.WorkerStatus) {
	// Those that refuse work are the ones that somebody is looking for.
	slices.SortStableFunc(workers, func(a, b farm.WorkerStatus) int { return len(b.Refusals) - len(a.Refusals) })
	for _, worker := range workers[:min(len(workers), shownWorkers)] {
		fmt.Fprintf(w, "  %s\t%s\t%s\t%s\t%s", worker.ID, count(worker.Slots, "slot"),
			count(worker.Running, "job"), humanize.IBytes(uint64(worker.Memory)), worker.CPUModel)
		if worker.SecondsLeft > 0 {
			fmt.Fprintf(w, "\t%s left", formatLeft(worker.SecondsLeft))
		}
		fmt.Fprintln(w)
		for _, refusal := range worker.Refusals {
			fmt.Fprintln(w, "    leaves to others", refusal)
		}
	}
}
