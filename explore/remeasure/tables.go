package remeasure

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/solverfarm/solverfarm/explore"
	"github.com/solverfarm/solverfarm/internal/lazy"
	"github.com/solverfarm/solverfarm/jobs/sweep"
	"github.com/solverfarm/solverfarm/results/bundle"
)

// tablesFor lists the instances. A sweep cannot name one repetition, so those before the last that is wanted come too.
func tablesFor(origin explore.Origin, wanted map[string]bool, dir string) []sweep.Instances {
	type identity struct{ generator, parameters, file string }
	var tables []sweep.Instances
	positions := map[identity]int{}
	for _, recipe := range origin.Recipes {
		if !wanted[recipe.Name] {
			continue
		}
		id := identity{generator: recipe.Generator, parameters: recipe.Parameters}
		if recipe.Generator == "" {
			id.file = fileOf(recipe.Name, dir)
		}
		at, listed := positions[id]
		if !listed {
			at = len(tables)
			positions[id] = at
			tables = append(tables, tableOf(origin, recipe, id.file, dir))
		}
		if recipe.Generator != "" {
			tables[at].Repetitions = max(tables[at].Repetitions, recipe.Repetition)
		}
	}
	return tables
}

var patternSigns = lazy.Regexp(`[*?[\]{}\\]`)

func tableOf(origin explore.Origin, recipe bundle.Recipe, file, dir string) sweep.Instances {
	if recipe.Generator != "" {
		names, values := recipe.Values()
		return explore.Generated(recipe.Generator, recipe.Source, names, values)
	}
	table := sweep.Instances{Source: recipe.Source, Files: []string{patternSigns().ReplaceAllString(file, `\$0`)}}
	at := slices.IndexFunc(origin.Spec.Instances, func(original sweep.Instances) bool { return lists(original, file, dir) })
	if at >= 0 {
		table.With, table.Memory = origin.Spec.Instances[at].With, origin.Spec.Instances[at].Memory
	}
	return table
}

// lists reports whether one of a table's patterns matches a file, which is named from the sweep's folder.
func lists(table sweep.Instances, file, dir string) bool {
	absolute, _ := filepath.Abs(filepath.Join(dir, file))
	return slices.ContainsFunc(table.Files, func(pattern string) bool {
		pattern = filepath.Clean(pattern)
		name := file
		if filepath.IsAbs(pattern) {
			name = absolute
		}
		matches, _ := doublestar.Match(pattern, name)
		return matches || pattern == name
	})
}

// fileOf returns the file that holds an instance. An archive's members are named as if it were a folder.
func fileOf(name, dir string) string {
	for file := name; file != filepath.Dir(file); file = filepath.Dir(file) {
		info, err := os.Stat(filepath.Join(dir, file))
		if err == nil && !info.IsDir() {
			return file
		}
	}
	return name
}
