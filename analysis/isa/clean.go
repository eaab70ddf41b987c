package isa

import (
	"fmt"
	"math"
	"slices"
	"strings"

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
		notef(t, "The options keep %d of the %d instances.", t.Len(), input.Len())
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
	switch {
	case len(t.Features) == 0:
		return nil, usage.Errorf("%s has no features: their columns are named feature_NAME", t.Name)
	case len(t.Solvers) == 0:
		return nil, usage.Errorf("%s has no solvers: their columns are named algo_NAME", t.Name)
	}
	if t = dropEmptyRows(t); math.IsNaN(t.Worst()) {
		return nil, usage.Errorf("%s has no instance with both features and a result", t.Name)
	}
	if dropped := dropUselessFeatures(t); len(t.Features) == 0 {
		return nil, usage.Errorf("%s has no usable feature: %s", t.Name, dropped)
	} else if dropped != "" {
		notef(t, "Features left out: %s.", dropped)
	}
	noteDoubts(t)
	return t, nil
}

func notef(t *table.Table, format string, args ...any) {
	t.Notes = append(t.Notes, fmt.Sprintf(format, args...))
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
		i := indexOf(names, name)
		if i < 0 && strings.HasPrefix(strings.ToLower(name), prefix) {
			i = indexOf(names, name[len(prefix):])
		}
		if i < 0 {
			return nil, usage.Unknown(kind, name, names)
		}
		keep[i] = true
	}
	return table.Where(len(names), func(i int) bool { return keep[i] || len(wanted) == 0 }), nil
}

// indexOf finds a column by name, in another letter case if need be.
func indexOf(names []string, name string) int {
	if i := slices.Index(names, name); i >= 0 {
		return i
	}
	return slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

func hasResult(t *table.Table, row int) bool {
	return slices.ContainsFunc(t.Solvers, func(s table.Solver) bool { return s.Outcomes[row] != table.Missing })
}

func dropEmptyRows(t *table.Table) *table.Table {
	rows := table.Where(t.Len(), func(i int) bool {
		return hasResult(t, i) && slices.ContainsFunc(t.Features, func(f table.Column) bool { return !math.IsNaN(f.Values[i]) })
	})
	if len(rows) == t.Len() {
		return t
	}
	notef(t, "Instances left out for having no features or no results: %d.", t.Len()-len(rows))
	return t.Rows(rows)
}

// dropUselessFeatures returns which it dropped, and why.
func dropUselessFeatures(t *table.Table) string {
	var kept []table.Column
	var sparse, constant, reasons []string
	for _, feature := range t.Features {
		twin := slices.IndexFunc(kept, func(other table.Column) bool { return slices.Compare(other.Values, feature.Values) == 0 })
		switch {
		case 5*(t.Len()-len(present(feature.Values))) >= t.Len():
			sparse = append(sparse, feature.Name)
		case isConstant(feature):
			constant = append(constant, feature.Name)
		case twin >= 0:
			reasons = append(reasons, fmt.Sprintf("%s (a duplicate of %s)", feature.Name, kept[twin].Name))
		default:
			kept = append(kept, feature)
		}
	}
	if constant != nil {
		reasons = append(reasons, strings.Join(constant, ", ")+" (constant)")
	}
	if sparse != nil {
		reasons = append(reasons, strings.Join(sparse, ", ")+" (missing in 20% of the rows or more)")
	}
	t.Features = kept
	return strings.Join(reasons, "; ")
}

func noteDoubts(t *table.Table) {
	if n := count(incompleteRows(t.Features)); n > 0 {
		notef(t, "Instances that lack a feature value: %d. They are placed by that feature's median, and never thinned out.", n)
	}
	if distinct := t.DistinctFeatureRows(); 2*distinct < t.Len() {
		notef(t, "The %d instances have only %d distinct feature vectors.", t.Len(), distinct)
	}
	worst, atWorst := t.Worst(), 0
	for _, solver := range t.Solvers {
		atWorst += len(table.Where(t.Len(), func(i int) bool { return solver.Values[i] == worst }))
	}
	if t.Measure == "" && !t.Maximize && atWorst >= 3 && worst > 1 {
		notef(t, "%d cells hold exactly the largest value, %g, and count as measured. If that is a time limit, give --timeout.", atWorst, worst)
	}
}

func incompleteRows(features []table.Column) []bool {
	return flagsOf(len(features[0].Values), func(i int) bool {
		return slices.ContainsFunc(features, func(f table.Column) bool { return math.IsNaN(f.Values[i]) })
	})
}

// isConstant is also true of a column with no values.
func isConstant(column table.Column) bool {
	values := present(column.Values)
	return len(values) == 0 || slices.Min(values) == slices.Max(values)
}
