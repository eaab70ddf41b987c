package farmpb

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/solverfarm/solverfarm/internal/suffix"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

// AnyCPU is the value of Sweep.Cpu that lets rows come from different models.
const AnyCPU = "any"

// GeneratorIndex returns the position of a generator in use, or -1.
func (s *Sweep) GeneratorIndex(name string) int {
	return slices.IndexFunc(s.Generators, func(g *pluginpb.Generator) bool { return g.Name == name })
}

// Parameters spells out an instance's parameter values, as "a=8 b=64".
func (s *Sweep) Parameters(instance *Instance) string {
	at := s.GeneratorIndex(instance.Generator)
	if at < 0 {
		return ""
	}
	return FormatParameters(s.Generators[at], instance.Values)
}

// FormatParameters spells out one parameter set.
func FormatParameters(generator *pluginpb.Generator, values []float64) string {
	var text []byte
	for i, parameter := range generator.Parameters {
		text = append(append(append(text, ' '), parameter.Name...), '=')
		text = strconv.AppendFloat(text, values[i], 'f', -1, 64)
	}
	return strings.TrimSpace(string(text))
}

// InstanceName is a file's path relative to the sweep file, or such as "rmf_a=8_b=64_3", with the repetition last.
func (s *Sweep) InstanceName(instance *Instance) string {
	if instance.File != nil {
		return instance.File.Name
	}
	parts := append([]string{instance.Generator}, strings.Fields(s.Parameters(instance))...)
	return strings.Join(append(parts, strconv.Itoa(int(instance.Repetition))), "_")
}

// Word is the kind of time as bundles spell it.
func (t Timing) Word() string { return strings.ToLower(t.String()) }

// Width returns the cores of each of the column's runs.
func (c *Column) Width() uint32 { return max(c.GetCores(), 1) }

// ExperimentArguments is the argument of a command whose place an experiment's arguments take. No setting of a user's
// has a dot.
const ExperimentArguments = "{experiment.arguments}"

// RunName returns the name by which the column's plugin knows its solver.
func (c *Column) RunName() string { return cmp.Or(c.Command, c.Solver) }

// AcceptsCPU reports whether a model is one that the sweep asks for.
func (s *Sweep) AcceptsCPU(model string) bool {
	return s.Cpu == AnyCPU || strings.Contains(strings.ToLower(model), strings.ToLower(s.Cpu))
}

// PlainName returns the file's own name, without its folder and any compression suffix.
func (f *InputFile) PlainName() string {
	return suffix.WithoutCompression(filepath.Base(cmp.Or(f.Member, f.Path)))
}

// ComparesSolvers reports whether the answers of at least two solvers are compared. Settings do not make another solver.
func (s *Sweep) ComparesSolvers() bool {
	compared := slices.DeleteFunc(slices.Clone(s.Columns), func(c *Column) bool { return c.Exempt })
	return slices.ContainsFunc(compared, func(c *Column) bool { return c.Solver != compared[0].Solver })
}

// MayLead reports whether a column's time may stop others in a race. One with check = false may only if all have it.
func (s *Sweep) MayLead(column *Column) bool {
	return !column.Exempt || !slices.ContainsFunc(s.Columns, func(c *Column) bool { return !c.Exempt })
}
