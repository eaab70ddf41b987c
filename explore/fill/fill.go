package fill

import (
	"context"
	"math/rand/v2"

	"github.com/solverfarm/solverfarm/analysis/isa"
	"github.com/solverfarm/solverfarm/explore"
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/results/table"
)

// Limits of the options. MaxCount keeps the sweep within the size of a sweep file.
const (
	MaxCount = 2000
	MinCells = 16
	MaxCells = 10_000
	MaxTries = 1_000_000
)

// Options say what to look for, and where.
type Options struct {
	Count int // instances to find
	Cells int // about how many the space is cut into
	Tries int // instances to generate at most; 0 for a number that suits Count
	// MaxSize bounds an instance's estimated memory, in bytes. With 0, the bound is its generator's largest in the bundles.
	MaxSize int64
	Widen   float64 // the factor by which each parameter's range grows at both ends
	Seed    uint64
	Space   *isa.Space // nil for the one that isa would make with this seed
	// Blind draws all parameters at random. It is the baseline of the benchmarks.
	Blind bool
}

// DefaultOptions are those of the command.
func DefaultOptions() Options { return Options{Count: 200, Cells: 1000, Widen: 4, Seed: 1} }

func (o Options) check() error {
	switch {
	case o.Count < 1 || o.Count > MaxCount:
		return usage.Errorf("--count must be from 1 to %d: for more, fill in several rounds", MaxCount)
	case o.Cells < MinCells || o.Cells > MaxCells:
		return usage.Errorf("--cells must be from %d to %d", MinCells, MaxCells)
	case o.Tries != 0 && (o.Tries < o.Count || o.Tries > MaxTries):
		return usage.Errorf("--tries must be from --count (%d) to %d", o.Count, MaxTries)
	case !(o.Widen >= 1 && o.Widen <= 1000):
		return usage.Errorf("--widen must be from 1 to 1000")
	}
	return nil
}

// A Request names what Run works on.
type Request struct {
	Bundles []string
	Table   *table.Table // the bundles as one
	Out     string       // the sweep file to write
	// Progress hears how many instances were tried, of at most how many, and how many empty cells they reached.
	Progress func(tried, most, reached int)
}

// Run searches, and writes the sweep. The outcome does not depend on the number of cores.
func Run(ctx context.Context, request Request, o Options) (*Report, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	origins, err := explore.ReadOrigins(request.Bundles...)
	if err != nil {
		return nil, err
	}
	next, err := explore.NewNext("fill", request.Out, origins, request.Table.SolverNames())
	if err != nil {
		return nil, err
	}
	families := familiesOf(origins)
	examples, err := prepareExamples(ctx, next, families)
	if err != nil {
		return nil, err
	}
	space, placed, err := place(request.Table, o)
	if err != nil {
		return nil, err
	}
	report := &Report{Sweep: request.Out, Space: space.Name, Asked: o.Count, Notes: []string{}}
	sampler, err := examples.NewSampler()
	if err != nil {
		return nil, err
	}
	defer sampler.Close()
	families, err = report.bound(ctx, families, sampler, o)
	if err != nil {
		return nil, err
	}
	s := newSearch(space, placed, families, sampler, o, rand.New(rand.NewPCG(o.Seed, 0)))
	if err := s.run(ctx, request.Progress); err != nil {
		return nil, err
	}
	chosen := s.choose()
	if len(chosen) == 0 {
		return nil, s.whyNothing()
	}
	if err := write(ctx, next, chosen); err != nil {
		return nil, err
	}
	report.describe(s, placed, chosen)
	return report, nil
}

func place(t *table.Table, o Options) (space *isa.Space, placed *isa.Placement, err error) {
	space = o.Space
	if space == nil {
		options := isa.DefaultOptions()
		options.Seed = o.Seed
		space, err = isa.Chart(t, options)
	} else {
		err = space.CheckFits(t)
	}
	if err != nil {
		return nil, nil, err
	}
	placed, err = space.Place(t)
	return space, placed, err
}
