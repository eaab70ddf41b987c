// Package space reads a solver's parameter space, from irace's parameters.txt or either form of PCS, and draws settings
// from it.
package space

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// A Kind is a parameter's type.
type Kind int

// The kinds.
const (
	Categorical Kind = iota
	Ordinal
	Integer
	Real
)

// A Parameter is one thing that can be set.
type Parameter struct {
	Name string
	Kind Kind
	// Choices are the values of a categorical or ordinal parameter.
	Choices []string
	Log     bool

	// prefix goes before the value on the command line, and its spaces separate arguments.
	prefix     string
	line       int
	low, high  expression
	conditions []expression
}

func (p *Parameter) isNumeric() bool { return p.Kind == Integer || p.Kind == Real }

// A Setting has a value for each parameter: a number, the position of a choice, or NaN if the parameter is left out.
type Setting []float64

// A Space is all the settings that a solver may be given.
type Space struct {
	Parameters []Parameter
	// Default leaves every parameter out if no file gives one, so that the solver uses its own.
	Default Setting
	// Initial are further settings that the user wants tried.
	Initial []Setting

	forbidden []expression
	// order has each parameter after those that it depends on.
	order []int
	// digits is the decimals of a real, or 0 to choose them by its range.
	digits int
}

func (s *Space) index(name string) int {
	return slices.IndexFunc(s.Parameters, func(p Parameter) bool { return p.Name == name })
}

func (s *Space) emptySetting() Setting { return slices.Repeat(Setting{math.NaN()}, len(s.Parameters)) }

// Text returns a parameter's value as the solver gets it, and whether the setting has one.
func (s *Space) Text(setting Setting, parameter int) (string, bool) {
	p, value := &s.Parameters[parameter], setting[parameter]
	switch {
	case math.IsNaN(value):
		return "", false
	case p.isNumeric():
		return formatNumber(value), true
	}
	return p.Choices[int(value)], true
}

// Values returns the text of each parameter that a setting has, by name.
func (s *Space) Values(setting Setting) map[string]string {
	values := map[string]string{}
	for i, p := range s.Parameters {
		text, active := s.Text(setting, i)
		if active {
			values[p.Name] = text
		}
	}
	return values
}

// SettingOf undoes [Space.Values].
func (s *Space) SettingOf(values map[string]string) (Setting, error) {
	setting := s.emptySetting()
	for i := range s.Parameters {
		text, given := values[s.Parameters[i].Name]
		if !given {
			continue
		}
		value, err := s.Parameters[i].parse(text)
		if err != nil {
			return nil, err
		}
		setting[i] = value
	}
	return setting, nil
}

// Arguments returns a setting's switches, in the file's order. A value is never split.
func (s *Space) Arguments(setting Setting) []string {
	arguments := []string{}
	for i, p := range s.Parameters {
		text, active := s.Text(setting, i)
		if !active {
			continue
		}
		words := strings.Fields(p.prefix)
		glued := len(words) > 0 && strings.HasSuffix(p.prefix, words[len(words)-1])
		if glued {
			words[len(words)-1] += text
		} else if text != "" {
			words = append(words, text)
		}
		arguments = append(arguments, words...)
	}
	return arguments
}

// Key is equal for equal settings.
func (s Setting) Key() string {
	var key []byte
	for _, value := range s {
		key = append(strconv.AppendFloat(key, value, 'g', -1, 64), ' ')
	}
	return string(key)
}

// formatNumber avoids exponents, which not every solver reads, and a negative zero.
func formatNumber(value float64) string { return strconv.FormatFloat(value+0, 'f', -1, 64) }
