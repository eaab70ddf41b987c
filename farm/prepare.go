package farm

import (
	"context"

	"github.com/solverfarm/solverfarm/jobs"
	"github.com/solverfarm/solverfarm/jobs/sweep"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// Outline is a sweep in figures: its jobs and runs, and how many of them are new to a farm.
type Outline = jobs.Outline

// Prepared is a sweep that has been checked, and whose programs and inputs have been hashed.
type Prepared struct {
	// Replace takes the sweep's name over if it belongs to another user or folder.
	Replace bool

	loaded *jobs.Loaded
	// folder is the sweep file's. With the user, it makes the sweep's owner.
	folder string
}

// PrepareOptions are the choices that go with one submission of a sweep, and so are not in its file.
type PrepareOptions struct {
	// Farm is the path of the farm that will get the sweep, as for [Read]. Programs that
	// its latest revision has traced need no trial run. It may be empty, and the farm need not exist.
	Farm string
	// Harmless names the solvers or columns that keep their results although they have changed, or is "all".
	// The bundle's manifest records it.
	Harmless []string
	// Force accepts a large sweep although a program fails in its trial runs on this machine.
	Force bool
}

// Prepare finds the mistakes in a sweep without any farm, and gives each of its programs a trial run.
// [Farm.Submit] and [Farm.Run] do this themselves.
func Prepare(ctx context.Context, spec *sweep.Spec) (*Prepared, error) {
	return PrepareWith(ctx, spec, PrepareOptions{})
}

// PrepareWith is [Prepare] with options.
func PrepareWith(ctx context.Context, spec *sweep.Spec, options PrepareOptions) (*Prepared, error) {
	previous := func(name string) *farmpb.Sweep {
		if options.Farm == "" {
			return nil
		}
		f, err := Read(ctx, options.Farm)
		if err != nil {
			return nil
		}
		defer f.Close()
		return f.latest(ctx, name)
	}
	return prepare(ctx, spec, jobs.Options{Previous: previous, Harmless: options.Harmless, Force: options.Force})
}

// Prepare is like the function [Prepare], but starts no program that the farm's latest revision of the sweep has traced.
func (f *Farm) Prepare(ctx context.Context, spec *sweep.Spec) (*Prepared, error) {
	return prepare(ctx, spec, jobs.Options{Previous: func(name string) *farmpb.Sweep { return f.latest(ctx, name) }})
}

// latest returns nil if the revision cannot be read, which only costs trial runs.
func (f *Farm) latest(ctx context.Context, name string) *farmpb.Sweep {
	state, _ := f.reader.Revision(ctx, name, 0)
	return state.GetRevision().GetSweep()
}

func prepare(ctx context.Context, spec *sweep.Spec, options jobs.Options) (*Prepared, error) {
	loaded, err := jobs.Load(ctx, spec, builtinPlanner(), options)
	if err != nil {
		return nil, err
	}
	return &Prepared{loaded: loaded, folder: farmpb.RealPath(spec.Dir())}, nil
}

// Name returns the sweep's name.
func (p *Prepared) Name() string { return p.loaded.Sweep.Name }

// Loaded returns the sweep as the farm will store it, with its versions and instances. It must not be changed.
func (p *Prepared) Loaded() *jobs.Loaded { return p.loaded }

// Cores returns the most cores that one of its runs needs.
func (p *Prepared) Cores() int {
	widest := 1
	for _, column := range p.loaded.Sweep.Columns {
		widest = max(widest, int(column.Width()))
	}
	return widest
}

// Outline says what an empty farm would measure.
func (p *Prepared) Outline() Outline { return p.loaded.Outline(p.loaded.FirstReceipt()) }

// Plan says what submitting a sweep would reuse and what it would measure.
func (f *Farm) Plan(ctx context.Context, prepared *Prepared) (Outline, error) {
	loaded, err := f.checkLateFiles(ctx, prepared.loaded)
	if err != nil {
		return Outline{}, err
	}
	receipt, err := f.reader.Plan(ctx, loaded)
	if err != nil {
		return Outline{}, err
	}
	return prepared.loaded.Outline(receipt), nil
}

// checkLateFiles returns the sweep with a note of the changes to files that its earlier runs used, and no trial run did.
func (f *Farm) checkLateFiles(ctx context.Context, loaded *jobs.Loaded) (*jobs.Loaded, error) {
	var lists [][]byte
	for from := uint32(1); from != 0; {
		page, err := f.reader.LateFiles(ctx, &farmpb.LateFilesRequest{Sweep: loaded.Sweep.Name, From: from})
		if err != nil {
			return nil, err
		}
		lists = append(lists, page.Lists...)
		from = page.Next
	}
	return loaded.WithOutdated(lists)
}

// Derive returns a sweep of this one's only solver under other settings, without a new trial run.
func (p *Prepared) Derive(derivation jobs.Derivation) (*Prepared, error) {
	loaded, err := p.loaded.Derive(derivation)
	if err != nil {
		return nil, err
	}
	return &Prepared{Replace: p.Replace, loaded: loaded, folder: p.folder}, nil
}
