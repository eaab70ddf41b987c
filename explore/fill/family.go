package fill

import (
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/solverfarm/solverfarm/explore"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
	"github.com/solverfarm/solverfarm/results/table"
)

// A family is one generator, with what the bundles show of it.
type family struct {
	name, source string
	names        []string // of the parameters
	known        []*knownSet
	generator    *pluginpb.Generator
	axes         []axis // of the parameters that vary in the bundles; the others keep their value
	// least and most bound an instance's size. Both are 0 if the generator cannot estimate it.
	least, most int64
	risky       bool // some of its instances gave no row
}

// A knownSet is a parameter set of the bundles.
type knownSet struct {
	values    []float64
	unit      []float64 // along the axes
	instances []string
	lost      int // instances that gave no row: they have no optimum, or could not be made
}

// familiesOf lists the generators in the order in which the bundles first use them.
func familiesOf(origins []explore.Origin) []*family {
	var families []*family
	byName, sets := map[string]*family{}, map[[2]string]*knownSet{}
	for _, origin := range origins {
		for _, recipe := range origin.Recipes {
			if recipe.Generator == "" {
				continue
			}
			key := [2]string{recipe.Generator, recipe.Parameters}
			f, set := byName[recipe.Generator], sets[key]
			if set == nil {
				names, values := recipe.Values()
				if f == nil {
					f = &family{name: recipe.Generator, source: recipe.Source, names: names}
					byName[f.name], families = f, append(families, f)
				}
				if !slices.Equal(names, f.names) { // An older version of the generator.
					continue
				}
				set = &knownSet{values: values}
				sets[key], f.known = set, append(f.known, set)
			}
			if recipe.Source != f.source { // A new instance belongs to neither.
				f.source = f.name
			}
			set.instances = append(set.instances, recipe.Name)
			if recipe.Lost() {
				set.lost, f.risky = set.lost+1, true
			}
		}
	}
	return families
}

// An axis maps a parameter's range to 0..1: by logarithms, unless it reaches below 0 or is a fraction that reaches 0.
type axis struct {
	position  int
	low, high float64
	whole     bool
}

// findAxes takes the ranges from the bundles, and widens them as far as the generator allows.
func (f *family) findAxes(widen float64) {
	for position, parameter := range f.generator.Parameters {
		a := axis{position: position, low: math.Inf(1), high: math.Inf(-1), whole: true}
		for _, set := range f.known {
			value := set.values[position]
			a.low, a.high, a.whole = min(a.low, value), max(a.high, value), a.whole && value == math.Trunc(value)
		}
		if a.low == a.high {
			continue
		}
		// A command declares nothing, and might not parse a fraction where it has only had whole numbers.
		if parameter.Min != 0 || parameter.Max != 0 {
			a.whole = parameter.Integer
			if a.low >= 0 && f.most > 0 {
				a.low, a.high = max(a.low/widen, parameter.Min), min(a.high*widen, parameter.Max, 1<<53-1)
			}
		}
		if a.whole {
			a.low, a.high = math.Ceil(a.low), math.Floor(a.high)
		}
		f.axes = append(f.axes, a)
	}
	for _, set := range f.known {
		set.unit = f.unit(set.values)
	}
}

// scale returns the function along which the axis is even, and its inverse.
func (a axis) scale() (to, from func(float64) float64) {
	switch {
	case a.low > 0:
		return math.Log, math.Exp
	case a.low == 0 && a.whole:
		return math.Log1p, math.Expm1
	}
	same := func(x float64) float64 { return x }
	return same, same
}

func (f *family) unit(values []float64) []float64 {
	unit := make([]float64, len(f.axes))
	for i, a := range f.axes {
		to, _ := a.scale()
		unit[i] = (to(values[a.position]) - to(a.low)) / (to(a.high) - to(a.low))
	}
	return unit
}

// values undoes unit. It clamps to the ranges, and rounds to what is short to write.
func (f *family) values(unit []float64) []float64 {
	values := slices.Clone(f.known[0].values)
	for i, a := range f.axes {
		to, from := a.scale()
		value := from(to(a.low) + unit[i]*(to(a.high)-to(a.low)))
		if a.whole {
			value = math.Round(value)
		} else {
			value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'g', 5, 64), 64)
		}
		values[a.position] = min(max(value, a.low), a.high) + 0 // Adding 0 turns -0 into 0, as a sweep does.
	}
	return values
}

// dominated reports whether a known set is at least as large in every parameter. It stands in for the size limit where
// nothing estimates sizes.
func (f *family) dominated(values []float64) bool {
	return slices.ContainsFunc(f.known, func(set *knownSet) bool {
		return !slices.ContainsFunc(f.axes, func(a axis) bool { return values[a.position] > set.values[a.position] })
	})
}

// likelyLost reports whether any of the nearest known sets had an instance that gave no row. Only solving could tell for sure.
func (f *family) likelyLost(values []float64) bool {
	if !f.risky {
		return false
	}
	unit, distances, toLost := f.unit(values), make([]float64, len(f.known)), math.Inf(1)
	for i, set := range f.known {
		distances[i] = floats.Distance(unit, set.unit, 2)
		if set.lost > 0 {
			toLost = min(toLost, distances[i])
		}
	}
	nearer := len(table.Where(len(distances), func(i int) bool { return distances[i] < toLost }))
	return nearer < min(1<<min(len(f.axes), 4), 1+len(f.known)/10)
}
