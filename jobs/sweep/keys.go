package sweep

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/solverfarm/solverfarm/internal/usage"
)

// A field is a struct's field, as its key tag describes it.
type field struct {
	key     string
	single  bool
	nonzero bool
	value   reflect.Value
}

// fieldsOf lists the keys of a struct in order, with those of the structs that it embeds.
func fieldsOf(table reflect.Value) []field {
	var fields []field
	for i := range table.NumField() {
		declared := table.Type().Field(i)
		if declared.Anonymous {
			fields = append(fields, fieldsOf(table.Field(i))...)
			continue
		}
		key, option, _ := strings.Cut(declared.Tag.Get("key"), ",")
		if key != "" {
			fields = append(fields, field{key: key, single: option == "single", nonzero: option == "nonzero", value: table.Field(i)})
		}
	}
	return fields
}

func keysOf(table reflect.Type) []string {
	var keys []string
	for _, f := range fieldsOf(reflect.New(table).Elem()) {
		keys = append(keys, f.key)
	}
	return keys
}

// otherWords holds what people and other tools call some keys. Spelling alone would suggest the wrong key for them.
var otherWords = map[string][]string{
	"cores":        {"threads", "nthreads", "numthreads", "cpus", "ncpus", "cpucores", "processors", "parallel"},
	"timeout":      {"time", "timelimit", "cpulimit", "cputime", "maxtime"},
	"wall_limit":   {"walltime", "walltimelimit", "walltimeout"},
	"memory_limit": {"memory", "mem", "memlimit", "maxmemory", "ram"},
	"memory":       {"mem", "ram"},
	"runs":         {"repetitions", "repeats", "repeat", "trials", "iterations"},
	"repetitions":  {"seeds", "repeats", "count"},
	"run":          {"cmd", "command", "args", "arguments", "exec", "executable", "program", "binary", "options"},
	"answers":      {"solu", "solutions", "expected", "optima", "known"},
	"objective":    {"answer", "result", "pattern", "regex"},
	"solved":       {"optimal", "finished", "success"},
	"files":        {"path", "paths", "glob", "include"},
	"with":         {"companions", "requiredfiles", "domain"},
	"params":       {"parameters"},
	"env":          {"environment", "variables"},
	"metrics":      {"columns", "counters", "stats", "statistics"},
	"exit_codes":   {"returncodes", "returncode"},
	"source":       {"family", "group"},
	"preset":       {"tool"},
}

// unknownKey says which key was probably meant, or in which table it belongs.
func unknownKey(key string, known []string) error {
	word := strings.NewReplacer("_", "", "-", "").Replace(strings.ToLower(key))
	belongsIn := func(table reflect.Type) bool { return slices.Contains(keysOf(table), strings.ToLower(key)) }
	if belongsIn(reflect.TypeFor[Spec]()) {
		return fmt.Errorf("the key %q belongs at the top of the sweep file, above the first [table]", key)
	}
	for _, candidate := range known {
		if slices.Contains(otherWords[candidate], word) {
			return fmt.Errorf("unknown key %q: did you mean %q?", key, candidate)
		}
	}
	for _, candidate := range keysOf(reflect.TypeFor[Spec]()) {
		if slices.Contains(otherWords[candidate], word) {
			return fmt.Errorf("unknown key %q: did you mean %q, at the top of the sweep file?", key, candidate)
		}
	}
	hint := usage.Unknown("key", key, known)
	switch {
	case belongsIn(reflect.TypeFor[Instances]()):
		return fmt.Errorf("the key %q belongs in an [[instances]] table, or else it is an %w", key, hint)
	case belongsIn(reflect.TypeFor[Command]()):
		return fmt.Errorf("the key %q belongs in a [commands.NAME] table, or else it is an %w", key, hint)
	}
	return hint
}
