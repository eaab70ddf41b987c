package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"github.com/solverfarm/solverfarm/coordinator/client"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

const (
	pollInterval = 100 * time.Millisecond
	// lineInterval is how often progress is printed where there is no terminal.
	lineInterval = 30 * time.Second
	// noticePatience keeps quiet about waits that end by themselves, such as for a worker that is starting.
	noticePatience = 2 * time.Second
)

// await shows a sweep's progress until it has ended, or giveUp says so, and returns its last status.
func await(ctx context.Context, cmd *cobra.Command, farm *client.Client, receipt *farmpb.Receipt, giveUp func(*farmpb.FarmStatus) bool) (*farmpb.SweepStatus, error) {
	shown := newProgress(cmd.ErrOrStderr(), receipt)
	defer shown.clear()
	var sweep *farmpb.SweepStatus
	err := farm.Watch(ctx, receipt.Name, pollInterval, func(status *farmpb.FarmStatus) bool {
		if status == nil {
			shown.notify([]string{"The coordinator does not answer; waiting for it."})
			return true
		}
		sweep = status.Sweeps[0]
		notices := status.Problems
		for _, group := range sweep.Waiting {
			notices = append(notices, "Jobs are waiting: "+group.Reason)
		}
		shown.notify(notices)
		shown.update(sweep)
		return !sweep.Ended() && !giveUp(status)
	})
	if err == nil && sweep.Progress.Cancelled {
		err = fmt.Errorf("the sweep %s was cancelled", sweep.Name)
	}
	return sweep, err
}

// progress is a bar on a terminal, and a line now and then elsewhere.
type progress struct {
	out      io.Writer
	bar      *progressbar.ProgressBar
	lastLine time.Time
	notices  map[string]time.Time // Since when each has held; zero once it is printed.
}

func newProgress(out io.Writer, receipt *farmpb.Receipt) *progress {
	p := &progress{out: out, lastLine: time.Now(), notices: map[string]time.Time{}}
	if isTerminal(out) {
		p.bar = progressbar.NewOptions64(int64(receipt.Jobs), progressbar.OptionSetWriter(out), progressbar.OptionSetWidth(20),
			progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false), progressbar.OptionShowDescriptionAtLineEnd())
	}
	return p
}

func (p *progress) update(sweep *farmpb.SweepStatus) {
	finished := sweep.Progress.Done + sweep.Progress.Failed
	text := fmt.Sprintf("%d/%d jobs", finished, sweep.Progress.Jobs)
	if sweep.Progress.Failed > 0 {
		text += fmt.Sprintf(", %d failed", sweep.Progress.Failed)
	}
	if left := sweep.TimeLeft(); left > 0 {
		text += fmt.Sprintf(", %s, %v left", formatRate(sweep.JobsPerSecond), left)
	}
	if p.bar != nil {
		p.bar.ChangeMax64(int64(sweep.Progress.Jobs))
		p.bar.Describe(text)
		_ = p.bar.Set64(int64(min(finished, sweep.Progress.Jobs-1))) // A full bar could not be cleared.
	} else if time.Since(p.lastLine) > lineInterval {
		fmt.Fprintln(p.out, text)
		p.lastLine = time.Now()
	}
}

func (p *progress) notify(notices []string) {
	for notice := range p.notices {
		if !slices.Contains(notices, notice) {
			delete(p.notices, notice)
		}
	}
	for _, notice := range notices {
		if since, known := p.notices[notice]; !known {
			p.notices[notice] = time.Now()
		} else if !since.IsZero() && time.Since(since) > noticePatience {
			p.clear()
			fmt.Fprintln(p.out, notice)
			p.notices[notice] = time.Time{}
		}
	}
}

func (p *progress) clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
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
