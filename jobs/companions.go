package jobs

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/solverfarm/solverfarm/internal/suffix"
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/jobs/sweep"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

// pathPlaceholders are those of with and source.
var pathPlaceholders = []string{"folder", "name", "stem"}

// pathParts returns the values of pathPlaceholders. For "/in/a.cnf.gz" they are "/in", "a.cnf" and "a".
func pathParts(path string) map[string]string {
	name := suffix.WithoutCompression(filepath.Base(path))
	return map[string]string{"folder": filepath.Dir(path), "name": name, "stem": strings.TrimSuffix(name, filepath.Ext(name))}
}

// sourceOf returns the Source of a file, or nothing if the table has one for all of its files.
func sourceOf(table sweep.Instances, path string) string {
	if !strings.Contains(table.Source, "{") {
		return ""
	}
	parts := pathParts(path)
	parts["folder"] = filepath.Base(parts["folder"])
	return fillPlaceholders(table.Source, parts)
}

// companionNames lists the placeholders that the sweep's companions have.
func (l *loader) companionNames() []string {
	names := map[string]string{}
	for _, table := range l.spec.Instances {
		maps.Copy(names, table.With)
	}
	return slices.Sorted(maps.Keys(names))
}

// checkCompanions checks the names and paths of all tables' companions.
func (l *loader) checkCompanions() error {
	for i, table := range l.spec.Instances {
		for _, name := range slices.Sorted(maps.Keys(table.With)) {
			err := checkCompanion(name, table.With[name])
			if err != nil {
				return l.wrap(tableKey(i)+".with."+name, err)
			}
		}
	}
	return nil
}

func checkCompanion(name, path string) error {
	if !slices.Equal(placeholders([]string{"{" + name + "}"}), []string{name}) {
		return fmt.Errorf("the companion %q must be named with letters, digits and _, since it becomes a placeholder", name)
	}
	if slices.Contains(runPlaceholders, name) || slices.Contains(validatorPlaceholders, name) {
		return fmt.Errorf("{%s} is a placeholder already: give the companion another name", name)
	}
	for _, used := range placeholders([]string{path}) {
		if !slices.Contains(pathPlaceholders, used) {
			return usage.Unknown("placeholder", used, pathPlaceholders)
		}
	}
	return nil
}

// checkCompanionsGiven refuses a program that names a companion which some instances lack.
func (l *loader) checkCompanionsGiven(key string, program sweep.Program) error {
	for _, name := range l.companionNames() {
		lacking := slices.IndexFunc(l.spec.Instances, func(table sweep.Instances) bool { return table.With[name] == "" })
		if lacking >= 0 && mentions(textsOf(program), name) {
			return l.errorf(tableKey(lacking), "%s uses {%s}, but this table's with does not give it", key, name)
		}
	}
	return nil
}

// companionsOf returns a file's companions, without their hashes, in the order of their placeholders.
func (l *loader) companionsOf(table sweep.Instances, path string) []*pluginpb.Companion {
	var companions []*pluginpb.Companion
	for _, name := range slices.Sorted(maps.Keys(table.With)) {
		companion := l.absolute(fillPlaceholders(table.With[name], pathParts(path)))
		companions = append(companions, &pluginpb.Companion{Placeholder: name, Path: companion})
	}
	return companions
}

// findCompanions returns the instances among paths, and their companions. A companion is no instance itself, even if
// the table's pattern matches it.
func (l *loader) findCompanions(key string, table sweep.Instances, paths []string) ([]string, map[string][]*pluginpb.Companion, error) {
	if len(table.With) == 0 {
		return paths, nil, nil
	}
	companions, isCompanion := map[string][]*pluginpb.Companion{}, map[string]bool{}
	for _, path := range paths {
		companions[path] = l.companionsOf(table, path)
		for _, companion := range companions[path] {
			isCompanion[companion.Path] = true
		}
	}
	instances := slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return isCompanion[path] })
	if len(instances) == 0 {
		return nil, nil, l.errorf(key+".with", "every file is a companion, so no instance is left")
	}
	for _, path := range instances {
		err := l.checkFolderOf(key, path, companions[path])
		if err != nil {
			return nil, nil, err
		}
	}
	return instances, companions, nil
}

// checkFolderOf makes sure that an instance's companions exist, and can lie beside it under their own names.
func (l *loader) checkFolderOf(key, path string, companions []*pluginpb.Companion) error {
	owners := map[string]string{pathParts(path)["name"]: path}
	for _, companion := range companions {
		at, name := key+".with."+companion.Placeholder, pathParts(companion.Path)["name"]
		if !isFile(companion.Path) {
			return l.errorf(at, "%q lacks its companion: there is no file %q", l.relative(path), l.relative(companion.Path))
		}
		if owner := owners[name]; owner != "" && owner != companion.Path {
			return l.errorf(at, "%q and %q have one name, so they cannot be put into one folder", l.relative(owner), l.relative(companion.Path))
		}
		owners[name] = companion.Path
	}
	return nil
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
