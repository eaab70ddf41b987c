package explore

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/solverfarm/solverfarm/farm"
	"github.com/solverfarm/solverfarm/internal/lazy"
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/jobs"
	"github.com/solverfarm/solverfarm/jobs/sweep"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/results/bundle"
)

// Next is a sweep whose results can be pooled with some bundles', since it has the keys and programs of one of them.
type Next struct {
	// Spec starts with no instances. Its Path is the file that Save writes.
	Spec *sweep.Spec

	command string
	model   Origin
	origins []Origin
}

// NewNext starts the sweep that a command will write to path. Its model is the first bundle that has all of the columns.
func NewNext(command, path string, origins []Origin, columns []string) (*Next, error) {
	at := slices.IndexFunc(origins, func(origin Origin) bool {
		return !slices.ContainsFunc(columns, func(name string) bool { return origin.Solver(name) == nil })
	})
	if at < 0 {
		return nil, usage.Errorf("no bundle's sweep has all of the solvers %s, so none can be the model of the next", strings.Join(columns, ", "))
	}
	model := origins[at]
	spec := model.Spec.Clone()
	spec.Path, spec.Name, spec.Instances = path, sweepName(path), nil
	for _, origin := range origins {
		if strings.EqualFold(origin.Manifest.Sweep, spec.Name) {
			return nil, usage.Errorf("%s would be named %q like the sweep of %s, and running it would replace that bundle: choose another --out",
				path, spec.Name, origin.Input)
		}
		spec.Generators = withMissing(spec.Generators, origin.Spec.Generators)
		spec.Plugins = withMissing(spec.Plugins, origin.Spec.Plugins)
	}
	if cpus := model.Manifest.CPUModels(); len(cpus) == 1 && !model.AllowsAnyCPU() {
		spec.CPU = cpus[0]
	}
	next := &Next{Spec: spec, command: command, model: model, origins: origins}
	return next, next.checkReplaceable()
}

var notInName = lazy.Regexp(`[^A-Za-z0-9._+-]+`)

func sweepName(path string) string {
	name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	name = strings.TrimLeft(notInName().ReplaceAllString(name, "-"), "._+-")
	return cmp.Or(name[:min(len(name), 64)], "next")
}

// withMissing adds the programs that only another bundle's sweep declares.
func withMissing(ours, theirs map[string]sweep.Program) map[string]sweep.Program {
	if len(theirs) == 0 {
		return ours
	}
	all := maps.Clone(theirs)
	maps.Copy(all, ours)
	return all
}

// KeepSolvers leaves out the other solvers, and their settings. The defaults that their cores and presets gave stay.
func (n *Next) KeepSolvers(names []string) {
	isOther := func(solver string) bool { return !slices.Contains(names, solver) }
	n.Spec.Solvers = names
	manifest := n.model.Manifest
	if manifest.Measure == bundle.MeasureWall {
		n.Spec.Measure = bundle.MeasureWall
	}
	if manifest.Tolerance > 0 || manifest.AbsTolerance > 0 {
		n.Spec.Tolerance, n.Spec.AbsTolerance = new(manifest.Tolerance), new(manifest.AbsTolerance)
	}
	n.Spec.NeverCut = slices.DeleteFunc(n.Spec.NeverCut, isOther)
	maps.DeleteFunc(n.Spec.Settings, func(solver string, _ sweep.Settings) bool { return isOther(solver) })
}

// Prepare checks the sweep, and refuses code whose results could not be pooled with the bundles'.
func (n *Next) Prepare(ctx context.Context) (*farm.Prepared, error) {
	err := n.checkTrusted()
	if err != nil {
		return nil, err
	}
	prepared, err := farm.Prepare(ctx, n.Spec)
	if errors.Is(err, jobs.ErrNoAnswers) { // The known answers are all of other instances.
		n.Spec.Answers = ""
		n.Spec.Maximize = n.Spec.Maximize && n.model.Manifest.Measure == bundle.MeasureObjective
		prepared, err = farm.Prepare(ctx, n.Spec)
	}
	if usage.Is(err) {
		return nil, usage.Errorf("the sweep of %s does not load as %s: %w%s", n.model.Input, n.Spec.Path, err, n.whereFilesAre())
	}
	if err != nil {
		return nil, err
	}
	return prepared, n.checkUnchanged(prepared.Loaded().Sweep)
}

func (n *Next) whereFilesAre() string {
	if n.Spec.Answers != "" || slices.ContainsFunc(n.Spec.Instances, func(table sweep.Instances) bool { return table.Files != nil }) {
		return ". A bundle does not hold its instances' files, so --out must be the folder of the original sweep file"
	}
	return n.whereProgramsAre()
}

func (n *Next) whereProgramsAre() string {
	if len(programsOf(n.Spec)) > 0 {
		return ". A bundle does not hold its sweep's programs, so --out must be in the folder of the original sweep file"
	}
	return ""
}

func (n *Next) checkUnchanged(loaded *farmpb.Sweep) error {
	manifest := n.model.Manifest
	if loaded.Features.GetVersion() != manifest.FeatureVersion {
		return n.Changed("the feature set " + manifest.FeatureSet)
	}
	for _, column := range loaded.Columns {
		if was := n.model.Solver(column.Name); was != nil && was.Version != column.Version {
			return n.Changed("the solver " + column.Name)
		}
	}
	// A command whose script is missing still loads, but has another version.
	for i, generator := range loaded.Generators {
		isBuiltIn := loaded.Providers[loaded.GeneratorProviders[i]].Kind == nil
		if !isBuiltIn && !n.WasUsed(generator.Name, generator.Version) {
			return n.Changed("the generator " + generator.Name)
		}
	}
	return nil
}

// WasUsed reports whether this version of a generator made instances of the bundles.
func (n *Next) WasUsed(generator, version string) bool {
	return slices.ContainsFunc(n.origins, func(origin Origin) bool {
		return slices.Contains(origin.Manifest.Generators, bundle.GeneratorVersion{Name: generator, Version: version})
	})
}

// Changed is the error for something that is no longer as it was measured.
func (n *Next) Changed(what string) error {
	return usage.Errorf("since %s was measured, there has been a change to %s, so new results could not be pooled with it: run its sweep again first%s",
		n.model.Input, what, n.whereProgramsAre())
}
