package jobs

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/solverfarm/solverfarm/internal/proc"
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/plugins"
	"github.com/solverfarm/solverfarm/plugins/host"
	"github.com/solverfarm/solverfarm/plugins/trace"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

// provider is a plugin, with what it offers for the sweep's problem.
type provider struct {
	config  *farmpb.Provider
	planner plugins.Planner // Nil for commands.
	problem *pluginpb.Problem
	solvers []*pluginpb.Solver
	others  []string // The other problems that it knows.
}

func (p *provider) definesProblem() bool {
	return p.problem.GetCertifies() || len(p.problem.GetGenerators())+len(p.problem.GetFeatureSets()) > 0
}

// use returns the provider's position in the sweep, which lists only those that are needed.
func (l *loader) use(p *provider) uint32 {
	if !slices.Contains(l.sweep.Providers, p.config) {
		l.sweep.Providers = append(l.sweep.Providers, p.config)
	}
	return uint32(slices.Index(l.sweep.Providers, p.config))
}

func (l *loader) findProviders(ctx context.Context, builtin plugins.Planner) error {
	own := &provider{config: &farmpb.Provider{}, planner: builtin}
	if err := own.describe(ctx, l.sweep.Problem, ""); err != nil {
		return err
	}
	resembles := func(name string) bool {
		return levenshtein.ComputeDistance(strings.ToLower(l.sweep.Problem), name) <= 1
	}
	if own.problem == nil && (len(l.spec.Commands)+len(l.spec.Plugins) == 0 || slices.ContainsFunc(own.others, resembles)) {
		return l.wrap("problem", usage.Unknown("problem", l.sweep.Problem, own.others))
	}
	l.providers = []*provider{own}
	err := cmp.Or(l.startPlugins(ctx), l.defineCommands())
	if err != nil {
		return err
	}
	owner := l.providers[slices.IndexFunc(l.providers, func(p *provider) bool { return p.definesProblem() || p == l.commands })]
	l.providers = append([]*provider{owner}, slices.DeleteFunc(l.providers, func(p *provider) bool { return p == owner })...)
	l.use(owner)
	l.sweep.Certifies, l.sweep.ProblemVersion = owner.problem.Certifies, owner.problem.Version
	return nil
}

// describe asks what the provider offers. Its executable's version stands in for those that it leaves empty.
func (p *provider) describe(ctx context.Context, problem, version string) error {
	description, err := p.planner.Describe(ctx, &pluginpb.DescribeRequest{})
	for _, described := range description.GetProblems() {
		if described.Name == problem {
			p.problem = described
		} else {
			p.others = append(p.others, described.Name)
		}
	}
	if p.problem != nil {
		p.problem.Version = cmp.Or(p.problem.Version, version)
	}
	for _, generator := range p.problem.GetGenerators() {
		generator.Version = cmp.Or(generator.Version, version)
	}
	for _, set := range p.problem.GetFeatureSets() {
		set.Version = cmp.Or(set.Version, version)
	}
	for _, solver := range description.GetSolvers() {
		if solver.Problem == problem {
			solver.Version = cmp.Or(solver.Version, version)
			p.solvers = append(p.solvers, solver)
		}
	}
	return err
}

func (l *loader) startPlugins(ctx context.Context) error {
	if len(l.spec.Plugins) == 0 {
		return nil
	}
	thread, err := proc.NewThread()
	if err != nil {
		return err
	}
	l.cleanups = append(l.cleanups, thread.Close)
	for _, name := range slices.Sorted(maps.Keys(l.spec.Plugins)) {
		key := "plugins." + name
		program, version, err := l.program(key, l.spec.Plugins[name])
		if err != nil {
			return err
		}
		config := &farmpb.Provider{Kind: &farmpb.Provider_Plugin{Plugin: program}}
		process, err := l.startPlugin(thread, config)
		if err != nil {
			return l.wrap(key, err)
		}
		l.cleanups = append(l.cleanups, process.Close)
		p := &provider{config: config, planner: process}
		if err := p.describe(ctx, l.sweep.Problem, version); err != nil {
			return l.wrap(key, err)
		}
		if p.problem == nil && len(p.solvers) == 0 {
			return l.errorf(key, "the plugin %s offers nothing for the problem %s", name, l.sweep.Problem)
		}
		l.providers = append(l.providers, p)
		l.inventory.pluginNames[program] = name
		for _, solver := range p.solvers {
			l.inventory.unversioned[solver.Name] = solver.Version == version
		}
	}
	return nil
}

// startPlugin starts a plugin in place. It takes a tracer to give it the files that it opens by relative paths.
func (l *loader) startPlugin(thread *proc.Thread, config *farmpb.Provider) (*host.Process, error) {
	inPlace := NewCopy(l.sweep, "", host.Self())
	placed := inPlace.Provider(config)
	err := l.traced(placed.GetPlugin(), l.newFolder(), trace.Request{})
	if err != nil {
		return nil, err
	}
	launch, err := inPlace.Launch(placed, "")
	if err != nil {
		return nil, err
	}
	launch.Name = config.GetPlugin().Arguments[0]
	return host.Start(thread, l.inventory.scratch, launch)
}

// named is anything that a provider offers.
type named interface{ GetName() string }

// lookUp finds the one provider that offers something of that name.
func lookUp[T named](l *loader, kind, name string, offers func(*provider) []T) (by *provider, found T, err error) {
	var known []string
	for _, p := range l.providers {
		for _, offer := range offers(p) {
			known = append(known, offer.GetName())
			if offer.GetName() != name {
				continue
			}
			if by != nil {
				return nil, found, usage.Errorf("there is more than one %s named %q: rename yours", kind, name)
			}
			by, found = p, offer
		}
	}
	if by == nil {
		return nil, found, usage.Unknown(kind, name, known)
	}
	return by, found, nil
}

// chooseFeatures takes the named set, or else the sweep's only extractor, or else the problem's first set.
func (l *loader) chooseFeatures() error {
	name := l.spec.Features
	extractors := l.commands.problem.FeatureSets
	if name == "" && len(extractors) > 1 {
		return l.errorf("extractors", `there are several extractors: choose one with features = "NAME"`)
	}
	if name == "" && len(extractors) == 1 {
		name = extractors[0].Name
	}
	if sets := l.providers[0].problem.FeatureSets; name == "" && len(sets) > 0 {
		name = sets[0].Name
	}
	if name == "" {
		return nil
	}
	by, set, err := lookUp(l, "feature set", name, func(p *provider) []*pluginpb.FeatureSet { return p.problem.GetFeatureSets() })
	if err != nil {
		return l.wrap("features", err)
	}
	l.sweep.Features, l.sweep.FeatureProvider = set, l.use(by)
	l.sweep.FeatureKey = featureKey(l.sweep)
	if by == l.commands {
		program, _, err := l.program("extractors."+name, l.spec.Extractors[name])
		by.config.GetCommands().Features = &farmpb.FeatureCommand{Name: name, Program: program}
		return err
	}
	return nil
}

func featureKey(sweep *farmpb.Sweep) uint64 {
	return digest{}.text("features", sweep.Problem, sweep.Features.Name, sweep.Features.Version).number()
}
