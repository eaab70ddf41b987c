// Package jobs turns a sweep into jobs: it checks a [sweep.Spec], expands its parameters, and gives every instance and
// column the identity under which results are kept.
package jobs

import (
	"cmp"
	"context"
	"path/filepath"
	"sync"

	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/jobs/sweep"
	"github.com/solverfarm/solverfarm/plugins"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// Limits that keep one job's results within one NATS message.
const (
	maxRunsPerJob = 4000
	maxColumns    = 256
)

// Loaded is a checked sweep, ready to submit.
type Loaded struct {
	// TakesExperiments is set by [Loaded.ForExperiments].
	TakesExperiments bool

	Sweep *farmpb.Sweep
	Plan  *Plan
	// PlanBlob is the encoded plan. The other blobs are the Sweep.Files that have one.
	PlanBlob []byte
	// BlobDir, if set, holds copies of those files under their hashes, which are submitted in their place.
	BlobDir string
}

// Options are what a sweep is loaded with, besides its file.
type Options struct {
	// Previous returns the latest revision of a sweep's name, or nil. Programs that it has traced need no trial run.
	// It may be nil itself.
	Previous func(name string) *farmpb.Sweep
	// Harmless names the solvers or columns that keep their results although they have changed.
	Harmless []string
	// Force accepts a large sweep although a program fails in its trial runs.
	Force bool
}

// loader holds what the steps of Load share.
type loader struct {
	written *sweep.Spec // as the user gave it
	spec    *sweep.Spec // a copy, with the presets applied
	dir     string      // absolute, and without symbolic links
	sweep   *farmpb.Sweep
	options Options

	inventory *inventory
	settings  map[string]digest // by column

	presets          map[string]*sweep.Preset // by command
	timesProcesses   bool
	providers        []*provider // the problem's own first
	commands         *provider
	validatorVersion string
	commandPrograms  map[string]*farmpb.Program // by column, with their files in place
	previous         func() *farmpb.Sweep       // the latest revision of the name, or nil
	cleanups         []func()
}

// Load checks a sweep, hashes its programs and inputs, and asks its plugins what they offer. It leaves spec as it is.
// Mistakes are reported with their file and line, as errors for which usage.Is holds.
func Load(ctx context.Context, spec *sweep.Spec, builtin plugins.Planner, options Options) (*Loaded, error) {
	l, err := newLoader(spec, options)
	if err != nil {
		return nil, err
	}
	defer l.close()
	err = l.define(ctx, builtin)
	if err != nil {
		return nil, err
	}
	stored, err := l.expand(ctx)
	if err != nil {
		return nil, err
	}
	instances := newPlan(l.sweep, stored)
	stored.Known, err = l.knownAnswers(instances)
	if err != nil {
		return nil, err
	}
	l.markUnchecked(countAnswers(stored.Known) == instances.Jobs())
	err = l.declareHarmless()
	if err != nil {
		return nil, err
	}
	err = l.trace(ctx, instances)
	if err != nil {
		return nil, err
	}
	err = l.recordVersionTexts(ctx)
	if err != nil {
		return nil, err
	}
	for _, column := range l.sweep.Columns {
		column.Key = columnKey(l.sweep, column, l.settings[column.Name])
	}
	blob, err := encodePlan(stored)
	l.sweep.PlanHash = BlobHash(blob)
	return &Loaded{Sweep: l.sweep, Plan: newPlan(l.sweep, stored), PlanBlob: blob}, err
}

func newLoader(spec *sweep.Spec, options Options) (*loader, error) {
	dir, err := filepath.Abs(spec.Dir())
	if err != nil {
		return nil, err
	}
	dir, err = filepath.EvalSymlinks(dir) // Or "../x" would not mean what it does to the shell.
	if err != nil {
		return nil, usage.Mark(err)
	}
	loaded := &farmpb.Sweep{Source: spec.Marshal(), Folder: dir}
	return &loader{
		written: spec, spec: spec.Clone(), dir: dir, sweep: loaded, options: options,
		inventory: newInventory(loaded), settings: map[string]digest{}, commandPrograms: map[string]*farmpb.Program{},
		previous: sync.OnceValue(func() *farmpb.Sweep {
			if options.Previous == nil {
				return nil
			}
			return options.Previous(loaded.Name)
		}),
	}, nil
}

// define fills in all of the sweep but its instances.
func (l *loader) define(ctx context.Context, builtin plugins.Planner) error {
	err := cmp.Or(l.applyPresets(), l.readTopKeys(), l.checkCompanions())
	if err != nil {
		return err
	}
	err = l.findProviders(ctx, builtin)
	if err != nil {
		return err
	}
	err = l.chooseFeatures()
	if err != nil {
		return err
	}
	return l.makeColumns()
}

// wrap puts err at a key of the sweep file. It keeps nil.
func (l *loader) wrap(key string, err error) error { return l.written.Wrap(key, err) }

func (l *loader) errorf(key, format string, args ...any) error {
	return l.written.Errorf(key, format, args...)
}

func (l *loader) close() {
	for i := len(l.cleanups) - 1; i >= 0; i-- {
		l.cleanups[i]()
	}
}
