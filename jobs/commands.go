package jobs

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/solverfarm/solverfarm/jobs/sweep"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

const defaultOutputLimit = 256 << 20

// runPlaceholders are filled in for every run of a command.
var runPlaceholders = []string{"instance", "seed", "timeout"}

// defineCommands makes the provider for the executables that the file itself declares.
func (l *loader) defineCommands() error {
	config := &farmpb.Commands{Problem: l.sweep.Problem}
	l.commands = &provider{
		config:  &farmpb.Provider{Kind: &farmpb.Provider_Commands{Commands: config}},
		problem: &pluginpb.Problem{Name: l.sweep.Problem},
	}
	l.providers = append(l.providers, l.commands)
	for _, name := range slices.Sorted(maps.Keys(l.spec.Generators)) {
		if err := l.defineGenerator(name, config); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(l.spec.Extractors)) {
		key, table := "extractors."+name, l.spec.Extractors[name]
		_, version, err := l.program(key, table)
		if err := cmp.Or(err, l.wrap(key, checkName("extractor", name)), l.wrap(key+".run", checkPlaceholders(table.Run, "instance"))); err != nil {
			return err
		}
		l.commands.problem.FeatureSets = append(l.commands.problem.FeatureSets, &pluginpb.FeatureSet{Name: name, Version: version})
	}
	var validatorVersion string
	if table := l.spec.Validator; table != nil {
		var err error
		config.Validator, validatorVersion, err = l.program("validator", *table)
		if err := cmp.Or(err, l.wrap("validator.run", checkPlaceholders(table.Run, "instance", "output", "objective"))); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(l.spec.Commands)) {
		solver := &pluginpb.Solver{Name: name, Settings: placeholders(l.spec.Commands[name].Run)}
		solver.Settings = slices.DeleteFunc(solver.Settings, func(name string) bool { return slices.Contains(runPlaceholders, name) })
		l.commands.solvers = append(l.commands.solvers, solver)
		if !slices.Contains(l.spec.Solvers, name) {
			continue // Its program need not even exist.
		}
		command, version, err := l.solverCommand(name)
		if err != nil {
			return err
		}
		solver.Version = digest{}.text(version, command.Objective, command.Seconds, validatorVersion, fmt.Sprint(command.ExitCodes)).
			whole(command.OutputLimit).version()
		config.Solvers = append(config.Solvers, command)
	}
	return nil
}

func (l *loader) defineGenerator(name string, config *farmpb.Commands) error {
	key, table := "generators."+name, l.spec.Generators[name]
	program, version, err := l.program(key, table)
	if err := cmp.Or(err, l.wrap(key, checkName("generator", name))); err != nil {
		return err
	}
	command := &farmpb.GeneratorCommand{Name: name, Program: program}
	generator := &pluginpb.Generator{Name: name, Version: version, Deterministic: true}
	for _, placeholder := range placeholders(table.Run) {
		if placeholder == "seed" {
			generator.Deterministic = false
		} else if placeholder != "instance" {
			command.Parameters = append(command.Parameters, placeholder)
			generator.Parameters = append(generator.Parameters, &pluginpb.Parameter{Name: placeholder})
		}
	}
	config.Generators = append(config.Generators, command)
	l.commands.problem.Generators = append(l.commands.problem.Generators, generator)
	return nil
}

func checked(t sweep.Command) bool { return t.Check == nil || *t.Check }

func (l *loader) solverCommand(name string) (*farmpb.SolverCommand, string, error) {
	key, table := "commands."+name, l.spec.Commands[name]
	program, version, err := l.program(key, table.Program())
	if err != nil {
		return nil, "", err
	}
	if table.Objective == "" && (checked(table) || l.sweep.ByObjective) {
		return nil, "", l.errorf(key, `%s needs an objective, such as objective = 'flow: (\d+)'; to time it with no answer, set check = false`, key)
	}
	if slices.ContainsFunc(table.ExitCodes, func(code int) bool { return code < 0 || code > 255 }) {
		return nil, "", l.errorf(key+".exit_codes", "exit codes are from 0 to 255")
	}
	command := &farmpb.SolverCommand{
		Name: name, Program: program, Objective: table.Objective, Seconds: table.Seconds,
		OutputLimit: cmp.Or(int64(table.OutputLimit), defaultOutputLimit),
	}
	for _, code := range table.ExitCodes {
		command.ExitCodes = append(command.ExitCodes, int32(code))
	}
	if l.spec.Timing == "process" {
		command.Seconds = ""
	}
	return command, version, cmp.Or(
		l.wrap(key+".objective", checkPattern(table.Objective)),
		l.wrap(key+".seconds", checkPattern(table.Seconds)),
		l.wrap(key+".run", checkPlaceholders(table.Run, slices.Concat(runPlaceholders, slices.Sorted(maps.Keys(l.spec.Settings[name])))...)))
}

func checkPattern(pattern string) error {
	compiled, err := regexp.Compile(pattern)
	if err == nil && pattern != "" && compiled.NumSubexp() != 1 {
		return fmt.Errorf("the pattern '%s' needs exactly one (group), around the value; write other groups as (?:...)", pattern)
	}
	return err
}
