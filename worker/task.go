package worker

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/solverfarm/solverfarm/jobs/queue"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/worker/measure"
)

// task is a slot and some memory, set aside for jobs of one lane.
type task struct {
	worker    *worker
	slot      Measurer
	lane      *farmpb.Lane
	revision  *revision
	reserved  int64
	batchSize int
	jobs      []*farmpb.Job
	cancel    context.CancelFunc
	// announced closes once the coordinator knows who holds the jobs.
	announced chan struct{}
}

// heldJob is a job from its fetch until its result is committed or it is handed back.
type heldJob struct {
	lease *farmpb.Lease
	// task is nil once the job is measured.
	task    *task
	dropped bool
}

func (w *worker) reserve(lane *farmpb.Lane) *task {
	last := len(w.idleSlots) - 1
	t := &task{
		worker: w, slot: w.idleSlots[last], lane: lane, revision: w.revisions[lane.Revision],
		reserved: lane.Memory, batchSize: 1, announced: make(chan struct{}),
	}
	if jobTime := t.revision.jobTimes[lane.Memory]; jobTime > 0 && !lane.Solo {
		t.batchSize = min(max(int(batchTime/jobTime), 1), maxBatch)
	}
	w.idleSlots, w.tasks[t] = w.idleSlots[:last], true
	t.revision.running++
	w.turn = t.revision.used
	return t
}

func (w *worker) free(t *task) {
	delete(w.tasks, t)
	t.revision.running--
	w.idleSlots = append(w.idleSlots, t.slot)
}

func (w *worker) start(ctx context.Context, t *task, fetched []*farmpb.Job) {
	for _, job := range fetched {
		if w.held[job.Lease.ID()] == nil { // Otherwise a restarted coordinator has fed it again.
			w.held[job.Lease.ID()], t.jobs = &heldJob{lease: job.Lease, task: t}, append(t.jobs, job)
		}
	}
	if len(t.jobs) == 0 {
		w.free(t)
		return
	}
	w.backoff = firstBackoff
	sweep := t.revision.sweep
	ctx, t.cancel = context.WithCancel(ctx)
	w.busy.Go(func() {
		defer t.cancel()
		if t.lane.Solo { // If it takes this worker down, that must be counted.
			w.wakeHeartbeat.send()
			select {
			case <-t.announced:
			case <-ctx.Done():
			}
		}
		started := time.Now()
		outcomes, err := t.slot.Measure(ctx, measure.Task{Sweep: sweep, Jobs: t.jobs, Reserved: t.lane.Memory, Most: w.identity.Memory, Memory: t})
		w.mu.Lock()
		defer w.mu.Unlock()
		if err != nil && ctx.Err() == nil {
			w.refuse(t.revision, sweep.Name, err)
		}
		w.finish(t, outcomes, time.Since(started), context.Cause(ctx))
	})
}

func (w *worker) finish(t *task, outcomes []measure.Outcome, took time.Duration, stopped error) {
	measured := slices.DeleteFunc(slices.Clone(outcomes), func(o measure.Outcome) bool { return o.Record == nil })
	jobTime := took / time.Duration(max(1, len(measured)))
	for i, job := range t.jobs {
		id, outcome := job.Lease.ID(), outcomes[i]
		if outcome.Record != nil {
			w.held[id].task = nil
			w.unreported = append(w.unreported, &farmpb.Result{Lease: job.Lease, Record: fitting(outcome.Record), WallNanos: int64(jobTime)})
			w.wakeReporter.send()
			continue
		}
		handback := outcome.Handback
		if handback == nil {
			handback = &farmpb.Handback{}
			if errors.Is(stopped, ErrAllocationEnded) && len(t.jobs) == 1 {
				handback.Cause, handback.RanNanos = farmpb.Handback_ALLOCATION_ENDED, int64(took)
			}
		}
		if handback.Cause != farmpb.Handback_RETURNED {
			w.log.Info().Str("instance", t.revision.sweep.InstanceName(job.Instance)).Stringer("cause", handback.Cause).Msg("handing a job back")
		}
		handback.Lease, w.handbacks = job.Lease, append(w.handbacks, handback)
		delete(w.held, id)
		w.wakeHeartbeat.send()
	}
	// One slow job shrinks the batches at once; fast ones let them grow step by step.
	r := t.revision
	r.jobTimes[t.lane.Memory] = max(jobTime, r.jobTimes[t.lane.Memory]/2)
	if r.used, r.lastFinish = r.used+took, time.Now(); len(measured) > 0 {
		w.lastWork = r.lastFinish
	} else {
		w.lastWork = w.lastWork.Add(took) // Trying in vain is not idling, but earns no new time either.
	}
	w.free(t)
	w.wakeDispatcher.send()
}

// fitting replaces a record that no message could carry.
func fitting(record *farmpb.Record) *farmpb.Record {
	size := proto.Size(record)
	if size <= queue.MaxPayload {
		return record
	}
	return &farmpb.Record{InstanceKey: record.InstanceKey, Host: record.Host, Failure: fmt.Sprintf(
		"its results take %d bytes, and the limit is %d: use fewer runs, solvers or features", size, queue.MaxPayload)}
}

// drop stops work on jobs that are no longer wanted.
func (w *worker) drop(leases []*farmpb.Lease) {
	for _, lease := range leases {
		job := w.held[lease.ID()]
		if job == nil || job.task == nil || job.lease.Ticket != lease.Ticket {
			continue
		}
		job.dropped = true
		if !slices.ContainsFunc(job.task.jobs, func(other *farmpb.Job) bool { return !w.held[other.Lease.ID()].dropped }) {
			job.task.cancel()
		}
	}
}
