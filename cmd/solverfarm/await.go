package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/solverfarm/solverfarm/farm"
)

// noticePatience keeps quiet about waits that end by themselves, such as for a worker that is starting.
const noticePatience = 2 * time.Second

// showProgress returns the function that shows how far a sweep has come, and why it is held up.
func showProgress(cmd *cobra.Command) func(farm.Progress) {
	shown, held := progressOf(cmd), notices{}
	return func(current farm.Progress) {
		if current.Writing {
			shown.pulled(current.Written, int(current.Jobs))
			return
		}
		reasons := slices.Clone(current.Problems)
		for _, group := range current.Waiting {
			reasons = append(reasons, "Jobs are waiting: "+group.Reason)
		}
		held.update(shown, reasons)
		showSweep(shown, current.SweepStatus)
	}
}

func showSweep(shown *progress, sweep farm.SweepStatus) {
	finished := sweep.Done + sweep.Failed
	text := fmt.Sprintf("%d/%d jobs", finished, sweep.Jobs)
	if sweep.Failed > 0 {
		text += fmt.Sprintf(", %d failed", sweep.Failed)
	}
	if sweep.SecondsLeft > 0 {
		text += fmt.Sprintf(", %s, %s left", formatRate(sweep.JobsPerSecond), formatLeft(sweep.SecondsLeft))
	}
	shown.showShare(text, int(finished), int(sweep.Jobs))
}

func formatRate(perSecond float64) string {
	switch {
	case perSecond >= 10:
		return fmt.Sprintf("%.0f jobs/s", perSecond)
	case perSecond*60 >= 10:
		return fmt.Sprintf("%.0f jobs/min", perSecond*60)
	}
	return fmt.Sprintf("%.3g jobs/h", perSecond*3600)
}

// notices says since when each has held; the time is zero once it is printed.
type notices map[string]time.Time

func (n notices) update(w io.Writer, current []string) {
	maps.DeleteFunc(n, func(notice string, _ time.Time) bool { return !slices.Contains(current, notice) })
	for _, notice := range current {
		if since, known := n[notice]; !known {
			n[notice] = time.Now()
		} else if !since.IsZero() && time.Since(since) > noticePatience {
			fmt.Fprintln(w, notice)
			n[notice] = time.Time{}
		}
	}
}
