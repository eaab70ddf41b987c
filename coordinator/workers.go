package coordinator

import (
	"errors"
	"slices"
	"time"

	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// unavailablePause is how long a worker that could not open a file is not offered such jobs.
const unavailablePause = 30 * time.Second

// worker is what the coordinator knows from a worker's last heartbeat.
type worker struct {
	*farmpb.Worker
	seen    time.Duration
	leaving bool
	held    map[*delivery]bool
	// readiness has the revisions that it has looked at.
	readiness   map[uint64]*farmpb.Readiness
	pausedUntil time.Duration
}

func (c *Coordinator) handleHeartbeat(beat *farmpb.Heartbeat) (*farmpb.Orders, error) {
	if beat.Worker.GetHost() == nil {
		return nil, errors.New("the heartbeat does not name its worker")
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	w := c.workers[beat.Worker.Id]
	if w == nil {
		w = &worker{held: map[*delivery]bool{}, readiness: map[uint64]*farmpb.Readiness{}}
		c.workers[beat.Worker.Id] = w
		c.log.Info().Str("worker", beat.Worker.Id).Uint32("slots", beat.Worker.Slots).Msg("a worker joined")
	}
	w.Worker, w.seen, w.leaving = beat.Worker, c.clock, beat.Leaving
	c.largestMemory = max(c.largestMemory, w.Memory)
	clear(w.readiness)
	for _, revision := range beat.Revisions {
		w.readiness[revision.Revision] = revision
	}
	for _, handback := range beat.Handbacks {
		c.handBack(w, handback)
	}
	orders := &farmpb.Orders{Drop: c.renew(w, beat.Held), HeartbeatNanos: int64(c.heartbeat()), LargestMemory: c.largestMemory}
	if w.leaving && len(w.held) == 0 {
		c.forget(w)
		c.log.Info().Str("worker", w.Id).Msg("a worker left")
	}
	c.offer(w, beat.IdleCores, orders)
	return orders, nil
}

// renew brings a worker's leases in line with what it says it holds, and returns those that it cannot have.
func (c *Coordinator) renew(w *worker, leases []*farmpb.Lease) (drop []*farmpb.Lease) {
	for d := range w.held {
		w.held[d] = false
	}
	for _, lease := range leases {
		d := c.deliveryFor(w, lease)
		switch {
		case d != nil && d.holder == nil:
			d.claim(w, lease.Ticket)
		case d != nil && d.holder == w:
			w.held[d] = true
		default:
			drop = append(drop, lease)
		}
	}
	for d, renewed := range w.held {
		if !renewed {
			d.takeBack()
		}
	}
	return drop
}

// deliveryFor returns the delivery of a task that a worker holds, or nil if the task is not wanted.
// It starts one for a task that has outlived a coordinator, a revision or its own lease.
func (c *Coordinator) deliveryFor(w *worker, lease *farmpb.Lease) *delivery {
	s, t, _ := c.resolve(lease)
	if s == nil {
		return nil
	}
	// Which tasks were spread is not stored. The job's other runs follow when one of these is committed.
	whole := t.Whole()
	forgotten := t.IsRun() && c.clock < s.feedFrom && s.isOpen(whole) && s.deliveries[whole] == nil
	if forgotten && !s.wants(t) && s.Revision.Sweep.HasRun(lease.Run) {
		s.spreadOn(w, whole, []*farmpb.RunName{lease.Run})
	}
	if s.pending(t) {
		return s.deliver(t)
	}
	return s.deliveries[t]
}

// spreadOn spreads a task that a worker has begun. Its runs then stay on that worker's CPU model.
func (s *sweep) spreadOn(w *worker, whole task, runs []*farmpb.RunName) {
	s.spreadRuns(whole, runs)
	if s.Revision.Sweep.Cpu == farmpb.AnyCPU {
		s.change(whole.Job, func() { s.jobModels[whole.Job] = w.Host.CpuModel })
	}
}

func (c *Coordinator) handBack(w *worker, handback *farmpb.Handback) {
	s, t, _ := c.resolve(handback.Lease)
	if s == nil {
		return
	}
	d := s.deliveries[t]
	if d == nil || d.ticket != handback.Lease.Ticket || d.holder != nil && d.holder != w {
		return // It is repeated, or about an earlier delivery.
	}
	d.takeBack()
	switch handback.Cause {
	case farmpb.Handback_SPREAD:
		gone := func(run *farmpb.RunName) bool { return !s.Revision.Sweep.HasRun(run) }
		s.spreadOn(w, t.Whole(), slices.DeleteFunc(handback.Runs, gone))
	case farmpb.Handback_ALLOCATION_ENDED:
		s.addSetback(t.Job, func(setbacks *farmpb.Setbacks) {
			setbacks.AllocationEnds++
			setbacks.LongestNanos = max(setbacks.LongestNanos, handback.RanNanos)
		})
	case farmpb.Handback_OUTGREW:
		s.addSetback(t.Job, func(setbacks *farmpb.Setbacks) { setbacks.Memory = max(setbacks.Memory, handback.Memory) })
	case farmpb.Handback_UNAVAILABLE:
		w.pausedUntil = c.clock + unavailablePause
		s.addSetback(t.Job, func(setbacks *farmpb.Setbacks) { setbacks.Unavailable = w.Host.Name + ": " + handback.Reason })
	}
}

func (c *Coordinator) forget(gone *worker) {
	delete(c.workers, gone.Id)
	if gone.Memory == c.largestMemory {
		c.largestMemory = 0
		for _, w := range c.workers {
			c.largestMemory = max(c.largestMemory, w.Memory)
		}
	}
}

// keepTime advances the clock and ends the leases of silent workers. It counts ticks, so that
// a coordinator that was itself suspended does not take all workers for dead.
func (c *Coordinator) keepTime() {
	tick := c.heartbeat() / 4
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for {
		select {
		case <-c.ctx.Done():
			return
		case <-ticker.C:
		}
		if c.hub.Connected() {
			c.mu.Lock()
			c.clock += tick
			c.expireWorkers()
			c.releaseModels()
			c.mu.Unlock()
		}
	}
}

func (c *Coordinator) expireWorkers() {
	for _, w := range c.workers {
		if c.clock-w.seen <= c.options.Lease {
			continue
		}
		c.log.Warn().Str("worker", w.Id).Str("slurm_job", w.SlurmJob).Int("jobs", len(w.held)).Msg("a worker vanished; its jobs will run again, alone")
		blamed := map[earlierJob]bool{} // A job loses a worker once, however many of its runs that held.
		for d := range w.held {
			d.takeBack()
			job := earlierJob{d.sweep.Revision.Id, d.task.Job}
			if blamed[job] {
				continue
			}
			blamed[job] = true
			d.sweep.addSetback(d.task.Job, func(setbacks *farmpb.Setbacks) {
				setbacks.Losses++
				setbacks.LastLoss = w.describe()
			})
		}
		c.forget(w)
	}
}

// releaseModels frees the jobs that were begun on a CPU model of which no worker is left.
func (c *Coordinator) releaseModels() {
	for _, s := range c.active {
		present := map[string]bool{}
		for job, model := range s.jobModels {
			if _, looked := present[model]; !looked {
				present[model] = c.anyWorkerOf(model)
			}
			if !present[model] {
				s.startOver(job)
			}
		}
	}
}

func (w *worker) describe() string {
	if w.SlurmJob != "" {
		return w.Host.Name + " (SLURM job " + w.SlurmJob + ")"
	}
	return w.Host.Name
}

func (c *Coordinator) slots() (slots int) {
	for _, w := range c.workers {
		slots += int(w.Slots)
	}
	return slots
}
