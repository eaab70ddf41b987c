package portfolio

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/results/table"
)

// Usable returns the rows and features of a table that an analysis can learn from. Its notes say what was left out.
func Usable(input *table.Table) (*table.Table, error) {
	t := new(*input)
	t.Notes = slices.Clone(t.Notes)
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
		t.Notef("Features left out: %s.", dropped)
	}
	t.Notes = append(t.Notes, HiddenLimit(t)...)
	return t, nil
}

func dropEmptyRows(t *table.Table) *table.Table {
	rows := table.Where(t.Len(), func(i int) bool { return t.HasResult(i) && t.HasFeature(i) })
	if len(rows) == t.Len() {
		return t
	}
	t.Notef("Instances left out for having no features or no results: %d.", t.Len()-len(rows))
	return t.Rows(rows)
}

// dropUselessFeatures returns which it dropped, and why.
func dropUselessFeatures(t *table.Table) string {
	var kept []table.Column
	var sparse, constant, reasons []string
	for _, feature := range t.Features {
		twin := slices.IndexFunc(kept, func(other table.Column) bool { return slices.Compare(other.Values, feature.Values) == 0 })
		switch {
		case 5*(t.Len()-len(table.Present(feature.Values))) >= t.Len():
			sparse = append(sparse, feature.Name)
		case feature.Constant():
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

// HiddenLimit returns a note if a plain table seems to hold time-outs as if they were times.
func HiddenLimit(t *table.Table) []string {
	worst, atWorst := t.Worst(), 0
	for _, solver := range t.Solvers {
		atWorst += len(table.Where(t.Len(), func(i int) bool { return solver.Values[i] == worst }))
	}
	if t.Measure == "" && !t.Maximize && atWorst >= 3 && worst > 1 {
		return []string{fmt.Sprintf("%d cells hold exactly the largest value, %g, and count as measured. If that is a time limit, give --timeout.", atWorst, worst)}
	}
	return nil
}
