package isa

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/solverfarm/solverfarm/analysis/learn"
	"github.com/solverfarm/solverfarm/analysis/portfolio"
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/results/table"
	"github.com/solverfarm/solverfarm/results/table/metadata"
)

// prepare returns a copy of the table with the columns and rows that the options ask for and the analysis can use.
// Its notes say what was left out.
func prepare(input *table.Table, o Options) (*table.Table, error) {
	t, err := askedFor(input, o)
	if err != nil {
		return nil, err
	}
	t, err = portfolio.Usable(t, o.SparseShare)
	if err != nil {
		return nil, err
	}
	noteDoubts(t)
	return t, nil
}

// withFeatureless returns the rows that prepare keeps, and after them those that have results but no features.
func withFeatureless(input *table.Table, o Options) (*table.Table, error) {
	t, err := askedFor(input, o)
	if err != nil {
		return nil, err
	}
	placed := table.Where(t.Len(), func(row int) bool { return t.HasResult(row) && t.HasFeature(row) })
	featureless := table.Where(t.Len(), func(row int) bool { return t.HasResult(row) && !t.HasFeature(row) })
	return t.Rows(append(placed, featureless...)), nil
}

// askedFor returns a copy of the table with the columns and rows that the options ask for.
func askedFor(input *table.Table, o Options) (*table.Table, error) {
	t := input.Rows(keptRows(input.Len(), o))
	t.Notes = append(t.Notes, o.Notes...)
	if t.Len() < input.Len() {
		t.Notef("The options keep %d of the %d instances.", t.Len(), input.Len())
	}
	if o.Maximize != nil {
		if err := t.SetMaximize(*o.Maximize); err != nil {
			return nil, err
		}
	}
	features, err := chosen("feature", metadata.FeaturePrefix, t.FeatureNames(), o.Features)
	if err != nil {
		return nil, err
	}
	solvers, err := chosen("solver", metadata.SolverPrefix, t.SolverNames(), o.Solvers)
	if err != nil {
		return nil, err
	}
	t.Features, t.Solvers = table.Pick(t.Features, features), table.Pick(t.Solvers, solvers)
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
	if n := portfolio.Count(incompleteRows(t.Features)); n > 0 {
		t.Notef("A feature value is missing for %s. Such instances are placed by that feature's median, and never thinned out.", portfolio.Instances(n))
	}
	if distinct := t.DistinctFeatureRows(); 2*distinct < t.Len() {
		t.Notef("The %d instances have only %d distinct feature vectors.", t.Len(), distinct)
	}
}

// analysable returns the usable part of the input, or why there is too little.
func analysable(input *table.Table, o Options) (*table.Table, error) {
	all, err := prepare(input, o)
	if err == nil {
		err = errors.Join(o.check(), checkAnalysable(all, o))
	}
	if err != nil {
		return nil, err
	}
	if slices.Max(portfolio.Label(all, o.Goodness).GoodCount) == 0 {
		return nil, usage.Errorf("%s: no solver is ever good, where good means %s: change perf.epsilon", all.Name, o.Goodness.Describe(all.Maximize))
	}
	// Parts of the table inherit its groups, and do not guess them anew from fewer names.
	groups := all.Groups()
	if slices.Max(groups) == 0 {
		return nil, usage.Errorf("%s: all instances are repetitions of one parameter set, so none can be scored out of sample: vary the parameters", all.Name)
	}
	all.ParameterSets = make([]string, all.Len())
	for i, group := range groups {
		all.ParameterSets[i] = strconv.Itoa(group)
	}
	return all, nil
}

func checkAnalysable(t *table.Table, o Options) error {
	switch {
	case t.Len() < MinInstances:
		return usage.Errorf("%s has %d usable instances, and an instance space needs at least %d", t.Name, t.Len(), MinInstances)
	case len(t.Features) < o.Dims:
		return usage.Errorf("%s: a space of %d dimensions needs as many usable features, and there are %d. %s", t.Name, o.Dims, len(t.Features), strings.Join(t.Notes, " "))
	case slices.ContainsFunc(slices.Concat(o.ViewGroups...), func(number int) bool { return number > len(t.Solvers) }):
		return usage.Errorf("pilot.viewGroups names a solver beyond the %d that there are", len(t.Solvers))
	case len(o.FixedSVM) > 0 && len(o.FixedSVM) != len(t.Solvers):
		return usage.Errorf("pythia.params has %d rows for %d solvers", len(o.FixedSVM), len(t.Solvers))
	}
	return nil
}
