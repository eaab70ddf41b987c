package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/solverfarm/solverfarm/coordinator/client"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

const (
	pollInterval = 100 * time.Millisecond
	// noticePatience keeps quiet about waits that end by themselves, such as for a worker that is starting.
	noticePatience = 2 * time.Second

	coordinatorAway = "The coordinator does not answer; waiting for it."
)

// await shows a sweep's progress until it has ended, or giveUp says so, and returns its last status.
func await(ctx context.Context, cmd *cobra.Command, farm *client.Client, name string, giveUp func(*farmpb.FarmStatus) bool) (*farmpb.SweepStatus, error) {
	shown, held := progressOf(cmd), notices{}
	defer shown.hide()
	var sweep *farmpb.SweepStatus
	err := farm.Watch(ctx, name, pollInterval, func(status *farmpb.FarmStatus) bool {
		if status == nil {
			held.update(shown, []string{coordinatorAway})
			return true
		}
		sweep = status.Sweeps[0]
		current := status.Problems
		for _, group := range sweep.Waiting {
			current = append(current, "Jobs are waiting: "+group.Reason)
		}
		held.update(shown, current)
		showSweep(shown, sweep)
		return !sweep.Ended() && !giveUp(status)
	})
	if err == nil && sweep.Progress.Cancelled {
		err = fmt.Errorf("the sweep %s was cancelled", sweep.Name)
	}
	return sweep, err
}

// awaitOwnWorkers also ends when that many workers, all that there will be, cannot take the jobs that are left.
func awaitOwnWorkers(ctx context.Context, cmd *cobra.Command, farm *client.Client, name string, workers int) (stuck, err error) {
	_, err = await(ctx, cmd, farm, name, func(status *farmpb.FarmStatus) bool {
		if sweep := status.Sweeps[0]; int(status.WorkerCount) >= workers && sweep.Stuck() {
			for _, group := range sweep.Waiting {
				stuck = errors.Join(stuck, fmt.Errorf("%s cannot run here: %s", count(group.Jobs, "job"), group.Reason))
			}
		}
		return stuck != nil
	})
	return stuck, err
}

func showSweep(shown *progress, sweep *farmpb.SweepStatus) {
	finished := sweep.Progress.Done + sweep.Progress.Failed
	text := fmt.Sprintf("%d/%d jobs", finished, sweep.Progress.Jobs)
	if sweep.Progress.Failed > 0 {
		text += fmt.Sprintf(", %d failed", sweep.Progress.Failed)
	}
	if left := sweep.TimeLeft(); left > 0 {
		text += fmt.Sprintf(", %s, %v left", formatRate(sweep.JobsPerSecond), left)
	}
	shown.showShare(text, int(finished), int(sweep.Progress.Jobs))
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
