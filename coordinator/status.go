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
	for _, problem := range []error{c.ledgerProblem, c.queueProblem} {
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
	status := &farmpb.SweepStatus{
		Name: s.name(), Revision: s.Revision.Number, Progress: s.progress, JobsPerSecond: s.pace.rate(time.Now()),
	}
	waiting := map[string]uint32{}
	for _, l := range s.lanes {
		if l.waiting() > 0 {
			waiting[c.whyWaiting(s, l)] += uint32(l.waiting())
		}
	}
	var busy uint32
	for _, w := range c.workers {
		busy += w.readiness[s.Revision.Id].GetBusy()
	}
	status.Running = max(uint32(s.running), min(busy, uint32(s.running)+waiting[""]))
	delete(waiting, "")
	for _, reason := range slices.Sorted(maps.Keys(waiting)) {
		status.Waiting = append(status.Waiting, &farmpb.Waiting{Jobs: waiting[reason], Reason: reason})
	}
	return status
}

func (c *Coordinator) statusOfWorker(w *worker) *farmpb.WorkerStatus {
	status := &farmpb.WorkerStatus{Worker: w.Worker}
	for id, s := range c.active {
		status.Running += w.readiness[id].GetBusy()
		if !s.accepts(w.Host.CpuModel) {
			status.Refusals = append(status.Refusals, fmt.Sprintf("%s: it stays on the CPU model %q", s.name(), cmp.Or(s.model, s.Revision.Sweep.Cpu)))
		} else if refusal := w.readiness[id].GetRefusal(); refusal != "" {
			status.Refusals = append(status.Refusals, s.name()+": "+refusal)
		}
	}
	status.Running = max(status.Running, uint32(len(w.held)))
	slices.Sort(status.Refusals)
	return status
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
	if *problem = nil; err != nil {
		*problem = fmt.Errorf("%s: %w", what, err)
	}
}
