package table

import "github.com/solverfarm/solverfarm/internal/usage"

// An Origin is what a model or a space remembers of the table that it was made from.
type Origin struct {
	Problem, FeatureSet string
	FeatureVersion      string // "" if unknown
	Measure             Measure
	Maximize            bool
}

// Origin returns the table's.
func (t *Table) Origin() Origin {
	return Origin{Problem: t.Problem, FeatureSet: t.FeatureSet, FeatureVersion: t.FeatureVersion, Measure: t.Measure, Maximize: t.Maximize}
}

// CheckLike refuses a table that is known to differ from the origin of the thing named by what.
// A plain table records nothing, and is taken on trust.
func (t *Table) CheckLike(o Origin, what string) error {
	switch {
	case o.Problem != "" && t.Problem != "" && o.Problem != t.Problem:
		return usage.Errorf("%s is about %s, but the %s was made for %s", t.Name, t.Problem, what, o.Problem)
	case o.FeatureSet != "" && t.FeatureSet != "" && o.FeatureSet != t.FeatureSet:
		return usage.Errorf("%s has the feature set %q, but the %s was made from %q", t.Name, t.FeatureSet, what, o.FeatureSet)
	case o.FeatureVersion != "" && t.FeatureVersion != "" && o.FeatureVersion != t.FeatureVersion:
		return usage.Errorf("the extractor of the features has changed since the %s was made (version %.12s then, %.12s in %s), so their values may mean something else: make the %[1]s again, or give --force if they are the same",
			what, o.FeatureVersion, t.FeatureVersion, t.Name)
	case t.Measure == "" && !t.Maximize || len(t.Solvers) == 0:
	case o.Measure != "" && t.Measure != "" && o.Measure != t.Measure:
		return usage.Errorf("%s measures %s, but the %s was made from %s", t.Name, t.Measure, what, o.Measure)
	case o.Maximize != t.Maximize:
		return usage.Errorf("%s has maximize = %t, but the %s was made with the opposite", t.Name, t.Maximize, what)
	}
	return nil
}
