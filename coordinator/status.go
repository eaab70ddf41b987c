package coordinator

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/solverfarm/solverfarm/jobs/queue"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// listedWorkers keeps a status within one message.
const listedWorkers = 1000

func (c *Coordinator) handleStatus(request *farmpb.StatusRequest) (*farmpb.FarmStatus, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	status := &farmpb.FarmStatus{WorkerCount: uint32(len(c.workers)), Slots: uint32(c.slots())}
	for _, s := range c.active {
		status.Sweeps = append(status.Sweeps, c.statusOf(s))
	}
	for _, resting := range c.resting {
		status.Sweeps = append(status.Sweeps, resting)
	}
	slices.SortFunc(status.Sweeps, func(a, b *farmpb.SweepStatus) int { return cmp.Compare(a.Name, b.Name) })
	if err := status.Narrow(request.Name); err != nil {
		return nil, err
	}
	ids := slices.Sorted(maps.Keys(c.workers))
	for _, id := range ids[:min(len(ids), listedWorkers)] {
		status.Workers = append(status.Workers, c.statusOfWorker(c.workers[id]))
	}
	for _, problem := range []error{c.ledgerProblem, c.queueProblem, c.outerProblem} {
		if problem != nil {
			status.Problems = append(status.Problems, problem.Error())
		}
	}
	shorten(status)
	return status, nil
}

// shorten gives up detail, which asking for one sweep brings back, if the status is too long for a message.
func shorten(status *farmpb.FarmStatus) {
	if proto.Size(status) <= queue.MaxPayload {
		return
	}
	status.Workers = status.Workers[:min(len(status.Workers), 100)]
	for _, sweep := range status.Sweeps[min(len(status.Sweeps), 1):] {
		sweep.Progress = proto.CloneOf(sweep.Progress)
		sweep.Progress.Failures = nil
	}
}

func (c *Coordinator) statusOf(s *sweep) *farmpb.SweepStatus {
	now := time.Now()
	status := (&farmpb.RevisionState{Revision: s.Revision, Progress: s.progress}).Status()
	status.JobsPerSecond = s.pace.jobsPerSecond(now)

	waiting := map[string]*farmpb.Waiting{}
	var runnable uint32
	for _, l := range s.lanes {
		if l.waiting() == 0 {
			continue
		}
		reason := c.whyWaiting(s, l)
		if reason == "" {
			runnable += uint32(l.waiting())
			continue
		}
		group := cmp.Or(waiting[reason], &farmpb.Waiting{Reason: reason})
		group.Jobs += uint32(l.waiting())
		group.Cores = max(group.Cores, l.cores)
		group.Memory = max(group.Memory, l.memory)
		group.NeedsNanos = max(group.NeedsNanos, int64(l.needs()))
		waiting[reason] = group
	}
	// Short jobs come and go between two heartbeats, so the busy cores show more of them than the leases do.
	var busy uint32
	for _, w := range c.workers {
		busy += w.readiness[s.Revision.Id].GetBusy()
	}
	held, open := uint32(len(s.running)), s.progress.Jobs-s.progress.Done-s.progress.Failed
	status.Running = min(max(held, min(busy, held+runnable)), open)
	status.Blocked = held == 0 && runnable == 0 && len(waiting) > 0
	status.SecondsLeft = s.secondsLeft(now, busy)

	status.Waiting = nil
	for _, reason := range slices.Sorted(maps.Keys(waiting)) {
		waiting[reason].Jobs = min(waiting[reason].Jobs, open) // A job can have several tasks.
		status.Waiting = append(status.Waiting, waiting[reason])
	}
	return status
}

func (c *Coordinator) statusOfWorker(w *worker) *farmpb.WorkerStatus {
	status := &farmpb.WorkerStatus{Worker: w.Worker}
	for id, s := range c.active {
		status.Running += w.readiness[id].GetBusy()
		refusal := w.readiness[id].GetRefusal()
		if !s.accepts(w.Host.CpuModel) {
			status.Refusals = append(status.Refusals, fmt.Sprintf("%s: it stays on the CPU model %q", s.name(), cmp.Or(s.model, s.Revision.Sweep.Cpu)))
		} else if refusal != "" {
			status.Refusals = append(status.Refusals, s.name()+": "+refusal)
		}
	}
	status.Running = max(status.Running, uint32(len(w.held)))
	slices.Sort(status.Refusals)
	return status
}

// ShowProblem has the status show a problem of whatever runs beside the coordinator, until it is called with nil.
func (c *Coordinator) ShowProblem(problem error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.outerProblem = problem
}

// notice keeps a problem for status, and logs when it begins and ends.
func (c *Coordinator) notice(problem *error, what string, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.ctx.Err() != nil:
	case err != nil && *problem == nil:
		c.log.Error().Err(err).Msg(what + "; trying again")
	case err == nil && *problem != nil:
		c.log.Info().Msg("it is no longer true that " + what)
	}
	*problem = nil
	if err != nil {
		*problem = fmt.Errorf("%s: %w", what, err)
	}
}
