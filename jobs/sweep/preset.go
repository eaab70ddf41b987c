package sweep

import (
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/solverfarm/solverfarm/internal/usage"
)

//go:embed presets/*.toml
var presetFiles embed.FS

// A Preset supplies the keys that a [Command] leaves out.
type Preset struct {
	Summary string `key:"summary"`
	// The tolerances suit the digits that the program prints. They apply if the sweep sets none.
	Tolerance    float64 `key:"tolerance"`
	AbsTolerance float64 `key:"abs_tolerance"`
	Command

	places places
}

// PresetNames lists the built-in presets.
func PresetNames() []string {
	var names []string
	files, _ := fs.ReadDir(presetFiles, "presets") // The folder is embedded.
	for _, file := range files {
		names = append(names, strings.TrimSuffix(file.Name(), ".toml"))
	}
	return names
}

// presetPrograms names the programs that people might take for presets.
var presetPrograms = map[string][]string{
	"sat":      {"minisat", "cadical", "kissat", "picosat", "cryptominisat", "cryptominisat5", "glucose", "lingeling", "dimacs", "cnf"},
	"smt":      {"z3", "cvc4", "cvc5", "yices", "bitwuzla", "boolector", "smtlib"},
	"glpk":     {"glpsol"},
	"clasp":    {"clingo", "asp"},
	"minizinc": {"gecode", "chuffed", "mzn"},
}

// ReadPreset returns a built-in preset or, for a name with a slash or .toml, the file of that name in dir.
func ReadPreset(name, dir string) (*Preset, error) {
	path, source, err := findPreset(name, dir)
	if err != nil {
		return nil, usage.Mark(err)
	}
	preset := &Preset{}
	preset.places, err = decodeFile(path, source, reflect.ValueOf(preset).Elem())
	if err != nil {
		return nil, err
	}
	if preset.Preset != "" {
		return nil, preset.Wrap("preset", fmt.Errorf("a preset cannot name another: copy the keys of %q into it", preset.Preset))
	}
	return preset, nil
}

func findPreset(name, dir string) (path string, source []byte, err error) {
	if strings.Contains(name, "/") || strings.HasSuffix(name, ".toml") {
		path = name
		if !filepath.IsAbs(name) {
			path = filepath.Join(dir, name)
		}
		source, err = readSmall(path)
		return path, source, err
	}
	lower := strings.ToLower(name)
	if slices.Contains(PresetNames(), lower) {
		source, err = presetFiles.ReadFile("presets/" + lower + ".toml")
		return "the preset " + lower, source, err
	}
	for preset, programs := range presetPrograms {
		if slices.Contains(programs, lower) {
			return "", nil, fmt.Errorf("unknown preset %q: did you mean %q?", name, preset)
		}
	}
	return "", nil, fmt.Errorf(`%w; your own is a file, such as preset = "./%s.toml"`, usage.Unknown("preset", name, PresetNames()), lower)
}

// Wrap puts err at a key of the preset's file. It keeps nil.
func (p *Preset) Wrap(key string, err error) error { return p.places.wrap(key, err) }

// Apply returns the command with the preset's value for each key that it leaves out. Tables such as Env and Metrics
// are merged by name.
func (p *Preset) Apply(command Command) Command {
	supplied := fieldsOf(reflect.ValueOf(&p.Command).Elem())
	for i, f := range fieldsOf(reflect.ValueOf(&command).Elem()) {
		own, isTable := f.value.Interface().(map[string]string)
		switch {
		case f.value.IsZero():
			f.value.Set(supplied[i].value)
		case isTable:
			merged := map[string]string{}
			maps.Copy(merged, supplied[i].value.Interface().(map[string]string))
			maps.Copy(merged, own)
			f.value.Set(reflect.ValueOf(merged))
		}
	}
	return command
}

// Sets reports whether the command gives a key, such as "solved" or "metrics.nodes", a value of its own.
func (c Command) Sets(key string) bool {
	key, entry, _ := strings.Cut(key, ".")
	return slices.ContainsFunc(fieldsOf(reflect.ValueOf(c)), func(f field) bool {
		table, _ := f.value.Interface().(map[string]string)
		return f.key == key && !f.value.IsZero() && (entry == "" || table[entry] != "")
	})
}
