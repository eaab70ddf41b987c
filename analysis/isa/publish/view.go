package publish

import (
	"cmp"
	"maps"
	"slices"

	"github.com/solverfarm/solverfarm/analysis/isa"
	"github.com/solverfarm/solverfarm/analysis/plane"
	"github.com/solverfarm/solverfarm/analysis/portfolio"
	"github.com/solverfarm/solverfarm/analysis/report"
	"github.com/solverfarm/solverfarm/analysis/solid"
	"github.com/solverfarm/solverfarm/results/table"
)

// A view adds to an isa.View the names and styles that all outputs share.
type view struct {
	isa.View
	frame    []plane.Point
	solvers  []solver                     // the space's, and then any others that the table has
	sources  []string                     // the largest, in the order of their names
	surfaces isa.Footprints[[]solid.Face] // empty in a plane
}

type solver struct {
	name, label, stem string // as in the table; for people; for file names
	style             report.Style
	model, column     int // in the space and in the table, or portfolio.None
}

func newView(of isa.View) view {
	v := view{View: of, frame: of.Points, surfaces: surfacesOf(of.Space)}
	names, columns := slices.Clone(v.Space.Solvers), v.Table.SolverNames()
	for _, name := range columns {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	unchecked, styles := v.unchecked(), report.SolverStyles(names)
	// A solver named portfolio must not take the file name footprint_portfolio.
	for i, stem := range report.FileStems(append([]string{"portfolio"}, names...))[1:] {
		s := solver{names[i], report.SolverLabel(names[i], unchecked), stem, styles[names[i]], slices.Index(v.Space.Solvers, names[i]), slices.Index(columns, names[i])}
		v.solvers = append(v.solvers, s)
	}
	sizes := map[string]int{}
	for _, source := range v.Table.Sources {
		sizes[source]++
	}
	v.sources = slices.SortedFunc(maps.Keys(sizes), func(a, b string) int { return cmp.Or(cmp.Compare(sizes[b], sizes[a]), cmp.Compare(a, b)) })
	v.sources = v.sources[:min(len(v.sources), report.DistinctStyles)]
	slices.Sort(v.sources)
	return v
}

// part returns the view of other rows of the same input, in the same frame and styles.
func (v view) part(of isa.View) view {
	v.View = of
	return v
}

func (v view) unchecked() []string {
	names := append(append([]string{}, v.Space.Unchecked...), v.Table.UncheckedSolvers()...)
	slices.Sort(names)
	return slices.Compact(names)
}

func (v view) modelled() []solver { return v.solvers[:len(v.Space.Solvers)] }

// measured returns the solvers of the table, in its order.
func (v view) measured() []solver {
	return slices.DeleteFunc(slices.Clone(v.solvers), func(s solver) bool { return s.column == portfolio.None })
}

func (v view) named(name string) solver {
	return v.solvers[slices.IndexFunc(v.solvers, func(s solver) bool { return s.name == name })]
}

func (v view) score(s solver) isa.SolverScore { return v.Scores.Solvers[s.column] }

func (v view) sourceRows(source string) []int {
	return table.Where(len(v.Table.Sources), func(i int) bool { return v.Table.Sources[i] == source })
}

func (v view) hasStopped() bool {
	return v.Scores != nil && slices.ContainsFunc(v.Scores.Solvers, func(s isa.SolverScore) bool { return s.All.Stopped > 0 })
}

func (v view) meanWithStops(a portfolio.Average) string { return report.Mean(v.Table.Measure, a) }

func (v view) notes(given []string) []string { return report.Notes(given, v.Table, v.unchecked()) }
