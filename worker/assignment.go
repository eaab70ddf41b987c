package worker

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/solverfarm/solverfarm/jobs/queue"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/worker/measure"
)

// assignment is some cores and memory, set aside for a batch of jobs from one lane. worker.mu guards it.
type assignment struct {
	worker    *worker
	cores     []int
	lane      *farmpb.Lane
	revision  *revision
	sweepName string
	reserved  int64
	batchSize int
	jobs      []*farmpb.Job
	// leases lists each job's. A job that was spread has one for each run that it kept.
	leases [][]*farmpb.Lease
	cancel context.CancelFunc
	// announced closes once the coordinator knows who holds the jobs.
	announced chan struct{}
	// recordedAt is when the batch began or last recorded a run, and longest the most time between two such moments.
	recordedAt time.Time
	longest    time.Duration
	progressed bool
}

// heldTask is a task from its fetch until its result is committed or it is handed back.
type heldTask struct {
	lease *farmpb.Lease
	// assignment is nil once the task is measured.
	assignment *assignment
	dropped    bool
}

func (w *worker) reserve(lane *farmpb.Lane) *assignment {
	a := &assignment{
		worker: w, cores: w.slots.take(int(lane.Cores)), lane: lane, revision: w.revisions[lane.Revision],
		reserved: lane.Memory, batchSize: 1, announced: make(chan struct{}),
	}
	jobTime := a.revision.jobTimes[kindOf(lane)]
	if jobTime > 0 && !lane.Solo && !lane.SingleRuns {
		a.batchSize = min(max(int(batchTime/jobTime), 1), maxBatch)
	}
	a.sweepName = a.revision.sweep.Name
	w.assignments[a] = true
	a.revision.running += len(a.cores)
	w.turn = a.revision.used
	return a
}

func (w *worker) free(a *assignment) {
	delete(w.assignments, a)
	a.revision.running -= len(a.cores)
	w.slots.giveBack(a.cores)
}

func (w *worker) start(ctx context.Context, a *assignment, fetched []*farmpb.Job) {
	for _, job := range fetched {
		if w.held[job.Lease.ID()] != nil {
			// The coordinator has fed it again, after a restart or after a result that it has yet to acknowledge.
			w.handBack(&farmpb.Handback{Lease: job.Lease})
			continue
		}
		w.held[job.Lease.ID()] = &heldTask{lease: job.Lease, assignment: a}
		a.jobs = append(a.jobs, job)
		a.leases = append(a.leases, []*farmpb.Lease{job.Lease})
	}
	if len(a.jobs) == 0 {
		w.free(a)
		return
	}
	w.backoff = firstBackoff
	batch := measure.Batch{Sweep: a.revision.sweep, Jobs: a.jobs, Reserved: a.lane.Memory, Most: w.identity.Memory, Memory: a, Farm: a}
	ctx, a.cancel = context.WithCancel(ctx)
	w.busy.Go(func() { a.measure(ctx, batch) })
}

func (a *assignment) measure(ctx context.Context, batch measure.Batch) {
	w := a.worker
	defer a.cancel()
	if a.lane.Solo { // If it takes this worker down, that must be counted.
		w.wakeHeartbeat.send()
		select {
		case <-a.announced:
		case <-ctx.Done():
		}
	}
	started := time.Now()
	a.recordedAt = started
	results, err := w.slots.measure(ctx, a.cores, batch)

	w.mu.Lock()
	defer w.mu.Unlock()
	if err != nil && ctx.Err() == nil && !errors.Is(err, queue.ErrUnreachable) {
		w.refuse(a.revision, batch.Sweep.Name, err)
	}
	w.finish(a, results, time.Since(started), context.Cause(ctx))
}

// lap returns the time since the batch last recorded anything.
func (a *assignment) lap() time.Duration {
	lap := time.Since(a.recordedAt)
	a.recordedAt = time.Now()
	a.longest = max(a.longest, lap)
	return lap
}

// Record queues the runs that a job has finished so far.
func (a *assignment) Record(job int, partial measure.Result) {
	w := a.worker
	w.mu.Lock()
	defer w.mu.Unlock()
	lap := a.lap()
	a.progressed = true
	w.queueLogs(a.sweepName, partial.Logs)
	w.queueReport(unreported{result: &farmpb.Result{
		Lease: a.leases[job][0], Record: partial.Record, Partial: true, WallNanos: int64(lap), CoreNanos: int64(lap) * int64(len(a.cores)),
	}})
}

// WouldSpread reports whether some worker has enough idle cores for one of the batch's runs.
func (a *assignment) WouldSpread() bool {
	w := a.worker
	w.mu.Lock()
	defer w.mu.Unlock()
	if a.lane.Solo || w.leaving || w.spareCores[a.lane.Revision] < a.lane.Cores {
		return false
	}
	// After a restart of the coordinator, a job can be held both whole and in single runs.
	for id := range w.held {
		sameJob := func(job *farmpb.Job) bool { return job.Lease.Job == id.Job }
		if id.IsRun() && id.Revision == a.lane.Revision && slices.ContainsFunc(a.jobs, sameJob) {
			return false
		}
	}
	return true
}

