package explore

import (
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/jobs/sweep"
)

// A launch is all that decides what one of a sweep's tables starts.
type launch struct {
	program  sweep.Program
	preset   string
	version  []string
	settings sweep.Settings
}

// programsOf returns what checking a sweep may start, by the name of its table.
func programsOf(spec *sweep.Spec) map[string]launch {
	launches := map[string]launch{}
	for kind, programs := range map[string]map[string]sweep.Program{"generators": spec.Generators, "extractors": spec.Extractors, "plugins": spec.Plugins} {
		for name, program := range programs {
			launches[kind+"."+name] = launch{program: program}
		}
	}
	for name, command := range spec.Commands {
		if slices.Contains(spec.Solvers, name) {
			launches["commands."+name] = launch{command.Program(), command.Preset, command.Version, spec.Settings[name]}
		}
	}
	if spec.Validator != nil {
		launches["validator"] = launch{program: *spec.Validator}
	}
	return launches
}

// checkTrusted refuses to start a program on a bundle's word alone, since bundles are passed around as data.
// A sweep file beside the output must declare it in just the same way.
func (n *Next) checkTrusted() error {
	undeclared := programsOf(n.Spec)
	entries, _ := os.ReadDir(n.Spec.Dir()) // A folder that cannot be read declares nothing.
	for _, entry := range entries {
		if len(undeclared) == 0 || !strings.EqualFold(filepath.Ext(entry.Name()), ".toml") {
			continue
		}
		neighbour, err := sweep.Read(filepath.Join(n.Spec.Dir(), entry.Name()))
		if err != nil {
			continue // Not every TOML file is a sweep.
		}
		declared := programsOf(neighbour)
		maps.DeleteFunc(undeclared, func(table string, wanted launch) bool { return reflect.DeepEqual(declared[table], wanted) })
	}
	if len(undeclared) == 0 {
		return nil
	}
	last := slices.Max(slices.Collect(maps.Keys(undeclared)))
	return usage.Errorf("the bundles' sweep has [%s], but no sweep file beside %s declares it in the same way%s", last, n.Spec.Path, n.whereProgramsAre())
}
