package coordinator

import (
	"errors"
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
	held    map[*flight]bool
	// readiness has the revisions that it has looked at.
	readiness   map[uint64]*farmpb.Readiness
	pausedUntil time.Duration
}

func (c *Coordinator) handleHeartbeat(beat *farmpb.Heartbeat) (*farmpb.Orders, error) {
	if beat.Worker.GetHost() == nil {
		return nil, errors.New("the heartbeat does not say from whom it is")
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	w := c.workers[beat.Worker.Id]
	if w == nil {
		w = &worker{held: map[*flight]bool{}, readiness: map[uint64]*farmpb.Readiness{}}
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
	c.offer(w, orders)
	return orders, nil
}

// renew brings a worker's leases in line with what it says it holds, and returns those that it cannot have.
func (c *Coordinator) renew(w *worker, leases []*farmpb.Lease) (drop []*farmpb.Lease) {
	for f := range w.held {
		w.held[f] = false
	}
	for _, lease := range leases {
		s, job, _ := c.resolve(lease)
		if s != nil && s.pending(job) { // It outlived a coordinator, or its own lease.
			s.launch(job)
		}
		switch {
		case s != nil && s.flights[job].holder == nil:
			s.flights[job].claim(w, lease.Ticket)
		case s != nil && s.flights[job].holder == w:
			w.held[s.flights[job]] = true
		default:
			drop = append(drop, lease)
		}
	}
	for f, renewed := range w.held {
		if !renewed {
			f.takeBack(nil)
		}
	}
	return drop
}

func (c *Coordinator) handBack(w *worker, handback *farmpb.Handback) {
	s, job, _ := c.resolve(handback.Lease)
	if s == nil {
		return
	}
	f := s.flights[job]
	if f == nil || f.ticket != handback.Lease.Ticket || f.holder != nil && f.holder != w {
		return // It is repeated, or about an earlier delivery.
	}
	switch handback.Cause {
	case farmpb.Handback_ALLOCATION_ENDED:
		f.takeBack(func(t *farmpb.Setbacks) {
			t.AllocationEnds, t.LongestNanos = t.AllocationEnds+1, max(t.LongestNanos, handback.RanNanos)
		})
	case farmpb.Handback_OUTGREW:
		f.takeBack(func(t *farmpb.Setbacks) { t.Memory = max(t.Memory, handback.Memory) })
	case farmpb.Handback_UNAVAILABLE:
		w.pausedUntil = c.clock + unavailablePause
		f.takeBack(func(t *farmpb.Setbacks) { t.Unavailable = w.Host.Name + ": " + handback.Reason })
	default:
		f.takeBack(nil)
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
		for f := range w.held {
			f.takeBack(func(t *farmpb.Setbacks) { t.Losses, t.LastLoss = t.Losses+1, w.describe() })
		}
		c.forget(w)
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
