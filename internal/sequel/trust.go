package sequel

import (
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/results/bundle"
)

// checkTrusted refuses to start a program on a bundle's word alone, since bundles are passed around as data.
// A sweep file beside the output must declare it in just the same way.
func (d *Draft) checkTrusted() error {
	for _, kind := range []string{"generators", "extractors", "plugins"} {
		programs, _ := d.Settings[kind].(map[string]any)
		for _, name := range slices.Sorted(maps.Keys(programs)) {
			if !declaredIn(filepath.Dir(d.path), kind, name, programs[name]) {
				return usage.Errorf("the bundles' sweep has [%s.%s], but no sweep file beside %s declares it in the same way%s", kind, name, d.path, d.whereProgramsAre())
			}
		}
	}
	return nil
}

func declaredIn(dir, kind, name string, program any) bool {
	entries, _ := os.ReadDir(dir)
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		if !strings.EqualFold(filepath.Ext(entry.Name()), ".toml") {
			return false
		}
		file, err := os.Open(filepath.Join(dir, entry.Name()))
		if err != nil {
			return false
		}
		defer file.Close()
		sweep, _ := bundle.ParseSweep(file)
		programs, _ := sweep[kind].(map[string]any)
		return reflect.DeepEqual(programs[name], program)
	})
}
