package coordinator

import (
	"cmp"
	"fmt"
	"maps"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// obstacle is why a worker cannot run a lane's tasks. They are checked in this order, so a worker with a
// higher one has passed more checks.
type obstacle int

const (
	noWorker obstacle = iota
	otherCPU
	refused
	tooNarrow
	tooSmall
	tooShort
	lacksFile
	unprepared
	noObstacle
)

// spareCores are idle on one worker, which had no task to take when it last asked.
type spareCores struct {
	cores uint32
	until time.Duration
}

func (c *Coordinator) obstacle(w *worker, s *sweep, l *lane) obstacle {
	readiness, prepared := w.readiness[s.Revision.Id]
	switch {
	case w.leaving:
		return noWorker
	case !s.accepts(w.Host.CpuModel) || l.model != "" && l.model != w.Host.CpuModel:
		return otherCPU
	case readiness.GetRefusal() != "":
		return refused
	case l.cores > w.Slots:
		return tooNarrow
	case l.memory > w.Memory:
		return tooSmall
	case w.LeftNanos > 0 && l.needs() > time.Duration(w.LeftNanos):
		return tooShort
	case l.unavailable && c.clock < w.pausedUntil:
		return lacksFile
	case !prepared:
		return unprepared
	}
	return noObstacle
}

func (s *sweep) accepts(model string) bool {
	return model == s.model || s.model == "" && s.Revision.Sweep.AcceptsCPU(model)
}

// bind ties the sweep to a model that it accepts, unless its rows may come from any.
func (s *sweep) bind(model string) {
	if s.Revision.Sweep.Cpu != farmpb.AnyCPU {
		s.model = model
	}
}

// offer tells a worker which revisions there are, from which lanes it may take, and whether to spread long tasks.
func (c *Coordinator) offer(w *worker, idleCores uint32, orders *farmpb.Orders) {
	anyTask := false
	for id, s := range c.active {
		orders.Revisions = append(orders.Revisions, id)
		if s.model != s.progress.CpuModel && s.model != w.Host.CpuModel && !c.anyWorkerOf(s.model) {
			s.model = s.progress.CpuModel // Those that it was offered to left without a result.
		}
		s.splitFor(w.Memory)
		for _, l := range s.lanes {
			if l.waiting() == 0 || c.obstacle(w, s, l) != noObstacle {
				delete(l.invited, w)
				continue
			}
			anyTask = true
			c.offerLane(w, s, l, orders)
		}
	}
	if anyTask || w.leaving {
		idleCores = 0
	}
	c.shareSpareCores(w, idleCores, orders)
}

func (c *Coordinator) offerLane(w *worker, s *sweep, l *lane, orders *farmpb.Orders) {
	if l.solo && !c.invite(w, l) {
		return
	}
	s.bind(w.Host.CpuModel)
	l.wanted = true
	if l.pending > 0 && len(l.unclaimed) == 0 {
		c.wakeFeeder()
	}
	if l.stream != nil {
		orders.Lanes = append(orders.Lanes, &farmpb.Lane{
			Stream: l.stream.Name, Revision: s.Revision.Id, Cores: l.cores, Memory: l.memory, NeedsNanos: int64(l.needs()),
			Solo: l.solo, SingleRuns: l.singleRuns, Sample: l.sample,
		})
	}
}

// shareSpareCores notes the cores that a worker has no task for, and tells it of those that its CPU model has.
func (c *Coordinator) shareSpareCores(w *worker, idleCores uint32, orders *farmpb.Orders) {
	model := w.Host.CpuModel
	for id, s := range c.active {
		readiness, prepared := w.readiness[id]
		if !prepared || readiness.Refusal != "" || !s.accepts(model) {
			continue
		}
		spare := s.spare[model]
		if c.clock >= spare.until {
			spare = spareCores{}
		}
		if idleCores > 0 && idleCores >= spare.cores {
			spare = spareCores{cores: idleCores, until: c.clock + 2*c.heartbeat()}
		}
		s.spare[model] = spare
		if spare.cores == 0 {
			continue
		}
		if orders.SpareCores == nil {
			orders.SpareCores = map[uint64]uint32{}
		}
		orders.SpareCores[id] = spare.cores
	}
}

// invite reports whether a worker is to take a suspect. A busy one has to drain for that,
// so no more of them are asked than there are suspects.
func (c *Coordinator) invite(w *worker, l *lane) bool {
	maps.DeleteFunc(l.invited, func(other *worker, _ bool) bool { return other == w || c.workers[other.Id] != other })
	if len(l.invited) < l.waiting() {
		l.invited[w] = true
	}
	return l.invited[w] || len(w.held) == 0
}

func (c *Coordinator) anyWorkerOf(model string) bool {
	for _, w := range c.workers {
		if w.Host.CpuModel == model {
			return true
		}
	}
	return false
}

// whyWaiting says why no worker can take a lane's tasks, or nothing if one can.
func (c *Coordinator) whyWaiting(s *sweep, l *lane) string {
	var nearest *worker
	highest := noWorker
	for _, w := range c.workers {
		found := c.obstacle(w, s, l)
		if found >= unprepared {
			return ""
		}
		if found > highest || found == highest && nearest != nil && w.isLarger(nearest, found) {
			highest, nearest = found, w
		}
	}
	switch highest {
	case otherCPU:
		if l.model != "" {
			return "" // They are about to be released to any model.
		}
		return fmt.Sprintf("no worker has the sweep's CPU model, %q (%s has %q); set cpu in the sweep file to choose another",
			cmp.Or(s.model, s.Revision.Sweep.Cpu), nearest.Host.Name, nearest.Host.CpuModel)
	case refused:
		return fmt.Sprintf("no worker can run the sweep (%s: %s)", nearest.Host.Name, nearest.readiness[s.Revision.Id].Refusal)
	case tooNarrow:
		return fmt.Sprintf("their runs need %d cores, and the largest worker has %d", l.cores, nearest.Slots)
	case tooSmall:
		return fmt.Sprintf("they need up to %s of memory, and the largest worker has %s for jobs",
			humanize.IBytes(uint64(l.memory)), humanize.IBytes(uint64(nearest.Memory)))
	case tooShort:
		return l.whyTooShort()
	case lacksFile:
		return "no worker can use their input files (" + l.reason + ")"
	}
	if l.time > 0 {
		return "no worker is connected, and " + l.whyTooShort()
	}
	return "no worker is connected"
}

// isLarger compares two workers by what they lack.
func (w *worker) isLarger(other *worker, lacking obstacle) bool {
	if lacking == tooNarrow {
		return w.Slots > other.Slots
	}
	return w.Memory > other.Memory
}

func (l *lane) whyTooShort() string {
	if l.time >= l.typical {
		return fmt.Sprintf("they were interrupted twice by the end of an allocation, and need a worker with over %v left", l.time.Round(time.Second))
	}
	return fmt.Sprintf("such jobs have taken %v, which is more than any worker has left", l.typical.Round(time.Second))
}
