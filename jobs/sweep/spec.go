// Package sweep holds a sweep as a Go value. A [Spec] is read from a sweep file or built in code, can be edited, and
// is written back as a file. Package jobs checks it and turns it into a plan, and package farm runs it.
//
// The fields are the keys of docs/sweep.md. A field's zero value stands for a key that is left out.
package sweep

import (
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"time"
)

// A Spec is one experiment: instances × solvers × runs.
//
// The key tags name the keys. "single" lets a list of one be written as its value, and "nonzero" refuses a written
// zero, which would otherwise pass for the default.
type Spec struct {
	// Path is the file that the Spec was read from, or is meant for. It need not exist. Relative paths in the Spec start
	// in its folder, and it gives the default Name. If it is empty, they start in the working folder.
	Path string

	Name         string        `key:"name"`
	Problem      string        `key:"problem"`
	Solvers      []string      `key:"solvers"`
	Runs         int           `key:"runs,nonzero"`
	Seed         *int64        `key:"seed"`
	Timeout      time.Duration `key:"timeout"`
	WallLimit    time.Duration `key:"wall_limit"`
	MemoryLimit  Size          `key:"memory_limit"`
	Cores        []int         `key:"cores,single"`
	Cutoff       float64       `key:"cutoff,nonzero"`
	NeverCut     []string      `key:"never_cut"`
	Features     string        `key:"features"`
	CPU          string        `key:"cpu"`
	Measure      string        `key:"measure"`
	Maximize     bool          `key:"maximize"`
	Timing       string        `key:"timing"`
	Answers      string        `key:"answers,nonzero"`
	Tolerance    *float64      `key:"tolerance"`
	AbsTolerance *float64      `key:"abs_tolerance"`
	Extension    string        `key:"extension"`
	Logs         string        `key:"logs"`

	Instances  []Instances         `key:"instances"`
	Commands   map[string]Command  `key:"commands"`
	Plugins    map[string]Program  `key:"plugins"`
	Generators map[string]Program  `key:"generators"`
	Extractors map[string]Program  `key:"extractors"`
	Validator  *Program            `key:"validator"`
	Settings   map[string]Settings `key:"settings"` // by solver

	origin *origin // Nil unless the Spec was parsed.
}

// Instances is one [[instances]] table. It has either a Generator or Files.
type Instances struct {
	Generator   string            `key:"generator"`
	Repetitions int               `key:"repetitions,nonzero"`
	Where       string            `key:"where"`
	Params      map[string]Param  `key:"params"`
	Files       []string          `key:"files,single"`
	With        map[string]string `key:"with"` // the companions' paths, by placeholder
	Source      string            `key:"source"`
	Memory      Size              `key:"memory"`
}

// A Program is a plugin, a generator, an extractor or the validator.
type Program struct {
	Run     []string          `key:"run"`
	Files   []string          `key:"files,single"`
	Env     map[string]string `key:"env"`
	Inherit []string          `key:"inherit,single"`
}

// A Command is a solver that is any executable. Its Preset supplies the keys that it leaves out.
type Command struct {
	Preset  string            `key:"preset,nonzero"`
	Run     []string          `key:"run"`
	Files   []string          `key:"files,single"`
	Env     map[string]string `key:"env"`
	Inherit []string          `key:"inherit,single"`
	Cores   []int             `key:"cores,single"`

	Objective      string            `key:"objective"`
	Words          map[string]string `key:"words"` // the answers that some values of Objective stand for
	Solved         string            `key:"solved,nonzero"`
	Unsolved       string            `key:"unsolved,nonzero"`
	Infeasible     string            `key:"infeasible,nonzero"`
	Unbounded      string            `key:"unbounded,nonzero"`
	TimedOut       string            `key:"timed_out,nonzero"`
	Failed         string            `key:"failed,nonzero"`
	Seconds        string            `key:"seconds"`
	Metrics        map[string]string `key:"metrics"`
	Outputs        []string          `key:"outputs,single"`
	Check          *bool             `key:"check"`
	CheckModel     *bool             `key:"check_model"`
	ExitCodes      []int             `key:"exit_codes"`
	OutputLimit    Size              `key:"output_limit"`
	VersionPattern string            `key:"version_pattern,nonzero"`
	Version        []string          `key:"version"` // the arguments with which the program prints its version
}

// Program returns the keys that say what is started.
func (c Command) Program() Program {
	return Program{Run: c.Run, Files: c.Files, Env: c.Env, Inherit: c.Inherit}
}

// A Param lists the values of a generator's parameter.
type Param []Term

// A Term is a Formula over the other parameters or, without one, a Number.
type Term struct {
	Number  float64
	Formula string
}

// Numbers returns the Param with these values.
func Numbers(values ...float64) Param {
	param := make(Param, len(values))
	for i, value := range values {
		param[i].Number = value
	}
	return param
}

// Settings holds the values of each of a solver's settings. Each value gives a column.
type Settings map[string][]Value

// A Value is one choice for a setting: its Arguments if they are not nil, or else its File, or else its Text.
type Value struct {
	// Name stands for the value in its column's name.
	Name string
	Text string
	// Arguments replace an argument that is just the setting's placeholder. An empty list leaves that argument out.
	Arguments []string
	// File is a path that starts in the sweep's folder. The file's content is part of the column's version.
	File string
}

// Texts returns a Value for each text.
func Texts(texts ...string) []Value {
	values := make([]Value, len(texts))
	for i, text := range texts {
		values[i].Text = text
	}
	return values
}

// Dir returns the folder in which the Spec's relative paths start.
func (s *Spec) Dir() string { return filepath.Dir(s.Path) }

// Clone returns a copy that shares nothing that can be edited.
func (s *Spec) Clone() *Spec {
	clone := *s
	unshare(reflect.ValueOf(&clone).Elem())
	return &clone
}

// unshare replaces the pointers, lists and maps within a value by copies.
func unshare(value reflect.Value) {
	if !value.CanSet() || value.IsZero() {
		return
	}
	switch value.Kind() {
	case reflect.Pointer:
		value.Set(deepCopy(value.Elem()).Addr())
	case reflect.Struct:
		for i := range value.NumField() {
			unshare(value.Field(i))
		}
	case reflect.Slice:
		list := reflect.MakeSlice(value.Type(), value.Len(), value.Len())
		for i := range value.Len() {
			list.Index(i).Set(deepCopy(value.Index(i)))
		}
		value.Set(list)
	case reflect.Map:
		entries := reflect.MakeMap(value.Type())
		for name, entry := range value.Seq2() {
			entries.SetMapIndex(name, deepCopy(entry))
		}
		value.Set(entries)
	}
}

func deepCopy(value reflect.Value) reflect.Value {
	clone := reflect.New(value.Type()).Elem()
	clone.Set(value)
	unshare(clone)
	return clone
}

func sortedKeys[V any](table map[string]V) []string { return slices.Sorted(maps.Keys(table)) }
