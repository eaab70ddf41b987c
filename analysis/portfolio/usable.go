package portfolio

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/results/table"
)

// Usable returns the rows that have both features and results, and the features that can be of use. A feature that is
// missing in sparseShare of the rows is not. The table's notes say what was left out.
func Usable(input *table.Table, sparseShare float64) (*table.Table, error) {
	t, err := withResults(input)
	if err != nil {
		return nil, err
	}
	if rows := table.Where(t.Len(), t.HasFeature); len(rows) < t.Len() {
		t.Notef("There are no features for %s. Such instances have no place in the space.", Instances(t.Len()-len(rows)))
		t = t.Rows(rows)
	}
	if math.IsNaN(t.Worst()) {
		return nil, errNothingToLearn(t)
	}
	return t, dropUselessFeatures(t, sparseShare)
}

// Measured is Usable for a selector, which must cope with an instance that has no features, and whose trees can use a
// feature that is often missing.
func Measured(input *table.Table) (*table.Table, error) {
	t, err := withResults(input)
	if err != nil {
		return nil, err
	}
	return t, dropUselessFeatures(t, 1)
}

// Instances counts instances for a note.
func Instances(n int) string { return english.Plural(n, "instance", "") }

func errNothingToLearn(t *table.Table) error {
	return usage.Errorf("%s has no instance with both features and a result", t.Name)
}

// withResults returns the rows on which some solver was run.
func withResults(input *table.Table) (*table.Table, error) {
	switch {
	case len(input.Features) == 0:
		return nil, usage.Errorf("%s has no features: their columns are named feature_NAME", input.Name)
	case len(input.Solvers) == 0:
		return nil, usage.Errorf("%s has no solvers: their columns are named algo_NAME", input.Name)
	}
	t := input.Rows(table.Where(input.Len(), input.HasResult))
	if math.IsNaN(t.Worst()) || table.Where(t.Len(), t.HasFeature) == nil {
		return nil, errNothingToLearn(t)
	}
	if t.Len() < input.Len() {
		t.Notef("There are no results for %s. Such instances are left out.", Instances(input.Len()-t.Len()))
	}
	t.Notes = append(t.Notes, HiddenLimit(t)...)
	return t, nil
}

// dropUselessFeatures drops the features that are constant, duplicates, or missing in the given share of the rows.
func dropUselessFeatures(t *table.Table, sparseShare float64) error {
	var kept []table.Column
	var sparse, constant, reasons []string
	for _, feature := range t.Features {
		twin := slices.IndexFunc(kept, func(other table.Column) bool { return slices.Compare(other.Values, feature.Values) == 0 })
		missing := t.Len() - len(table.Present(feature.Values))
		switch {
		case missing > 0 && float64(missing)/float64(t.Len()) >= sparseShare:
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
		reason := fmt.Sprintf(" (missing in %.4g%% of the rows or more)", 100*sparseShare)
		if sparseShare == 1 {
			reason = " (always missing)"
		}
		reasons = append(reasons, strings.Join(sparse, ", ")+reason)
	}
	if len(kept) == 0 {
		return usage.Errorf("%s has no usable feature: %s", t.Name, strings.Join(reasons, "; "))
	}
	if reasons != nil {
		t.Notef("These features are left out: %s.", strings.Join(reasons, "; "))
	}
	t.Features = kept
	return nil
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
