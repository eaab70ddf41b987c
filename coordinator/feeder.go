package coordinator

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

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

// feeder is the only goroutine that talks to JetStream. It owns its own fields and the insides of every stream.
// Like everyone else, it holds Coordinator.mu for sweeps and lanes.
type feeder struct {
	*Coordinator
	// streams names those that exist as far as it knows; nil if that is in doubt.
	streams map[string]bool
}

// fedLane is a lane that needs a stream, with the one that it had when the feeder's round began.
type fedLane struct {
	sweep  *sweep
	lane   *lane
	stream *queue.Stream
	window int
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
		err := f.round(audit)
		if audit || err != nil {
			c.notice(&c.queueProblem, "the queue cannot be fed", err)
		}
	}
}

func (f *feeder) round(audit bool) (failure error) {
	lanes := f.lanesToFeed()
	if !f.hub.Connected() {
		return fmt.Errorf("NATS at %s cannot be reached", f.Access(queue.Full).Where())
	}
	inUse := map[string]bool{}
	for _, l := range lanes {
		err := f.feedLane(l, audit)
		if err == nil {
			inUse[l.stream.Name] = true
			continue
		}
		f.mu.Lock()
		l.lane.reset()
		f.mu.Unlock()
		failure = cmp.Or(failure, err)
		f.streams = nil
	}
	anyUnused := f.streams == nil || len(f.streams) > len(inUse)
	if !audit || failure != nil || !anyUnused {
		return failure
	}
	if err := f.hub.DeleteStreams(f.ctx, inUse); err == nil {
		f.streams = inUse
	}
	return nil
}

// lanesToFeed returns the lanes that need a stream. The others give theirs up.
func (f *feeder) lanesToFeed() []*fedLane {
	f.mu.Lock()
	defer f.mu.Unlock()
	var lanes []*fedLane
	slots := f.slots()
	for _, s := range f.active {
		for _, l := range s.lanes {
			switch {
			case l.waiting() == 0 && s.experiments == nil: // A lane of experiments runs empty all the time.
				l.stream = nil
			case !l.wanted || f.clock < s.feedFrom:
			case l.singleRuns: // They are fed late, so that each knows the latest time to beat, and is still wanted.
				lanes = append(lanes, &fedLane{s, l, l.stream, 2 * max(slots, 1)})
			default:
				lanes = append(lanes, &fedLane{s, l, l.stream, windowBase + windowPerSlot*slots})
			}
		}
	}
	return lanes
}

func (f *feeder) feedLane(l *fedLane, audit bool) (err error) {
	switch {
	case l.stream == nil:
		l.stream, err = f.hub.NewStream(f.ctx)
		if err == nil && f.streams != nil {
			f.streams[l.stream.Name] = true
		}
	case audit:
		err = f.audit(l)
	}
	if err != nil {
		return err
	}
	return f.fill(l)
}

// audit takes back the tasks that left the stream a lease ago and that no worker has claimed since.
// Their taker may have died of them before its next heartbeat, so they are suspects.
func (f *feeder) audit(l *fedLane) error {
	delivered, err := l.stream.Delivered(f.ctx)
	if err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, d := range l.lane.unclaimed {
		switch {
		case d.sequence > delivered:
		case d.takenAt == 0:
			d.takenAt = f.clock
		case f.clock-d.takenAt > f.options.Lease:
			d.takeBack()
			l.sweep.addSetback(d.task.Job, func(setbacks *farmpb.Setbacks) { setbacks.Losses = max(setbacks.Losses, 1) })
		}
	}
	return nil
}

func (f *feeder) fill(l *fedLane) error {
	s := l.sweep
	f.mu.Lock()
	var messages []*farmpb.Job
	if len(l.lane.unclaimed) <= l.window/2 {
		for i, d := range s.next(l.lane, min(l.window-len(l.lane.unclaimed), feedBatch)) {
			d.sequence = l.stream.Published + uint64(i) + 1
			message := &farmpb.Job{Lease: d.task.Lease(s.Revision.Id, d.ticket)}
			if s.experiments != nil {
				proto.Merge(message, s.experiments.jobs[d.task.Job])
			}
			messages = append(messages, message)
		}
	}
	model := s.model
	f.mu.Unlock()

	for _, message := range messages {
		if err := s.describe(message, model); err != nil {
			return err
		}
	}
	if err := l.stream.Publish(f.ctx, messages); err != nil {
		return err
	}
	if len(messages) == feedBatch {
		f.wakeFeeder()
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	l.lane.stream = l.stream
	return nil
}

// describe fills in what a task has to measure, and what is known of its instance. It reads only what never changes
// of the sweep, so it needs no lock.
func (s *sweep) describe(message *farmpb.Job, model string) error {
	if message.Experiment != nil { // Its client has done that.
		return nil
	}
	t, sweep := message.Lease.Task(), s.Revision.Sweep
	row, err := s.Row(t.Job, model)
	if err != nil {
		return err
	}
	message.Instance, message.Hash, message.Verify = row.Instance, row.Hash, row.Unverified
	message.Wanted = row.Wanted(t.Cores)
	if row.Confirmed || !results.NeedsSecondOpinion(sweep) {
		message.BestNanos = row.BestNanos()
	}
	if row.Answer.GetCertified() && !row.Unverified {
		message.Answer = row.Answer
	}
	if t.IsRun() {
		message.Wanted = onlyRun(sweep, message.Wanted, t)
		return nil
	}
	message.Features = row.NeedsFeatures() && t.Cores == s.widths[0]
	if sweep.Cpu == farmpb.AnyCPU {
		message.CpuModel = row.CPUModel
	}
	if s.driftJobs[t.Job] {
		message.Rechecks = row.DriftColumns(t.Cores, s.Revision.Number)
	}
	return nil
}

func onlyRun(sweep *farmpb.Sweep, all []*farmpb.Wanted, t task) []*farmpb.Wanted {
	for _, wanted := range all {
		if sweep.Columns[wanted.Column].Key == t.Column && slices.Contains(wanted.Runs, t.Number-1) {
			return []*farmpb.Wanted{{Column: wanted.Column, Runs: []uint32{t.Number - 1}, EarlierRuns: wanted.EarlierRuns, EarlierNanos: wanted.EarlierNanos}}
		}
	}
	return nil
}
