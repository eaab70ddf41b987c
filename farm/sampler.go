package farm

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/solverfarm/solverfarm/internal/proc"
	"github.com/solverfarm/solverfarm/jobs"
	"github.com/solverfarm/solverfarm/plugins"
	"github.com/solverfarm/solverfarm/plugins/builtin"
	"github.com/solverfarm/solverfarm/plugins/host"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
	"github.com/solverfarm/solverfarm/worker/measure"
)

// A Sampler makes instances with a sweep's generators and computes their features, on this machine and with no solver.
// Built-in ones are called in this process, which spares writing and hashing each instance. The sweep's own run in a
// worker's slots, just as when it is measured.
type Sampler struct {
	sweep    *farmpb.Sweep
	builtin  plugins.Plugin
	planners []plugins.Planner // by provider; nil for commands
	slots    []*measure.Slot   // nil if all is built in
	prepared *measure.Sweep
	memory   int64
	cleanups []func()
}

// NewSampler starts the programs that the sweep's generators and feature set need. The caller must close it.
func (p *Prepared) NewSampler() (*Sampler, error) {
	sweep := p.loaded.Sweep
	s := &Sampler{sweep: sweep, builtin: builtin.Plugin(), planners: make([]plugins.Planner, len(sweep.Providers)), memory: proc.AvailableMemory()}
	own := false
	for _, provider := range s.providers() {
		if sweep.Providers[provider].Kind == nil {
			s.planners[provider] = builtinPlanner()
		} else {
			own = true
		}
	}
	if !own {
		return s, nil
	}
	if err := proc.Supported(); err != nil {
		return nil, fmt.Errorf("the sweep's own generators and extractors must be able to run on this machine, but %w", err)
	}
	err := errors.Join(s.startPlanners(), s.startSlots())
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// StartsCommands reports whether every instance costs the start of a program.
func (s *Sampler) StartsCommands() bool {
	return slices.ContainsFunc(s.providers(), func(provider uint32) bool { return s.sweep.Providers[provider].GetCommands() != nil })
}

func (s *Sampler) providers() []uint32 {
	return append(slices.Clone(s.sweep.GeneratorProviders), s.sweep.FeatureProvider)
}

// Close stops the programs.
func (s *Sampler) Close() {
	for _, cleanup := range slices.Backward(s.cleanups) {
		cleanup()
	}
}

func (s *Sampler) startPlanners() error {
	scratch, err := host.NewScratch(host.Self())
	if err != nil {
		return err
	}
	s.cleanups = append(s.cleanups, func() { _ = scratch.Close() })
	thread, err := proc.NewThread()
	if err != nil {
		return err
	}
	s.cleanups = append(s.cleanups, thread.Close)
	inPlace := jobs.NewCopy(s.sweep, "", host.Self())
	for _, provider := range s.sweep.GeneratorProviders {
		if s.sweep.Providers[provider].GetPlugin() != nil && s.planners[provider] == nil {
			launch, err := inPlace.Launch(inPlace.Provider(s.sweep.Providers[provider]), "")
			if err != nil {
				return err
			}
			process, err := host.Start(thread, scratch, launch)
			if err != nil {
				return err
			}
			s.planners[provider], s.cleanups = process, append(s.cleanups, process.Close)
		}
	}
	return nil
}

func (s *Sampler) startSlots() error {
	ctx := context.Background() // Nothing here waits.
	node, err := measure.NewNode(ctx, &farmpb.Host{}, builtinPlanner())
	if err != nil {
		return err
	}
	s.cleanups = append(s.cleanups, func() { _ = node.Close() })
	s.prepared, err = node.PrepareHere(ctx, s.sweep)
	if err != nil {
		return err
	}
	cores, err := proc.PhysicalCores()
	for _, core := range cores {
		slot, err := node.NewSlot(core)
		if err != nil {
			return err
		}
		s.slots, s.cleanups = append(s.slots, slot), append(s.cleanups, slot.Close)
	}
	return err
}

// Instance returns the first instance that the sweep would make of a parameter set.
func (s *Sampler) Instance(generator string, values []float64) *farmpb.Instance {
	return jobs.FirstRepetition(s.sweep, generator, values)
}

// Name returns an instance's name in a bundle.
func (s *Sampler) Name(instance *farmpb.Instance) string { return s.sweep.InstanceName(instance) }

// Estimate returns an instance's memory, or 0 if that is unknown, and whether the values go together.
func (s *Sampler) Estimate(ctx context.Context, generator string, values []float64) (size int64, valid bool, err error) {
	planner := s.planners[s.sweep.GeneratorProviders[s.sweep.GeneratorIndex(generator)]]
	if planner == nil {
		return 0, true, nil
	}
	response, err := planner.Estimate(ctx, &pluginpb.EstimateRequest{Problem: s.sweep.Problem, Generator: generator, Values: values})
	if len(response.GetMemory()) == 0 {
		return 0, false, err
	}
	return response.Memory[0], true, nil
}

// A Sample holds an instance's features with their values, or why it has none.
type Sample struct {
	Features []string
	Values   []float64
	Failure  string
}

// Sample makes instances of at most the given size, on as many cores as the memory allows.
func (s *Sampler) Sample(ctx context.Context, instances []*farmpb.Instance, size int64) ([]Sample, error) {
	workers := runtime.GOMAXPROCS(0)
	if s.slots != nil {
		workers = len(s.slots)
	}
	if s.memory > 0 && size > 0 {
		workers = int(max(1, min(int64(workers), s.memory/size)))
	}
	next := make(chan int, len(instances))
	for i := range instances {
		next <- i
	}
	close(next)
	samples := make([]Sample, len(instances))
	group, ctx := errgroup.WithContext(ctx)
	for worker := range workers {
		group.Go(func() (err error) {
			for i := range next {
				if s.slots == nil {
					samples[i], err = s.sampleHere(instances[i])
				} else {
					samples[i], err = s.sampleInSlot(ctx, s.slots[worker], instances[i], measure.FixedMemory(s.memory/int64(workers)))
				}
				err = errors.Join(err, ctx.Err())
				if err != nil {
					return err
				}
			}
			return nil
		})
	}
	return samples, group.Wait()
}

func (s *Sampler) sampleHere(wanted *farmpb.Instance) (Sample, error) {
	problem, noProblem := s.builtin.Problem(s.sweep.Problem)
	generator, noGenerator := problem.Generator(wanted.Generator)
	set, noSet := problem.FeatureSet(s.sweep.Features.Name)
	if err := errors.Join(noProblem, noGenerator, noSet); err != nil {
		return Sample{}, err
	}
	instance, err := generator.Generate(wanted.Values, wanted.Seed)
	if err != nil {
		return Sample{Failure: err.Error()}, nil
	}
	return Sample{Features: set.Features, Values: set.Compute(instance)}, nil
}

// sampleInSlot measures a job that has features and no solvers.
func (s *Sampler) sampleInSlot(ctx context.Context, slot *measure.Slot, wanted *farmpb.Instance, memory measure.FixedMemory) (Sample, error) {
	outcomes, err := slot.Measure(ctx, measure.Batch{
		Sweep: s.prepared, Jobs: []*farmpb.Job{{Instance: wanted, Features: true}}, Most: math.MaxInt64, Memory: memory,
	})
	if err != nil {
		return Sample{}, err
	}
	record := outcomes[0].Record
	if record == nil {
		return Sample{Failure: "it needs more memory than this machine has"}, nil
	}
	d := Sample{Features: record.FeatureNames, Values: record.Features, Failure: record.Failure}
	if len(d.Features) == 0 {
		d.Features = s.sweep.Features.Features
	}
	return d, nil
}
