package runs

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/solverfarm/solverfarm/results/csvfile"
	"github.com/solverfarm/solverfarm/results/table"
)

// AddParameter adds a parameter if its value is a number.
func (i *Instance) AddParameter(name, value string) {
	number, err := csvfile.ParseFinite(value)
	known := slices.ContainsFunc(i.Parameters, func(p Parameter) bool { return p.Name == name })
	if err == nil && !known {
		i.Parameters = append(i.Parameters, Parameter{name, number})
	}
}

// AddParameters adds parameters that are written as "a=8 b=64".
func (i *Instance) AddParameters(text string) {
	for field := range strings.FieldsSeq(text) {
		name, value, _ := strings.Cut(field, "=")
		i.AddParameter(name, value)
	}
}

// ReadNames takes from the instances' names what the input does not state: a file's folder is its family, and names
// that are marked as repetitions share a parameter set.
func (s *Set) ReadNames() {
	names := make([]string, len(s.Instances))
	for i, instance := range s.Instances {
		names[i] = instance.Name
	}
	for i, set := range table.MarkedParameterSets(names) {
		instance := &s.Instances[i]
		instance.ParameterSet = cmp.Or(instance.ParameterSet, set)
		if instance.Family == "" && strings.Contains(instance.Name, "/") {
			instance.Family = path.Base(path.Dir(instance.Name))
		}
	}
}
