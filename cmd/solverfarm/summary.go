package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/solverfarm/solverfarm/analysis/compare"
	"github.com/solverfarm/solverfarm/analysis/compare/publish"
	"github.com/solverfarm/solverfarm/internal/plain"
	"github.com/solverfarm/solverfarm/results/bundle"
	"github.com/solverfarm/solverfarm/results/table/load"
)

// shownFailures keeps a summary on one screen.
const shownFailures = 5

func outFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("out", "", "the bundle's `folder` or .zip file (default NAME.bundle)")
}

func bundlePath(out, sweep string) string { return cmp.Or(out, sweep+".bundle") }

// A summary is what run and pull say of a bundle.
type summary struct {
	Bundle string `json:"bundle"`
	*bundle.Manifest
	// Ranking is that of report, and nil if the bundle has no runs that can be scored.
	Ranking  *compare.Ranking `json:"ranking"`
	Rebuilds *rebuilds        `json:"rebuilds,omitempty"`

	study    *compare.Study
	unranked error
}

func summarise(manifest *bundle.Manifest, path string) *summary {
	s := &summary{Bundle: path, Manifest: manifest}
	set, cells, err := load.Cells(path)
	if err != nil {
		s.unranked = err
		return s
	}
	s.study = compare.StudyOfCells(set, cells)
	s.Ranking = new(s.study.Rank())
	return s
}

func printSummary(w io.Writer, s *summary, asJSON bool) error {
	if asJSON {
		return printJSON(w, s)
	}
	m := s.Manifest
	fmt.Fprintf(w, "%s, revision %d: %s (%s), %s each\n\n", m.Sweep, m.Revision, count(m.Jobs, "instance"), listInstances(m.Instances), count(m.Runs, "run"))
	if err := printRanking(w, s); err != nil {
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
	if s.Rebuilds != nil {
		if err := printRebuilds(w, s.Rebuilds); err != nil {
			return err
		}
	}
	_, err := fmt.Fprintln(w, "Bundle:", s.Bundle)
	if s.Ranking != nil {
		_, err = fmt.Fprintf(w, "For tables and figures: solverfarm report %s --out %s.report\n", plain.ShellWord(s.Bundle), m.Sweep)
	}
	return err
}

// listInstances spells out the status "unknown", which says nothing by itself.
func listInstances(byStatus map[string]int) string {
	worded := map[string]int{}
	for status, instances := range byStatus {
		if status == bundle.StatusUnknown {
			status = "without a confirmed answer"
		}
		worded[status] = instances
	}
	return listCounts(worded)
}

func printFailure(w io.Writer, f bundle.Failure) {
	who := f.Instance
	if f.Solver != "" {
		who = f.Solver + " on " + f.Instance
	}
	fmt.Fprintf(w, "%s: %s: %s\n", f.Status, who, strings.ReplaceAll(f.Reason, "\n", "\n    "))
}

func printRanking(w io.Writer, s *summary) error {
	if s.Ranking == nil {
		_, err := fmt.Fprintln(w, "There are no scores:", s.unranked)
		return err
	}
	if err := publish.ShortRanking(s.study, s.Ranking.Solvers).WriteText(w, ""); err != nil {
		return err
	}
	if slices.ContainsFunc(s.Ranking.Solvers, func(score compare.Score) bool { return score.AtLeast != nil }) {
		fmt.Fprintln(w, publish.RacingCaveat)
	}
	_, err := fmt.Fprintf(w, "\n%s\n", publish.Verdict(s.study, *s.Ranking))
	return err
}

func printTrust(w io.Writer, m *bundle.Manifest) {
	if trust := m.Trust; trust.MedianSpread != nil {
		fmt.Fprintf(w, "Repeated runs vary by %.1f%% in the median, and by %.1f%% at the 95th percentile.", 100**trust.MedianSpread, 100**trust.HighSpread)
		if trust.WinnerWithinNoise != nil {
			fmt.Fprintf(w, " On %.0f%% of the instances, the runs of the two best solvers overlap.", 100**trust.WinnerWithinNoise)
		}
		fmt.Fprintln(w)
	}
	if models := m.CPUModels(); len(models) > 0 {
		fmt.Fprintf(w, "CPU: %s; governor: %s; other CPUs that were busy, on average: %.1f.\n",
			strings.Join(models, ", "), cmp.Or(strings.Join(m.Governors(), ", "), "none"), m.Trust.BusyNeighbours)
	}
	for _, s := range m.Solvers {
		if s.DriftCells > 0 {
			fmt.Fprintf(w, "Drift of %s: its time changed by %+.1f%% when it was timed again on %s.\n", s.Name, 100*(s.Drift-1), count(s.DriftCells, "instance"))
		}
	}
}
