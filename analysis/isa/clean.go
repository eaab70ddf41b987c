package isa

import (
	"math"
	"slices"
	"strings"

	"github.com/solverfarm/solverfarm/analysis/judge"
	"github.com/solverfarm/solverfarm/analysis/learn"
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/results/table"
)

// prepare returns a copy of the table with the columns and rows that the options ask for and the analysis can use.
// Its notes say what was left out.
func prepare(input *table.Table, o Options) (*table.Table, error) {
	t := input.Rows(keptRows(input.Len(), o))
	t.Notes = append(t.Notes, o.Notes...)
	if t.Len() < input.Len() {
		t.Notef("The options keep %d of the %d instances.", t.Len(), input.Len())
	}
	if o.Maximize != nil {
		if t.Measure != "" && t.Maximize != *o.Maximize {
			return nil, usage.Errorf("%s records maximize = %t, and the options say the opposite", t.Name, t.Maximize)
		}
		t.Maximize = *o.Maximize
	}
	features, err := chosen("feature", table.FeaturePrefix, t.FeatureNames(), o.Features)
	if err != nil {
		return nil, err
	}
	solvers, err := chosen("solver", table.SolverPrefix, t.SolverNames(), o.Solvers)
	if err != nil {
		return nil, err
	}
	t.Features, t.Solvers = table.Pick(t.Features, features), table.Pick(t.Solvers, solvers)
	if t, err = judge.Usable(t); err != nil {
		return nil, err
	}
	noteDoubts(t)
	return t, nil
}

func keptRows(n int, o Options) []int {
	if o.Rows == nil {
		return learn.Sample(n, int(math.Round(o.Share*float64(n))), o.random(sampleStream))
	}
	rows := slices.Compact(slices.Sorted(slices.Values(o.Rows)))
	return slices.DeleteFunc(rows, func(row int) bool { return row >= n })
}

// chosen returns the indices of the wanted names, which may carry the prefix. An empty list wants all.
func chosen(kind, prefix string, names, wanted []string) ([]int, error) {
	keep := make([]bool, len(names))
	for _, name := range wanted {
		i := table.IndexOf(names, name)
		if i < 0 && strings.HasPrefix(strings.ToLower(name), prefix) {
			i = table.IndexOf(names, name[len(prefix):])
		}
		if i < 0 {
			return nil, usage.Unknown(kind, name, names)
		}
		keep[i] = true
	}
	return table.Where(len(names), func(i int) bool { return keep[i] || len(wanted) == 0 }), nil
}

func noteDoubts(t *table.Table) {
	if n := judge.Count(incompleteRows(t.Features)); n > 0 {
		t.Notef("Instances that lack a feature value: %d. They are placed by that feature's median, and never thinned out.", n)
	}
	if distinct := t.DistinctFeatureRows(); 2*distinct < t.Len() {
		t.Notef("The %d instances have only %d distinct feature vectors.", t.Len(), distinct)
	}
}

func incompleteRows(features []table.Column) []bool {
	return judge.Flags(len(features[0].Values), func(i int) bool {
		return slices.ContainsFunc(features, func(f table.Column) bool { return math.IsNaN(f.Values[i]) })
	})
}
