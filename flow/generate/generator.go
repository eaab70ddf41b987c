// Package generate builds the benchmark families of the network-flow literature.
// The same parameter values and seed give the same network on every platform.
package generate

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/solverfarm/solverfarm/flow"
)

// maxExact is the largest whole number that a parameter can hold with no doubt about rounding.
const maxExact = 1<<53 - 1

// Parameter describes one of a generator's settings.
type Parameter struct {
	Name, Summary string
	Integer       bool
	Min, Max      float64
	// Optional says that Default applies when no value is given.
	Optional bool
	Default  float64
}

// whole describes a required integer parameter.
func whole(name string, least, most float64, summary string) Parameter {
	return Parameter{Name: name, Summary: summary, Integer: true, Min: least, Max: most}
}

func (p Parameter) withDefault(value float64) Parameter {
	p.Optional, p.Default = true, value
	return p
}

// Values holds parameter values by name.
type Values map[string]float64

func (v Values) int(name string) int     { return int(v[name]) }
func (v Values) int64(name string) int64 { return int64(v[name]) }

// Size counts a network's nodes and arcs. Where chance decides on the arcs, it is an upper bound.
type Size struct {
	Nodes, Arcs int
}

// Generator makes networks of type N in one family.
type Generator[N any] struct {
	Name, Summary string
	Parameters    []Parameter
	// Deterministic generators ignore the seed.
	Deterministic bool

	// files lists the source of the family; generator.go and random.go go without saying.
	files []string
	// scratchPerArc is the bytes that building takes beside the network.
	scratchPerArc int64
	// measure checks what the parameters' ranges cannot. It counts in floats, which do not overflow.
	measure func(v Values) (nodes, arcs float64, err error)
	// build gets values that passed measure, defaults included.
	build func(v Values, size Size, random *random) N
}

func (g Generator[N]) check(given Values) (Values, Size, error) {
	values, err := complete(g.Parameters, given)
	if err != nil {
		return nil, Size{}, fmt.Errorf("%s: %w", g.Name, err)
	}
	nodes, arcs, err := g.measure(values)
	if err != nil {
		return nil, Size{}, fmt.Errorf("%s: %w", g.Name, err)
	}
	if nodes > flow.MaxNodes || arcs > flow.MaxArcs {
		return nil, Size{}, fmt.Errorf("%s: %.0f nodes and %.0f arcs: the limit is %d of each", g.Name, nodes, arcs, flow.MaxArcs)
	}
	return values, Size{Nodes: int(nodes), Arcs: int(arcs)}, nil
}

// complete checks the values' names and ranges, and adds the defaults.
func complete(parameters []Parameter, given Values) (Values, error) {
	for name := range given {
		if !slices.ContainsFunc(parameters, func(p Parameter) bool { return p.Name == name }) {
			return nil, fmt.Errorf("unknown parameter %q", name)
		}
	}
	values := given
	for _, p := range parameters {
		value, ok := given[p.Name]
		switch {
		case !ok && !p.Optional:
			return nil, fmt.Errorf("parameter %s (%s) is missing", p.Name, p.Summary)
		case !ok:
			if len(values) == len(given) {
				values = make(Values, len(parameters))
				maps.Copy(values, given)
			}
			values[p.Name] = p.Default
		case !(value >= p.Min && value <= p.Max):
			return nil, fmt.Errorf("%s = %s is outside %s..%s", p.Name, plain(value), plain(p.Min), plain(p.Max))
		case p.Integer && value != math.Trunc(value):
			return nil, fmt.Errorf("%s = %s is not a whole number", p.Name, plain(value))
		}
	}
	return values, nil
}

func plain(value float64) string {
	return strconv.FormatFloat(value, 'f', -1, 64)
}
