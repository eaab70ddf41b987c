package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/solverfarm/solverfarm/results/bundle"
)

// shownFailures keeps a summary on one screen.
const shownFailures = 5

func outFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("out", "", "the bundle's `folder` or .zip file (default NAME.bundle)")
}

func bundlePath(out, sweep string) string { return cmp.Or(out, sweep+".bundle") }

func printSummary(w io.Writer, m *bundle.Manifest, path string, asJSON bool) error {
	if asJSON {
		return printJSON(w, struct {
			Bundle string `json:"bundle"`
			*bundle.Manifest
		}{path, m})
	}
	fmt.Fprintf(w, "%s, revision %d: %s (%s), %s each\n\n", m.Sweep, m.Revision, count(m.Jobs, "instance"), listCounts(m.Instances, ""), count(m.Runs, "run"))
	if err := printSolvers(w, m); err != nil {
		return err
	}
	fmt.Fprintln(w)
	printTrust(w, m)
	for _, warning := range m.Warnings {
		fmt.Fprintln(w, "Warning:", warning)
	}
	for _, failure := range m.Failures[:min(len(m.Failures), shownFailures)] {
		printFailure(w, failure)
	}
	if len(m.Failures) > shownFailures {
		fmt.Fprintln(w, "More failures are in runs.csv and instances.csv.")
	}
	_, err := fmt.Fprintln(w, "Bundle:", path)
	return err
}

func printFailure(w io.Writer, f bundle.Failure) {
	who := f.Instance
	if f.Solver != "" {
		who = f.Solver + " on " + f.Instance
	}
	fmt.Fprintf(w, "%s: %s: %s\n", f.Status, who, strings.ReplaceAll(f.Reason, "\n", "\n    "))
}

func printSolvers(w io.Writer, m *bundle.Manifest) error {
	table, bounds := newTable(w), false
	penalised := m.Measure == "time" && slices.ContainsFunc(m.Solvers, func(s bundle.SolverSummary) bool {
		return s.PAR10Seconds != nil && *s.PAR10Seconds != s.TotalSeconds
	})
	header := "solver\ttotal time\twins\tfailures and stops"
	if penalised {
		header = "solver\ttotal time\tPAR10\twins\tfailures and stops"
	}
	fmt.Fprintln(table, header)
	for _, s := range m.Solvers {
		name, total, stops := s.Name, formatSeconds(s.TotalSeconds), listCounts(s.Cells, "ok")
		if s.Unchecked {
			name += " (unchecked)"
		}
		if stops != "" {
			total, bounds = "≥ "+total, true
		}
		if penalised && s.PAR10Seconds == nil {
			total += "\tunknown"
		} else if penalised {
			total += "\t" + formatSeconds(*s.PAR10Seconds)
		}
		fmt.Fprintf(table, "%s\t%s\t%d\t%s\n", name, total, s.Wins, cmp.Or(stops, "none"))
	}
	err := table.Flush()
	if bounds {
		fmt.Fprintln(w, "A total with ≥ rests on runs that did not finish: it is a bound, and ranks nothing.")
	}
	return err
}

func formatSeconds(seconds float64) string {
	switch {
	case seconds >= 100:
		return fmt.Sprintf("%.0f s", seconds)
	case seconds >= 1:
		return fmt.Sprintf("%.2f s", seconds)
	case seconds >= 1e-3:
		return fmt.Sprintf("%.1f ms", seconds*1e3)
	}
	return fmt.Sprintf("%.1f µs", seconds*1e6)
}

func printTrust(w io.Writer, m *bundle.Manifest) {
	if trust := m.Trust; trust.MedianSpread != nil {
		fmt.Fprintf(w, "Runs spread by %.1f%% (median) and %.1f%% (95th percentile).", 100**trust.MedianSpread, 100**trust.HighSpread)
		if trust.WinnerWithinNoise != nil {
			fmt.Fprintf(w, " The winner is within noise on %.0f%% of the instances.", 100**trust.WinnerWithinNoise)
		}
		fmt.Fprintln(w)
	}
	if models := m.CPUModels(); len(models) > 0 {
		fmt.Fprintf(w, "CPU: %s; governor: %s; busy neighbours: %.1f.\n",
			strings.Join(models, ", "), cmp.Or(strings.Join(m.Governors(), ", "), "none"), m.Trust.BusyNeighbours)
	}
	for _, s := range m.Solvers {
		if s.DriftCells > 0 {
			fmt.Fprintf(w, "Drift of %s: %+.1f%% on %s timed again.\n", s.Name, 100*(s.Drift-1), count(s.DriftCells, "reused cell"))
		}
	}
}
