package fill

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
	"github.com/solverfarm/solverfarm/plugins/host"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
	"github.com/solverfarm/solverfarm/worker/measure"
)

// programs are a sweep's generators and its feature set. Built-in ones are called in this process, which spares writing
// and hashing each instance. The sweep's own run in a worker's slots, just as when it is measured.
type programs struct {
	sweep    *farmpb.Sweep
	builtin  plugins.Plugin
	planners []plugins.Planner // by provider; nil for commands
	slots    []*measure.Slot   // nil if all is built in
	prepared *measure.Sweep
	memory   int64
	cleanups []func()
}

func startPrograms(sweep *farmpb.Sweep, builtin plugins.Plugin) (*programs, error) {
	p := &programs{sweep: sweep, builtin: builtin, planners: make([]plugins.Planner, len(sweep.Providers)), memory: proc.AvailableMemory()}
	own := false
	for _, provider := range p.providers() {
		if sweep.Providers[provider].Kind == nil {
			p.planners[provider] = plugins.NewService(builtin)
		} else {
			own = true
		}
	}
	if !own {
		return p, nil
	}
	if err := proc.Supported(); err != nil {
		return nil, fmt.Errorf("a sweep's own generators and extractors are run as a worker runs them, and %w", err)
	}
	if err := errors.Join(p.startPlanners(), p.startSlots()); err != nil {
		p.close()
		return nil, err
	}
	return p, nil
}

// startsCommands reports whether every instance costs the start of a program.
func (p *programs) startsCommands() bool {
	return slices.ContainsFunc(p.providers(), func(provider uint32) bool { return p.sweep.Providers[provider].GetCommands() != nil })
}

func (p *programs) providers() []uint32 {
	return append(slices.Clone(p.sweep.GeneratorProviders), p.sweep.FeatureProvider)
}

func (p *programs) close() {
	for _, cleanup := range slices.Backward(p.cleanups) {
		cleanup()
	}
}

func (p *programs) startPlanners() error {
	scratch, err := host.NewScratch(host.Self())
	if err != nil {
		return err
	}
	p.cleanups = append(p.cleanups, func() { _ = scratch.Close() })
	thread, err := proc.NewThread()
	if err != nil {
		return err
	}
	p.cleanups = append(p.cleanups, thread.Close)
	inPlace := jobs.NewCopy(p.sweep, "", host.Self())
	for _, provider := range p.sweep.GeneratorProviders {
		if p.sweep.Providers[provider].GetPlugin() != nil && p.planners[provider] == nil {
			launch, err := inPlace.Launch(inPlace.Provider(p.sweep.Providers[provider]), "")
			if err != nil {
				return err
			}
			process, err := host.Start(thread, scratch, launch)
			if err != nil {
				return err
			}
			p.planners[provider], p.cleanups = process, append(p.cleanups, process.Close)
		}
	}
	return nil
}

func (p *programs) startSlots() error {
	ctx := context.Background() // Nothing here waits.
	node, err := measure.NewNode(ctx, &farmpb.Host{}, plugins.NewService(p.builtin))
	if err != nil {
		return err
	}
	p.cleanups = append(p.cleanups, func() { _ = node.Close() })
	p.prepared, err = node.PrepareHere(ctx, p.sweep)
	if err != nil {
		return err
	}
	cores, err := proc.PhysicalCores()
	for _, core := range cores {
		slot, err := node.NewSlot(core)
		if err != nil {
			return err
		}
		p.slots, p.cleanups = append(p.slots, slot), append(p.cleanups, slot.Close)
	}
	return err
}

// estimate returns an instance's memory, or 0 if that is unknown, and whether the values go together.
func (p *programs) estimate(ctx context.Context, f *family, values []float64) (size int64, valid bool, err error) {
	planner := p.planners[p.sweep.GeneratorProviders[p.sweep.GeneratorIndex(f.name)]]
	if planner == nil {
		return 0, true, nil
	}
	response, err := planner.Estimate(ctx, &pluginpb.EstimateRequest{Problem: p.sweep.Problem, Generator: f.name, Values: values})
	if len(response.GetMemory()) == 0 {
		return 0, false, err
	}
	return response.Memory[0], true, nil
}

// A description holds an instance's features, or why it has none.
type description struct {
	names   []string
	values  []float64
	failure string
}

// describeAll makes instances of at most the given size, on as many cores as the memory allows.
func (p *programs) describeAll(ctx context.Context, instances []*farmpb.Instance, size int64) ([]description, error) {
	workers := runtime.GOMAXPROCS(0)
	if p.slots != nil {
		workers = len(p.slots)
	}
	if p.memory > 0 && size > 0 {
		workers = int(max(1, min(int64(workers), p.memory/size)))
	}
	next := make(chan int, len(instances))
	for i := range instances {
		next <- i
	}
	close(next)
	descriptions := make([]description, len(instances))
	group, ctx := errgroup.WithContext(ctx)
	for worker := range workers {
		group.Go(func() (err error) {
			for i := range next {
				if p.slots == nil {
					descriptions[i], err = p.describeHere(instances[i])
				} else {
					descriptions[i], err = p.describeInSlot(ctx, p.slots[worker], instances[i], measure.FixedMemory(p.memory/int64(workers)))
				}
				err = errors.Join(err, ctx.Err())
				if err != nil {
					return err
				}
			}
			return nil
		})
	}
	return descriptions, group.Wait()
}

func (p *programs) describeHere(wanted *farmpb.Instance) (description, error) {
	problem, noProblem := p.builtin.Problem(p.sweep.Problem)
	generator, noGenerator := problem.Generator(wanted.Generator)
	set, noSet := problem.FeatureSet(p.sweep.Features.Name)
	if err := errors.Join(noProblem, noGenerator, noSet); err != nil {
		return description{}, err
	}
	instance, err := generator.Generate(wanted.Values, wanted.Seed)
	if err != nil {
		return description{failure: err.Error()}, nil
	}
	return description{names: set.Features, values: set.Compute(instance)}, nil
}

// describeInSlot measures a job that has features and no solvers.
func (p *programs) describeInSlot(ctx context.Context, slot *measure.Slot, wanted *farmpb.Instance, memory measure.FixedMemory) (description, error) {
	outcomes, err := slot.Measure(ctx, measure.Batch{
		Sweep: p.prepared, Jobs: []*farmpb.Job{{Instance: wanted, Features: true}}, Most: math.MaxInt64, Memory: memory,
	})
	if err != nil {
		return description{}, err
	}
	record := outcomes[0].Record
	if record == nil {
		return description{failure: "it needs more memory than this machine has"}, nil
	}
	d := description{names: record.FeatureNames, values: record.Features, failure: record.Failure}
	if len(d.names) == 0 {
		d.names = p.sweep.Features.Features
	}
	return d, nil
}
