package jobs

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/solverfarm/solverfarm/internal/lazy"
	"github.com/solverfarm/solverfarm/plugins/host"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// subject is a program under one choice of settings, whose files are to be found.
type subject struct {
	// key is its table in the sweep file.
	key      string
	provider uint32
	program  *farmpb.Program
	// At most one of these is set. With none, the subject is all that a plugin does besides solving.
	column               *farmpb.Column
	generator            string
	extractor, validator bool

	// trace is filled in step by step, and ends up in the sweep.
	trace *farmpb.Trace
	// earlier is nil unless the last revision has traced the same recipe.
	earlier *earlierTrace
	// result is nil unless a trial run was needed.
	result *trialResult
}

// subjects lists the programs that the sweep runs.
func (l *loader) subjects() []*subject {
	var subjects []*subject
	add := func(owner string, s *subject, values map[string]string) {
		if len(s.program.GetArguments()) > 0 && s.program.Arguments[0] != "" {
			s.trace = l.newTrace(owner, s, values)
			if l.sweep.Providers[s.provider].GetCommands() != nil {
				s.program.Recipe = s.trace.Recipe
			}
			subjects = append(subjects, s)
		}
	}
	for _, column := range l.sweep.Columns {
		s := &subject{key: "solvers", provider: column.Provider, column: column, program: l.sweep.Providers[column.Provider].GetPlugin()}
		command := l.sweep.CommandOf(column)
		if command != nil {
			s.program = command.Program
		}
		if l.isCommand(column) {
			s.key = "commands." + column.Solver
		}
		add(farmpb.SolverOwner(column.Name), s, command.GetValues())
	}
	for i, provider := range l.sweep.Providers {
		at, commands := uint32(i), provider.GetCommands()
		if at == 0 || slices.Contains(l.sweep.GeneratorProviders, at) || l.sweep.Features != nil && l.sweep.FeatureProvider == at {
			name := l.inventory.pluginNames[provider.GetPlugin()]
			add("plugin "+name, &subject{key: "plugins." + name, provider: at, program: provider.GetPlugin()}, nil)
		}
		for _, generator := range commands.GetGenerators() {
			if l.sweep.GeneratorIndex(generator.Name) >= 0 {
				add("generator "+generator.Name, &subject{key: "generators." + generator.Name, provider: at, program: generator.Program, generator: generator.Name}, nil)
			}
		}
		name := commands.GetFeatures().GetName()
		add("extractor "+name, &subject{key: "extractors." + name, provider: at, program: commands.GetFeatures().GetProgram(), extractor: true}, nil)
		add(farmpb.ValidatorOwner, &subject{key: "validator", provider: at, program: commands.GetValidator(), validator: true}, nil)
	}
	return subjects
}

// isCommand is false for a plugin's solver, even if it is timed as a process.
func (l *loader) isCommand(column *farmpb.Column) bool {
	_, found := l.spec.Commands[column.Solver]
	return found && l.sweep.CommandOf(column) != nil
}

// newTrace fills in what is known without a trial run.
func (l *loader) newTrace(owner string, s *subject, values map[string]string) *farmpb.Trace {
	t := &farmpb.Trace{Owner: owner, Environment: map[string]string{}, Inherited: map[string]string{}}
	var pairs []string
	for name, value := range values {
		pairs = append(pairs, "{"+name+"}", value)
	}
	filled := strings.NewReplacer(pairs...)
	for _, argument := range s.program.Arguments {
		t.Arguments = append(t.Arguments, filled.Replace(l.readable(argument)))
	}
	for _, entry := range slices.Concat(host.FixedEnvironment(), s.program.Environment) {
		name, value, _ := strings.Cut(entry, "=")
		t.Environment[name] = filled.Replace(l.readable(value))
	}
	for _, name := range s.program.Inherit {
		t.Inherited[name] = l.inventory.secretHash(name)
		delete(t.Environment, name)
	}
	recipe := digest{}.text(strings.Fields(owner)[0], s.program.Version, s.generator, s.column.GetSolver(), t.Environment["PATH"])
	for _, name := range slices.Sorted(maps.Keys(values)) {
		recipe = recipe.text(name, values[name])
	}
	for _, name := range slices.Sorted(maps.Keys(s.column.GetSettings())) {
		recipe = recipe.text(name, l.readable(s.column.Settings[name]))
	}
	t.Recipe = recipe.version()
	return t
}

var absolutePath = lazy.Regexp(`(^|[=:])/[^:]*`)

// readable spells the paths in an argument relative to the sweep's folder, if they lie within it or were written so.
func (l *loader) readable(argument string) string {
	return absolutePath().ReplaceAllStringFunc(argument, func(match string) string {
		before, path, _ := strings.Cut(match, "/")
		path = "/" + path
		switch {
		case strings.HasPrefix(path, inCopy("/")):
			path = l.relative(filepath.Clean(path))
		case strings.HasPrefix(path, l.dir+"/"):
			path = "." + strings.TrimPrefix(path, l.dir)
		}
		return before + path
	})
}

// applyVersion makes what the subject produces depend on all its files.
// A version that a plugin states is its author's word, and stands.
func (l *loader) applyVersion(s *subject) {
	deepen := func(version string) string { return digest{}.text(version, s.trace.Version).version() }
	unstated := func(version string) bool {
		return l.sweep.Providers[s.provider].GetPlugin() == nil || version == s.program.Version
	}
	switch {
	case s.column != nil && (l.isCommand(s.column) || l.inventory.unversioned[s.column.Solver]):
		s.column.Version = deepen(s.column.Version)
	case s.column != nil:
		s.column.Version = withVariables(s.column.Version, s.trace)
	case s.validator:
		for _, column := range l.sweep.Columns {
			if column.Validated {
				column.Reading = digest{}.whole(int64(column.Reading)).text(s.trace.Version).number()
			}
		}
	}
	isPlugin := s.column == nil && l.sweep.Providers[s.provider].GetPlugin() != nil
	for i, generator := range l.sweep.Generators {
		if l.sweep.GeneratorProviders[i] == s.provider && (isPlugin || generator.Name == s.generator) && unstated(generator.Version) {
			generator.Version = deepen(generator.Version)
		}
	}
	features := l.sweep.Features
	if features != nil && l.sweep.FeatureProvider == s.provider && (isPlugin || s.extractor) && unstated(features.Version) {
		features.Version = deepen(features.Version)
		l.sweep.FeatureKey = featureKey(l.sweep)
	}
	if isPlugin && s.provider == 0 && unstated(l.sweep.ProblemVersion) {
		l.sweep.ProblemVersion = deepen(l.sweep.ProblemVersion)
	}
}

// withVariables adds the variables that the sweep gives a plugin to the version that the plugin states.
func withVariables(version string, t *farmpb.Trace) string {
	var variables digest
	for _, name := range slices.Sorted(maps.Keys(t.Environment)) {
		if !slices.Contains(host.FixedEnvironment(), name+"="+t.Environment[name]) && name != "PATH" {
			variables = variables.text(name, t.Environment[name])
		}
	}
	for _, name := range slices.Sorted(maps.Keys(t.Inherited)) {
		variables = variables.text(name, t.Inherited[name])
	}
	if len(variables) == 0 {
		return version
	}
	return version + "+" + variables.version()
}
