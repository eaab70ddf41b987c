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

// maxListLength bounds the values of one parameter.
const maxListLength = 2 * MaxJobs

// grid enumerates the parameter sets of one [[instances]] table.
type grid struct {
	spec      *sweep.Spec
	key       string
	generator *pluginpb.Generator
	axes      []*axis // Each after those that it reads.
	where     *expression
	// whereDepth is the number of axes after which where has all that it reads, so that the others need not be walked.
	whereDepth int
	values     []float64
	variables  variables
	visited    []int // by depth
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

func newGrid(spec *sweep.Spec, key string, table sweep.Instances, generator *pluginpb.Generator, budget *budget) (*grid, error) {
	g := &grid{spec: spec, key: key, generator: generator, variables: variables{}, values: make([]float64, len(generator.Parameters))}
	g.visited = make([]int, len(generator.Parameters)+1)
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
		a, err := newAxis(position, parameter, table.Params[parameter.Name], names, budget)
		if err != nil {
			return nil, g.wrap(position, err)
		}
		unordered = append(unordered, a)
	}
	if table.Where != "" {
		where, err := compile(table.Where, names, budget)
		if err != nil {
			return nil, spec.Wrap(key+".where", err)
		}
		g.where = where
	}
	return g, g.order(unordered)
}

func newAxis(position int, parameter *pluginpb.Parameter, terms sweep.Param, names []string, budget *budget) (*axis, error) {
	if terms == nil && parameter.Default != nil {
		terms = sweep.Numbers(*parameter.Default)
	}
	a := &axis{position: position, variable: variableOf(parameter.Name)}
	for _, term := range terms {
		next, err := newItem(term, names, budget)
		if err != nil {
			return nil, err
		}
		if next.formula != nil {
			a.uses = append(a.uses, next.formula.uses...)
		}
		a.items = append(a.items, next)
	}
	if len(a.items) == 0 {
		return nil, fmt.Errorf("it needs a value")
	}
	return a, nil
}

func newItem(term sweep.Term, names []string, budget *budget) (item, error) {
	if term.Formula == "" {
		number, err := numberOf(term.Number)
		return item{number: number}, err
	}
	formula, err := compile(term.Formula, names, budget)
	return item{formula: formula}, err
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
		if g.where != nil && slices.Contains(g.where.uses, rest[next].position) {
			g.whereDepth = len(g.axes)
		}
		rest = slices.Delete(rest, next, next+1)
	}
	return nil
}

func (g *grid) evaluate(a *axis) error {
	if len(a.uses) == 0 && a.list != nil {
		return nil
	}
	a.list = a.list[:0]
	for _, item := range a.items {
		if item.formula == nil {
			a.list = append(a.list, item.number)
			continue
		}
		longer, err := item.formula.numbers(a.list, g.variables)
		if err != nil {
			return g.wrap(a.position, err)
		}
		if len(longer) == len(a.list) && len(item.formula.uses) == 0 {
			return g.wrap(a.position, item.formula.explain(errors.New("it gives no value; a range counts upwards")))
		}
		if len(longer) > maxListLength {
			return g.wrap(a.position, fmt.Errorf("it has more than %d values", maxListLength))
		}
		a.list = longer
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
	g.visited[depth]++
	if g.visited[depth] > maxCombinations {
		return g.spec.Errorf(g.key+".params", "the lists multiply to more than %d parameter sets", maxCombinations)
	}
	if g.visited[depth]%65536 == 0 && ctx.Err() != nil {
		return ctx.Err()
	}
	if g.where != nil && depth == g.whereDepth {
		holds, err := g.where.holds(g.variables)
		if !holds {
			return g.spec.Wrap(g.key+".where", err)
		}
	}
	if depth == len(g.axes) {
		return g.leaf(yield)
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

func (g *grid) leaf(yield func([]float64) error) error {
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
