package measure

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/solverfarm/solverfarm/plugins/host"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
	"github.com/solverfarm/solverfarm/results"
)

const (
	// minStepLimit is the least wall time allowed for making, reading, describing or certifying an instance.
	minStepLimit = time.Hour
	// signalGrace lets a scheduler's signal reach the worker after it has reached a solver.
	signalGrace = 50 * time.Millisecond
	// keptInstances is the memory up to which instances stay loaded until the next task.
	keptInstances = 16 << 20
)

// errUnattributed says that a plugin died while it made several instances, so each must be tried alone.
var errUnattributed = errors.New("a plugin died while loading")

// group is jobs that are measured together, round by round. That spreads the cost of calls and of noise over them.
type group struct {
	slot    *Slot
	sweep   *Sweep
	memory  Allowance
	most    int64
	jobs    []*job
	maker   uint32 // The provider that makes the instances.
	loaded  map[uint32]loading
	started time.Time
	// refused is the memory that the allowance last denied.
	refused int64
}

// job is under way until it has an outcome or is shed.
type job struct {
	*farmpb.Job
	name    string
	record  *farmpb.Record
	cells   []*cell
	input   os.FileInfo
	plain   string // The node-local file, if a plugin needs one.
	ended   bool
	outcome Outcome
}

// newGroup takes as many of the first jobs as have one maker and fit in the reserved memory.
func newGroup(slot *Slot, task Task, waiting []*farmpb.Job) *group {
	sweep := task.Sweep
	g := &group{
		slot: slot, sweep: sweep, memory: task.Memory, most: min(task.Most, cmp.Or(sweep.MemoryLimit, task.Most)),
		maker: sweep.makerOf(waiting[0]), loaded: map[uint32]loading{}, started: time.Now(),
	}
	room := task.Reserved
	for _, wanted := range waiting {
		if room -= wanted.Instance.Memory; len(g.jobs) > 0 && (room < 0 || sweep.makerOf(wanted) != g.maker) {
			break
		}
		j := &job{Job: wanted, name: sweep.InstanceName(wanted.Instance), record: &farmpb.Record{Answer: wanted.Answer}}
		for i, column := range slices.Concat(wanted.Columns, wanted.Rechecks) {
			j.cells = append(j.cells, newCell(j, sweep, column, i >= len(wanted.Columns)))
		}
		g.jobs = append(g.jobs, j)
	}
	return g
}

func (s *Sweep) makerOf(job *farmpb.Job) uint32 {
	if at := s.GeneratorIndex(job.Instance.Generator); at >= 0 {
		return s.GeneratorProviders[at]
	}
	return 0
}

func (g *group) measure(ctx context.Context) error {
	defer g.release(ctx)
	if err := g.sweep.checkInstalled(); err != nil {
		return err
	}
	if err := g.makeInstances(ctx); err != nil {
		return err
	}
	if err := g.race(ctx); err != nil {
		return err
	}
	for _, j := range g.active() {
		g.conclude(j)
	}
	if slices.ContainsFunc(g.jobs, (*job).failed) {
		time.Sleep(signalGrace)
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return g.sweep.checkInstalled()
}

func (g *group) active() []*job {
	return slices.DeleteFunc(slices.Clone(g.jobs), func(j *job) bool { return j.ended })
}

func (j *job) failed() bool {
	return j.outcome.Record.GetFailure() != "" || slices.ContainsFunc(j.cells, (*cell).flawed)
}

// conclude ends a job with what it has measured.
func (g *group) conclude(j *job) {
	if file := j.Instance.File; j.input != nil && !unchanged(file.Path, j.input) {
		j.handBack(&farmpb.Handback{Cause: farmpb.Handback_UNAVAILABLE, Reason: changedFile(file)})
		return
	}
	record := j.record
	for _, c := range j.cells {
		switch {
		case record.Failure != "" || j.hasNoOptimum() && !c.flawed():
		case c.recheck:
			record.Rechecks = append(record.Rechecks, c.Cell)
		default:
			record.Cells = append(record.Cells, c.Cell)
		}
	}
	record.InstanceKey, record.Host, record.Core = j.Instance.Key, g.slot.node.host, uint32(g.slot.core)
	record.BusyNeighbours = g.slot.node.busyNeighbours(g.slot.core)
	j.ended, j.outcome.Record = true, record
}

func (j *job) hasNoOptimum() bool { return j.record.Answer.GetOutcome() != pluginpb.Outcome_OPTIMAL }

func (j *job) handBack(handback *farmpb.Handback) { j.ended, j.outcome.Handback = true, handback }

// fail ends a job without a measurement. A full scratch disk is this node's fault, not the job's.
func (g *group) fail(j *job, reason string) {
	if file := j.Instance.File; file != nil {
		reason = strings.ReplaceAll(reason, file.Path, strings.TrimSuffix(file.Name, "/"+file.Member))
	}
	if strings.Contains(reason, syscall.ENOSPC.Error()) {
		j.handBack(&farmpb.Handback{Cause: farmpb.Handback_UNAVAILABLE, Reason: shorten(reason)})
		return
	}
	j.record = &farmpb.Record{Failure: shorten(reason)}
	g.conclude(j)
}

// guard holds a plugin to the sweep's memory limit, and the whole slot to its allowance.
func (g *group) guard(p *plugin, limited bool) host.Guard {
	g.refused = 0
	return host.Guard{
		StepLimit: max(minStepLimit, time.Duration(g.sweep.WallLimitNanos)),
		Memory: func(bytes int64) bool {
			if limit := g.sweep.MemoryLimit; limited && limit > 0 && bytes > limit {
				return false
			}
			if bytes += g.slot.memoryBesides(p); !g.memory.Cover(bytes) {
				g.refused = bytes
			}
			return g.refused == 0
		},
	}
}

// moveUp hands back a job whose plugin was killed for want of memory, if it can get more.
func (g *group) moveUp(j *job) bool {
	if g.refused == 0 {
		return false
	}
	more, available := g.memory.Upgrade(g.refused)
	// A sweep that states its limit is promised that much, so the job waits for a worker that has it.
	if available = available || g.sweep.MemoryLimit > 0; available {
		j.handBack(&farmpb.Handback{Cause: farmpb.Handback_OUTGREW, Memory: more})
	}
	return available
}

// shed gives back the other jobs when one turns out to be slow. A job with a failed run stays,
// since a second attempt might hide the fault.
func (g *group) shed() {
	if len(g.jobs) == 1 || time.Since(g.started) < taskTime {
		return
	}
	active, slowest, most := g.active(), (*job)(nil), int64(-1)
	for _, j := range active {
		var spent int64
		for _, c := range j.cells {
			spent += c.spent
		}
		if spent > most {
			slowest, most = j, spent
		}
	}
	for _, j := range active {
		j.ended = j != slowest && !j.failed()
	}
}

// release frees what the group holds, since the worker is about to promise the memory to another.
func (g *group) release(ctx context.Context) {
	large := time.Since(g.started) > taskTime/5
	for _, j := range g.jobs {
		if large = large || j.Instance.Memory > keptInstances; j.plain != "" {
			_ = os.Remove(j.plain)
		}
	}
	for _, l := range g.loaded {
		if large && !l.plugin.Closed() {
			_, _ = l.plugin.Load(ctx, host.Guard{StepLimit: time.Minute}, &pluginpb.LoadRequest{}) // A failure closes it.
		}
	}
}

func (c *cell) flawed() bool { return results.Flawed(results.StatusOf(c.Cell)) }
