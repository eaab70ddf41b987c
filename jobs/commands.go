package jobs

import (
	"cmp"
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/solverfarm/solverfarm/jobs/sweep"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

// defineCommands makes the provider for the executables that the file itself declares.
// A solver's program is resolved later, for each of its columns, so one that is not listed need not even exist.
func (l *loader) defineCommands() error {
	l.commands = &provider{
		config:  &farmpb.Provider{Kind: &farmpb.Provider_Commands{Commands: &farmpb.Commands{Problem: l.sweep.Problem}}},
		problem: &pluginpb.Problem{Name: l.sweep.Problem},
	}
	l.providers = append(l.providers, l.commands)
	filledByFarm := slices.Concat(runPlaceholders, l.companionNames())
	for _, name := range slices.Sorted(maps.Keys(l.spec.Commands)) {
		settings := placeholders(textsOf(l.spec.Commands[name].Program()))
		settings = slices.DeleteFunc(settings, func(setting string) bool { return slices.Contains(filledByFarm, setting) })
		l.commands.solvers = append(l.commands.solvers, &pluginpb.Solver{Name: name, Settings: settings})
	}
	for _, name := range slices.Sorted(maps.Keys(l.spec.Generators)) {
		err := l.defineGenerator(name)
		if err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(l.spec.Extractors)) {
		err := l.defineExtractor(name)
		if err != nil {
			return err
		}
	}
	return l.defineValidator()
}

func (l *loader) defineGenerator(name string) error {
	key, table := "generators."+name, l.spec.Generators[name]
	program, version, err := l.program(key, table)
	err = cmp.Or(err, l.wrap(key, checkName("generator", name)))
	if err != nil {
		return err
	}
	command := &farmpb.GeneratorCommand{Name: name, Program: program}
	generator := &pluginpb.Generator{Name: name, Version: version, Deterministic: !mentions(textsOf(table), "seed")}
	for _, placeholder := range placeholders(textsOf(table)) {
		if placeholder != "seed" && placeholder != "instance" {
			command.Parameters = append(command.Parameters, placeholder)
			generator.Parameters = append(generator.Parameters, &pluginpb.Parameter{Name: placeholder})
		}
	}
	config := l.commands.config.GetCommands()
	config.Generators = append(config.Generators, command)
	l.commands.problem.Generators = append(l.commands.problem.Generators, generator)
	return nil
}

func (l *loader) defineExtractor(name string) error {
	key, table := "extractors."+name, l.spec.Extractors[name]
	_, version, err := l.program(key, table)
	err = cmp.Or(err, l.wrap(key, checkName("extractor", name)), l.checkUses(key, table, []string{"instance"}))
	if err != nil {
		return err
	}
	l.commands.problem.FeatureSets = append(l.commands.problem.FeatureSets, &pluginpb.FeatureSet{Name: name, Version: version})
	return nil
}

func (l *loader) defineValidator() error {
	if l.spec.Validator == nil {
		return nil
	}
	program, version, err := l.program("validator", *l.spec.Validator)
	l.commands.config.GetCommands().Validator, l.validatorVersion = program, version
	return cmp.Or(err, l.checkUses("validator", *l.spec.Validator, validatorPlaceholders))
}

// checkUses checks the placeholders of a program that is given an instance, and so its companions too.
func (l *loader) checkUses(key string, program sweep.Program, known []string) error {
	known = slices.Concat(known, l.companionNames())
	variables := textsOf(program)[len(program.Run):]
	return cmp.Or(
		l.wrap(key+".run", checkPlaceholders(program.Run, known...)),
		l.wrap(key+".env", checkPlaceholders(variables, known...)),
		l.checkCompanionsGiven(key, program),
	)
}

// commandColumns makes a column, with a SolverCommand of its own, for each variant of a command.
func (l *loader) commandColumns(name string, variants []variant) ([]*farmpb.Column, error) {
	table := l.spec.Commands[name]
	known := slices.Concat(runPlaceholders, slices.Sorted(maps.Keys(l.spec.Settings[name])))
	err := l.checkUses("commands."+name, table.Program(), known)
	if err != nil {
		return nil, err
	}
	shared, err := l.newSolverCommand(name)
	if err != nil {
		return nil, err
	}
	var columns []*farmpb.Column
	for _, v := range variants {
		column, err := l.commandColumn(name, v, proto.CloneOf(shared))
		if err != nil {
			return nil, err
		}
		columns = append(columns, column)
	}
	if table.Objective == "" && (isChecked(table) || l.sweep.ByObjective) {
		return nil, l.errorf("commands."+name,
			`commands.%s needs an objective, such as objective = 'flow: (\d+)', or a preset; to time it with no answer, set check = false`, name)
	}
	return columns, nil
}

func (l *loader) commandColumn(name string, v variant, command *farmpb.SolverCommand) (*farmpb.Column, error) {
	table := l.spec.Commands[name]
	filled, values, err := l.fillSettings(name, table.Program(), v)
	if err != nil {
		return nil, err
	}
	program, programVersion, err := l.program("commands."+name, filled, command.Outputs...)
	if err != nil {
		return nil, err
	}
	l.commandPrograms[v.name] = proto.CloneOf(program)
	command.Name, command.Program, command.Values = v.name, program, values
	config := l.commands.config.GetCommands()
	config.Solvers = append(config.Solvers, command)

	version := digest{}.text(programVersion).table(values).text(command.Outputs...).whole(command.OutputLimit)
	if l.sweep.ByObjective && l.spec.Validator != nil { // A heuristic is then stopped in another way.
		version = version.text("validated")
	}
	column := &farmpb.Column{
		Provider: l.use(l.commands), Command: v.name, Settings: v.texts(),
		Version: version.version(), Reading: l.readingOf(command),
		Seeded: mentions(textsOf(filled), "seed"), ToldTimeout: mentions(textsOf(filled), "timeout"),
		Timing: farmpb.Timing_PROCESS, Exempt: !isChecked(table),
	}
	if command.Seconds != "" {
		column.Timing = farmpb.Timing_REPORTED
	}
	for _, metric := range command.Metrics {
		column.Metrics = append(column.Metrics, metric.Name)
	}
	return column, nil
}
