package farm

import (
	"context"

	"github.com/solverfarm/solverfarm/jobs"
	"github.com/solverfarm/solverfarm/jobs/sweep"
)

// Outline is a sweep in figures: its jobs and runs, and how many of them are new to a farm.
type Outline = jobs.Outline

// Prepared is a sweep that has been checked, and whose programs and inputs have been hashed.
type Prepared struct {
	loaded *jobs.Loaded
}

// Prepare finds the mistakes in a sweep without any farm. [Farm.Submit] and [Farm.Run] do this themselves.
func Prepare(ctx context.Context, spec *sweep.Spec) (*Prepared, error) {
	loaded, err := jobs.Load(ctx, spec, builtinPlanner())
	if err != nil {
		return nil, err
	}
	return &Prepared{loaded: loaded}, nil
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
	receipt, err := f.reader.Plan(ctx, prepared.loaded)
	if err != nil {
		return Outline{}, err
	}
	return prepared.loaded.Outline(receipt), nil
}
