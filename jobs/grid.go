package jobs

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/jobs/sweep"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

// maxCombinations bounds the parameter sets of one table before `where` thins them.
const maxCombinations = 100_000_000

// grid enumerates the parameter sets of one [[instances]] table.
type grid struct {
	spec      *sweep.Spec
	key       string
	generator *pluginpb.Generator
	axes      []*axis // Each after those that it reads.
	where     *expression
	values    []float64
	variables variables
	visited   int
}

// axis is one parameter's list.
type axis struct {
	position int
	variable string
	items    []item
	uses     []int
	list     []float64 // Kept between visits if it uses no other parameter.
}

// item is an expression or, without one, a number.
type item struct {
	formula *expression
	number  float64
}

func newGrid(spec *sweep.Spec, key string, table sweep.Instances, generator *pluginpb.Generator) (*grid, error) {
	g := &grid{spec: spec, key: key, generator: generator, variables: variables{}, values: make([]float64, len(generator.Parameters))}
	var names []string
	for _, parameter := range generator.Parameters {
		names = append(names, parameter.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(table.Params)) {
		if !slices.Contains(names, name) {
			return nil, spec.Wrap(key+".params."+name, usage.Unknown("parameter", name, names))
		}
	}
	var unordered []*axis
	for position, parameter := range generator.Parameters {
		a, err := newAxis(position, parameter, table.Params[parameter.Name], names)
		if err != nil {
			return nil, g.wrap(position, err)
		}
		unordered = append(unordered, a)
	}
	if table.Where != "" {
		var err error
		if g.where, err = compile(table.Where, names); err != nil {
			return nil, spec.Wrap(key+".where", err)
		}
	}
	return g, g.order(unordered)
}

func newAxis(position int, parameter *pluginpb.Parameter, terms sweep.Param, names []string) (*axis, error) {
	if terms == nil && parameter.Default != nil {
		terms = sweep.Numbers(*parameter.Default)
	}
	a := &axis{position: position, variable: variableOf(parameter.Name)}
	for _, term := range terms {
		var next item
		var err error
		if term.Formula == "" {
			next.number, err = numberOf(term.Number)
		} else if next.formula, err = compile(term.Formula, names); err == nil {
			a.uses = append(a.uses, next.formula.uses...)
		}
		if err != nil {
			return nil, err
		}
		a.items = append(a.items, next)
	}
	if len(a.items) == 0 {
		return nil, fmt.Errorf("it needs a value")
	}
	return a, nil
}

func (g *grid) wrap(position int, err error) error {
	name := g.generator.Parameters[position].Name
	return g.spec.Errorf(g.key+".params."+name, "parameter %s of %s: %w", name, g.generator.Name, err)
}

// order keeps the generator's order as far as dependencies allow.
func (g *grid) order(rest []*axis) error {
	placed := make([]bool, len(rest))
	for len(rest) > 0 {
		next := slices.IndexFunc(rest, func(a *axis) bool {
			return !slices.ContainsFunc(a.uses, func(used int) bool { return !placed[used] })
		})
		if next < 0 {
			return g.wrap(rest[0].position, fmt.Errorf("its expression depends on itself, or on others in a circle"))
		}
		placed[rest[next].position] = true
		g.axes = append(g.axes, rest[next])
		rest = slices.Delete(rest, next, next+1)
	}
	return nil
}

func (g *grid) evaluate(a *axis) (err error) {
	if len(a.uses) == 0 && a.list != nil {
		return nil
	}
	a.list = a.list[:0]
	for _, item := range a.items {
		before := len(a.list)
		if item.formula == nil {
			a.list = append(a.list, item.number)
		} else if a.list, err = item.formula.numbers(a.list, g.variables); err != nil {
			return g.wrap(a.position, err)
		} else if len(a.list) == before && len(item.formula.uses) == 0 {
			return g.wrap(a.position, item.formula.explain(errors.New("it gives no value; a range counts upwards")))
		}
	}
	return nil
}

// each calls yield with every parameter set that passes `where`. yield must not keep the slice.
func (g *grid) each(ctx context.Context, yield func(values []float64) error) error {
	product, limit := 1.0, float64(maxCombinations)
	if g.where == nil {
		limit = MaxJobs
	}
	for _, a := range g.axes {
		if len(a.uses) == 0 {
			if err := g.evaluate(a); err != nil {
				return err
			}
			product *= float64(len(a.list))
		}
	}
	if product > limit {
		return g.spec.Errorf(g.key+".params", "the lists multiply to %.0f parameter sets; the limit is %.0f", product, limit)
	}
	return g.walk(ctx, 0, yield)
}

func (g *grid) walk(ctx context.Context, depth int, yield func([]float64) error) error {
	if depth == len(g.axes) {
		return g.leaf(ctx, yield)
	}
	a := g.axes[depth]
	if err := g.evaluate(a); err != nil {
		return err
	}
	parameter := g.generator.Parameters[a.position]
	for _, value := range a.list {
		if parameter.Integer {
			value = truncate(value)
		}
		g.values[a.position], g.variables[a.variable] = value, value
		if err := g.walk(ctx, depth+1, yield); err != nil {
			return err
		}
	}
	return nil
}

func (g *grid) leaf(ctx context.Context, yield func([]float64) error) error {
	if g.visited++; g.visited > maxCombinations {
		return g.spec.Errorf(g.key+".params", "the lists multiply to more than %d parameter sets", maxCombinations)
	}
	if g.visited%65536 == 0 && ctx.Err() != nil {
		return ctx.Err()
	}
	if g.where != nil {
		if holds, err := g.where.holds(g.variables); !holds {
			return g.spec.Wrap(g.key+".where", err)
		}
	}
	for position, parameter := range g.generator.Parameters {
		unlimited := parameter.Min == 0 && parameter.Max == 0
		if value := g.values[position]; !unlimited && (value < parameter.Min || value > parameter.Max) {
			return g.wrap(position, fmt.Errorf("it must be from %s to %s (found: %s)",
				plain(parameter.Min), plain(parameter.Max), farmpb.FormatParameters(g.generator, g.values)))
		}
	}
	return yield(g.values)
}

func plain(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }
