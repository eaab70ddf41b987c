package measure

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/solverfarm/solverfarm/internal/proc"
	"github.com/solverfarm/solverfarm/plugins/host"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

const (
	// taskTime is how long a slot keeps more than one job from the other slots.
	taskTime = 500 * time.Millisecond
	// attempts is how often something is tried that a signal from outside may have ended.
	attempts = 3
	// keptPlugins bounds the idle processes of other sweeps.
	keptPlugins = 4
)

// Task is the jobs that a slot is given at once: one, or several that take only milliseconds.
type Task struct {
	Sweep *Sweep
	Jobs  []*farmpb.Job
	// Reserved is the memory set aside for the task at its start, and Most is what that could grow to.
	Reserved, Most int64
	Memory         Allowance
}

// Allowance is a task's claim on the worker's memory.
type Allowance interface {
	// Cover reports whether the slot's plugins may hold that many bytes, reserving more if it can.
	Cover(bytes int64) bool
	// Upgrade returns what to reserve next time for a job that Cover refused, and whether any worker has that.
	Upgrade(bytes int64) (more int64, available bool)
}

// Outcome is a record to report, or the reason to hand the job back. With neither, it simply goes back.
type Outcome struct {
	Record   *farmpb.Record
	Handback *farmpb.Handback
}

// Slot is one pinned core with its plugin processes. It does one task at a time.
type Slot struct {
	node    *Node
	core    int
	thread  *proc.Thread
	plugins map[pluginKey]*plugin
	noise   noise
}

// pluginKey is the zero value for the built-in plugin, which all sweeps share.
type pluginKey struct {
	sweep    *Sweep
	provider uint32
}

type plugin struct {
	*host.Process
	floors map[string]int64 // By problem and solver.
}

// NewSlot makes a slot on a CPU.
func (n *Node) NewSlot(core int) (*Slot, error) {
	thread, err := proc.NewThread(core)
	return &Slot{node: n, core: core, thread: thread, plugins: map[pluginKey]*plugin{}}, err
}

// Close ends the slot's plugins.
func (s *Slot) Close() {
	for _, p := range s.plugins {
		p.Close()
	}
	s.thread.Close()
}

// Measure returns one outcome per job. An error is the context's, or says why the sweep cannot be run here.
func (s *Slot) Measure(ctx context.Context, task Task) ([]Outcome, error) {
	maps.DeleteFunc(s.plugins, func(key pluginKey, p *plugin) bool {
		if key.sweep != nil && key.sweep != task.Sweep && (key.sweep.closed.Load() || len(s.plugins) > keptPlugins) {
			p.Close()
		}
		return p.Closed()
	})
	outcomes, started := make([]Outcome, len(task.Jobs)), time.Now()
	for first, most := 0, len(task.Jobs); first < len(task.Jobs) && (first == 0 || time.Since(started) < taskTime); {
		g := newGroup(s, task, task.Jobs[first:min(first+most, len(task.Jobs))])
		err := g.measure(ctx)
		if errors.Is(err, errUnattributed) {
			most, started = 1, time.Now()
			continue
		} else if err != nil {
			return outcomes, err
		}
		for _, j := range g.jobs {
			outcomes[first] = j.outcome
			first++
		}
	}
	return outcomes, nil
}

// plugin returns a provider's process, starting it if need be.
func (s *Slot) plugin(ctx context.Context, sweep *Sweep, provider uint32) (p *plugin, err error) {
	key := pluginKey{sweep, provider}
	if sweep.isBuiltin(provider) {
		key = pluginKey{}
	}
	if p = s.plugins[key]; p != nil && !p.Closed() {
		return p, nil
	}
	for attempt := 0; attempt < attempts && ctx.Err() == nil; attempt++ {
		if p, err = s.start(ctx, sweep.launches[provider]); err == nil {
			s.plugins[key] = p
			return p, nil
		}
	}
	return nil, errors.Join(ctx.Err(), err)
}

func (s *Slot) start(ctx context.Context, launch host.Launch) (*plugin, error) {
	process, err := host.Start(s.thread, s.node.scratch, launch)
	if err != nil {
		return nil, err
	}
	description, err := process.Describe(ctx, &pluginpb.DescribeRequest{})
	p := &plugin{process, map[string]int64{}}
	for _, solver := range description.GetSolvers() {
		p.floors[solver.Problem+"/"+solver.Name] = solver.FloorNanos
	}
	return p, err
}

// memoryBesides returns what the slot's other plugins hold.
func (s *Slot) memoryBesides(busy *plugin) (bytes int64) {
	for _, p := range s.plugins {
		if p != busy && !p.Closed() {
			bytes += p.Memory()
		}
	}
	return bytes
}