// Spread exchanges a job's lease for one on each run that it has started.
func (a *assignment) Spread(job int, started, others []*farmpb.RunName) {
	w := a.worker
	w.mu.Lock()
	defer w.mu.Unlock()
	whole := a.leases[job][0]
	delete(w.held, whole.ID())
	a.leases[job] = nil
	for _, run := range started {
		lease := &farmpb.Lease{Revision: whole.Revision, Job: whole.Job, Ticket: whole.Ticket, Cores: whole.Cores, Run: run}
		w.held[lease.ID()] = &heldTask{lease: lease, assignment: a}
		a.leases[job] = append(a.leases[job], lease)
	}
	w.backoff = firstBackoff
	w.handBack(&farmpb.Handback{Lease: whole, Cause: farmpb.Handback_SPREAD, Runs: slices.Concat(started, others)})
}

// Logs fetches the logs of earlier runs from the ledger.
func (a *assignment) Logs(ctx context.Context, ids [][]byte) ([][]byte, error) {
	var logs [][]byte
	for len(logs) < len(ids) {
		err := queue.ReadLogs(ctx, a.worker.conn, a.sweepName, ids[len(logs):], func(_, log []byte) error {
			logs = append(logs, log)
			return nil
		})
		switch {
		case errors.Is(err, queue.ErrLogDamaged):
			logs = append(logs, nil)
		case err != nil:
			return nil, err
		}
	}
	return logs, nil
}

func (w *worker) handBack(handback *farmpb.Handback) {
	w.handbacks = append(w.handbacks, handback)
	w.wakeHeartbeat.send()
}

// finish reports a batch's results, and frees its cores. stopped is why the batch was cancelled, if it was.
func (w *worker) finish(a *assignment, results []measure.Result, took time.Duration, stopped error) {
	finished := 0
	for _, result := range results {
		if result.Finished() {
			finished++
		}
	}
	lap := a.lap()
	jobTime := a.longest / time.Duration(max(1, finished))
	for i, result := range results {
		report := unreported{releases: a.leases[i]}
		if result.Record != nil {
			w.queueLogs(a.sweepName, result.Logs)
			report.result = &farmpb.Result{
				Lease: a.leases[i][0], Record: result.Record, Partial: !result.Finished(),
				WallNanos: int64(jobTime), CoreNanos: int64(lap) * int64(len(a.cores)) / int64(max(1, finished)),
			}
		}
		if !result.Finished() {
			report.handback = w.handbackOf(a, i, result, lap, stopped)
		}
		for _, lease := range a.leases[i] {
			w.held[lease.ID()].assignment = nil
		}
		w.queueReport(report)
	}

	// One slow job shrinks the batches at once; fast ones let them grow step by step.
	r, kind := a.revision, kindOf(a.lane)
	r.jobTimes[kind] = max(jobTime, r.jobTimes[kind]/2)
	r.used += took * time.Duration(len(a.cores))
	r.lastFinish = time.Now()
	if finished > 0 || a.progressed {
		w.lastWork = r.lastFinish
	} else {
		w.lastWork = w.lastWork.Add(took) // Trying in vain is not idling, but earns no new time either.
	}
	w.free(a)
	w.wakeDispatcher.send()
}

// handbackOf says why a job goes back. The end of an allocation counts against it only if it finished no run.
func (w *worker) handbackOf(a *assignment, job int, result measure.Result, ran time.Duration, stopped error) *farmpb.Handback {
	handback := result.Handback
	if handback == nil {
		handback = &farmpb.Handback{}
	}
	fruitless := len(a.jobs) == 1 && !a.progressed && len(result.Record.GetCells()) == 0
	if handback.Cause == farmpb.Handback_RETURNED && errors.Is(stopped, ErrAllocationEnded) && fruitless {
		handback.Cause, handback.RanNanos = farmpb.Handback_ALLOCATION_ENDED, int64(ran)
	}
	if handback.Cause != farmpb.Handback_RETURNED {
		instance := a.revision.sweep.InstanceName(a.jobs[job].Instance)
		w.log.Info().Str("instance", instance).Stringer("cause", handback.Cause).Msg("handing a job back")
	}
	return handback
}

// drop stops a batch once none of its tasks is wanted any more.
func (w *worker) drop(leases []*farmpb.Lease) {
	for _, lease := range leases {
		task := w.held[lease.ID()]
		if task == nil || task.assignment == nil || task.lease.Ticket != lease.Ticket {
			continue
		}
		task.dropped = true
		wanted := func(other *farmpb.Lease) bool { return !w.held[other.ID()].dropped }
		if !slices.ContainsFunc(slices.Concat(task.assignment.leases...), wanted) {
			task.assignment.cancel()
		}
	}
}
