package coordinator

import (
	"cmp"
	"fmt"
	"time"

	"github.com/solverfarm/solverfarm/coordinator/ledger"
	"github.com/solverfarm/solverfarm/jobs/queue"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/results"
)

// A lane's stream holds a window of jobs: some to start with, and some for every slot.
const (
	windowBase    = 2048
	windowPerSlot = 8
	// feedBatch is the most that is published before the other lanes get a turn.
	feedBatch = 2048
)

func (c *Coordinator) wakeFeeder() {
	select {
	case c.feed <- struct{}{}:
	default:
	}
}

// feeder is the only goroutine that talks to JetStream.
type feeder struct {
	*Coordinator
	// streams names those that exist as far as it knows; nil if that is in doubt.
	streams map[string]bool
}

type sweepLane struct {
	*sweep
	*lane
}

func (c *Coordinator) feedLanes() {
	f := &feeder{Coordinator: c}
	ticker := time.NewTicker(c.heartbeat())
	defer ticker.Stop()
	for {
		audit := false
		select {
		case <-c.ctx.Done():
			return
		case <-c.feed:
		case <-ticker.C:
			audit = true
		}
		if err := f.round(audit); audit || err != nil {
			c.notice(&c.queueProblem, "the queue cannot be fed", err)
		}
	}
}

func (f *feeder) round(audit bool) (failure error) {
	lanes, window := f.survey()
	if !f.hub.Connected() {
		return fmt.Errorf("NATS at %s cannot be reached", f.Access(queue.Full).Where())
	}
	inUse := map[string]bool{}
	for _, l := range lanes {
		var err error
		if audit && l.stream != nil {
			err = f.audit(l.lane)
		}
		if err == nil {
			err = f.fill(l, window)
		}
		if err != nil {
			f.mu.Lock()
			l.reset()
			f.mu.Unlock()
			failure, f.streams = cmp.Or(failure, err), nil
		} else if l.stream != nil {
			inUse[l.stream.Name] = true
		}
	}
	if audit && failure == nil && (f.streams == nil || len(f.streams) > len(inUse)) && f.hub.DeleteStreams(f.ctx, inUse) == nil {
		f.streams = inUse
	}
	return failure
}

// survey returns the lanes that need a stream. The others give theirs up.
func (f *feeder) survey() (lanes []sweepLane, window int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, s := range f.active {
		for _, l := range s.lanes {
			if l.waiting() == 0 {
				l.stream = nil
			} else if l.wanted && f.clock >= s.feedFrom {
				lanes = append(lanes, sweepLane{s, l})
			}
		}
	}
	return lanes, windowBase + windowPerSlot*f.slots()
}

// audit takes back the jobs that left the stream a lease ago and that no worker has claimed since.
// Their taker may have died of them before its next heartbeat, so they are suspects.
func (f *feeder) audit(l *lane) error {
	delivered, err := l.stream.Delivered(f.ctx)
	if err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, taken := range l.unclaimed {
		switch {
		case taken.sequence > delivered:
		case taken.takenAt == 0:
			taken.takenAt = f.clock
		case f.clock-taken.takenAt > f.options.Lease:
			taken.takeBack(func(t *farmpb.Setbacks) { t.Losses = max(t.Losses, 1) })
		}
	}
	return nil
}

func (f *feeder) fill(l sweepLane, window int) (err error) {
	stream := l.stream
	if stream == nil {
		if stream, err = f.hub.NewStream(f.ctx); err != nil {
			return err
		}
		if f.streams != nil {
			f.streams[stream.Name] = true
		}
	}
	f.mu.Lock()
	var messages []*farmpb.Job
	if len(l.unclaimed) <= window/2 {
		for i, flight := range l.next(l.lane, min(window-len(l.unclaimed), feedBatch)) {
			flight.sequence = stream.Published + uint64(i) + 1
			messages = append(messages, &farmpb.Job{Lease: &farmpb.Lease{Revision: l.Revision.Id, Job: flight.job, Ticket: flight.ticket}})
		}
	}
	model := l.model
	f.mu.Unlock()
	for _, message := range messages {
		if err := l.describe(message, model); err != nil {
			return err
		}
	}
	if err := stream.Publish(f.ctx, messages); err != nil {
		return err
	}
	if len(messages) == feedBatch {
		f.wakeFeeder()
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	l.stream = stream
	return nil
}

// describe fills in what a job has to measure, and what is known of its instance.
func (s *sweep) describe(message *farmpb.Job, model string) error {
	job := message.Lease.Job
	row, err := s.Row(job, model)
	if err != nil {
		return err
	}
	message.Instance, message.Columns, message.Features = s.Plan.Instance(int(job)), row.Missing(), row.NeedsFeatures()
	message.Hash = row.Hash
	if row.Confirmed() || !results.NeedsSecondOpinion(s.Revision.Sweep) {
		message.BestNanos = row.BestNanos()
	}
	if row.Answer.GetCertified() {
		message.Answer = row.Answer
	}
	if s.rechecks[job] {
		message.Rechecks = ledger.TimedColumns(row)
	}
	return nil
}
