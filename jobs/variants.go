package jobs

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/jobs/sweep"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

// A variant is one choice of a solver's settings and cores, and becomes a column.
type variant struct {
	name     string // the solver's, followed by the choices that vary
	settings map[string]sweep.Value
	cores    int
}

// variants multiplies the lists of a solver's settings, in the order of their names, and then that of its cores.
func (l *loader) variants(solver *pluginpb.Solver, cores []int) ([]variant, error) {
	variants := []variant{{name: solver.Name, settings: map[string]sweep.Value{}}}
	settings := l.spec.Settings[solver.Name]
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		key, values := "settings."+solver.Name+"."+name, settings[name]
		if !slices.Contains(solver.Settings, name) {
			return nil, l.wrap(key, unknownSetting(solver, name))
		}
		if len(values) == 0 || len(values)*len(variants) > maxColumns {
			return nil, l.errorf(key, "the settings of %s must give from 1 to %d columns", solver.Name, maxColumns)
		}
		var product []variant
		for _, earlier := range variants {
			for _, value := range values {
				next := variant{name: earlier.name, settings: maps.Clone(earlier.settings)}
				next.settings[name] = value
				if len(values) > 1 {
					next.name += "_" + name + "=" + labelOf(value)
				}
				product = append(product, next)
			}
		}
		variants = product
	}
	if len(cores)*len(variants) > maxColumns {
		return nil, l.errorf("solvers", "the settings and cores of %s give more than %d columns", solver.Name, maxColumns)
	}
	return withCores(variants, cores), nil
}

func unknownSetting(solver *pluginpb.Solver, name string) error {
	if name == "cores" {
		return fmt.Errorf("cores is not a setting: write it at the top of the file or under [commands.%s], and each run gets that many", solver.Name)
	}
	return usage.Unknown("setting of "+solver.Name, name, solver.Settings)
}

func withCores(variants []variant, cores []int) []variant {
	var product []variant
	for _, earlier := range variants {
		for _, count := range cores {
			next := earlier
			next.cores = count
			if len(cores) > 1 {
				next.name += "_cores=" + strconv.Itoa(count)
			}
			product = append(product, next)
		}
	}
	return product
}

// labelOf stands for a value in a column's name.
func labelOf(value sweep.Value) string {
	label := cmp.Or(value.Name, textOf(value))
	if label == "" && value.Arguments != nil {
		return "none"
	}
	return strings.Join(strings.Fields(label), "_")
}

// textOf shows a value as the user wrote it.
func textOf(value sweep.Value) string {
	if value.Arguments != nil {
		return strings.Join(value.Arguments, " ")
	}
	return cmp.Or(value.File, value.Text)
}

func (v variant) texts() map[string]string {
	texts := map[string]string{}
	for name, value := range v.settings {
		texts[name] = textOf(value)
	}
	return texts
}

// identity covers all that the settings tell a solver, except for the content of files.
func (v variant) identity() digest {
	var identity digest
	for _, name := range slices.Sorted(maps.Keys(v.settings)) {
		identity = identity.text(name, textOf(v.settings[name]))
	}
	return identity
}

// settingFile returns the absolute path of the file that a value names.
func (l *loader) settingFile(value sweep.Value) (string, error) {
	path := l.absolute(value.File)
	if !isFile(path) {
		return "", fmt.Errorf("there is no file %s", filepath.Clean(value.File))
	}
	return path, nil
}

// fillSettings returns what a variant of a command starts, and the text for the placeholders that are left in it.
//
// Text is not put in here, except in the executable's name. It would be taken for a file if one had that name, and its
// braces for placeholders.
func (l *loader) fillSettings(solver string, program sweep.Program, v variant) (sweep.Program, map[string]string, error) {
	values := map[string]string{"cores": strconv.Itoa(v.cores)}
	program.Run, program.Files, program.Env = slices.Clone(program.Run), slices.Clone(program.Files), maps.Clone(program.Env)
	for _, name := range slices.Sorted(maps.Keys(v.settings)) {
		var err error
		switch value := v.settings[name]; {
		case value.Arguments != nil:
			err = spreadArguments(&program, name, value.Arguments, values)
		case value.File != "":
			err = l.putFile(&program, name, value)
		default:
			values[name] = value.Text
		}
		if err != nil {
			return program, nil, l.wrap("settings."+solver+"."+name, err)
		}
	}
	if len(program.Run) > 0 {
		program.Run[0] = fillPlaceholders(program.Run[0], values)
	}
	texts := textsOf(program)
	maps.DeleteFunc(values, func(name, _ string) bool { return !mentions(texts, name) })
	return program, values, nil
}

// spreadArguments replaces the argument {name} by {name.1}, {name.2} and so on, one for each of the value's arguments.
func spreadArguments(program *sweep.Program, name string, arguments []string, values map[string]string) error {
	var spread []string
	for i, argument := range arguments {
		numbered := name + "." + strconv.Itoa(i+1)
		values[numbered] = argument
		spread = append(spread, "{"+numbered+"}")
	}
	var run []string
	for _, argument := range program.Run {
		if argument == "{"+name+"}" {
			run = append(run, spread...)
		} else {
			run = append(run, argument)
		}
	}
	program.Run = run
	if mentions(textsOf(*program), name) {
		return fmt.Errorf(`a list of arguments can only replace a whole argument: write "{%s}" on its own in run`, name)
	}
	return nil
}

// putFile also declares the file, since the program's version must cover it wherever its path stands.
func (l *loader) putFile(program *sweep.Program, name string, value sweep.Value) error {
	path, err := l.settingFile(value)
	if err != nil {
		return err
	}
	for i, argument := range program.Run {
		program.Run[i] = strings.ReplaceAll(argument, "{"+name+"}", path)
	}
	for variable, text := range program.Env {
		program.Env[variable] = strings.ReplaceAll(text, "{"+name+"}", path)
	}
	if !slices.Contains(program.Run, path) {
		program.Files = append(program.Files, path)
	}
	return nil
}
