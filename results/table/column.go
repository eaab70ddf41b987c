package table

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// Present returns the values that are not missing.
func Present(values []float64) []float64 { return slices.DeleteFunc(slices.Clone(values), math.IsNaN) }

// Constant is also true of a column with no values.
func (c Column) Constant() bool {
	values := Present(c.Values)
	return len(values) == 0 || slices.Min(values) == slices.Max(values)
}

// IndexOf finds a column by name, in another letter case if need be.
func IndexOf(names []string, name string) int {
	if i := slices.Index(names, name); i >= 0 {
		return i
	}
	return slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

// Notef adds a note.
func (t *Table) Notef(format string, args ...any) {
	t.Notes = append(t.Notes, fmt.Sprintf(format, args...))
}

// HasResult reports whether some solver was run on a row.
func (t *Table) HasResult(row int) bool {
	return slices.ContainsFunc(t.Solvers, func(s Solver) bool { return s.Statuses[row] != Missing })
}

// HasFeature reports whether a row has a value of some feature.
func (t *Table) HasFeature(row int) bool {
	return slices.ContainsFunc(t.Features, func(f Column) bool { return !math.IsNaN(f.Values[row]) })
}

// IndexByName maps each name to its index.
func IndexByName(names []string) map[string]int {
	indices := make(map[string]int, len(names))
	for i, name := range names {
		indices[name] = i
	}
	return indices
}
