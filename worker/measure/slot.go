package measure

import (
	"context"
	"errors"
	"time"

	"github.com/solverfarm/solverfarm/internal/proc"
	"github.com/solverfarm/solverfarm/plugins/host"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

const (
	// batchTime is how long a slot keeps more than one job from the other slots.
	batchTime = 500 * time.Millisecond
	// attempts is how often something is tried that a signal from outside may have ended.
	attempts = 3
	// keptPlugins bounds the idle processes of other sweeps.
	keptPlugins = 4
)

// Slot is one or more pinned cores with their plugin processes. It measures one batch at a time.
type Slot struct {
	node    *Node
	cores   []int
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

// NewSlot makes a slot on some CPUs.
func (n *Node) NewSlot(cores ...int) (*Slot, error) {
	thread, err := proc.NewThread(cores...)
	return &Slot{node: n, cores: cores, thread: thread, plugins: map[pluginKey]*plugin{}}, err
}

// Close ends the slot's plugins.
func (s *Slot) Close() {
	for _, p := range s.plugins {
		p.Close()
	}
	s.thread.Close()
}

// firstCore names the slot in records and file names. It is 0 for a slot that is not pinned.
func (s *Slot) firstCore() int {
	if len(s.cores) == 0 {
		return 0
	}
	return s.cores[0]
}

// Measure returns one result per job, even with an error. That is the context's, or says why the sweep cannot be run here.
func (s *Slot) Measure(ctx context.Context, batch Batch) ([]Result, error) {
	s.closeUnusedPlugins(batch.Sweep)
	results := make([]Result, len(batch.Jobs))
	started := time.Now()
	groupSize := len(batch.Jobs)
	for next := 0; next < len(batch.Jobs); {
		g := newGroup(s, batch, next, groupSize)
		err := g.measure(ctx)
		if errors.Is(err, errUnattributed) {
			groupSize = 1
			started = time.Now()
			continue
		}
		for _, j := range g.jobs {
			results[j.position] = j.result
		}
		if err != nil || time.Since(started) > batchTime {
			return results, err
		}
		next += len(g.jobs)
	}
	return results, nil
}

func (s *Slot) closeUnusedPlugins(current *Sweep) {
	for key, p := range s.plugins {
		ofAnotherSweep := key.sweep != nil && key.sweep != current
		if ofAnotherSweep && (key.sweep.closed.Load() || len(s.plugins) > keptPlugins) {
			p.Close()
		}
		if p.Closed() {
			delete(s.plugins, key)
		}
	}
}

// plugin returns a provider's process, starting it if need be.
func (s *Slot) plugin(ctx context.Context, sweep *Sweep, provider uint32) (*plugin, error) {
	key := pluginKey{sweep, provider}
	if sweep.isBuiltin(provider) {
		key = pluginKey{}
	}
	p := s.plugins[key]
	if p != nil && !p.Closed() {
		return p, nil
	}
	var err error
	for attempt := 0; attempt < attempts && ctx.Err() == nil; attempt++ {
		p, err = s.start(ctx, sweep.launches[provider])
		if err == nil {
			s.plugins[key] = p
			return p, nil
		}
	}
	return nil, errors.Join(ctx.Err(), err)
}

func (s *Slot) start(ctx context.Context, launch host.Launch) (*plugin, error) {
	launch.Cores = len(s.cores)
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
