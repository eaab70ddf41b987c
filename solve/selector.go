package solve

import (
	"fmt"
	"slices"
	"strings"

	"github.com/solverfarm/solverfarm/analysis/selector"
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/plugins"
	"github.com/solverfarm/solverfarm/plugins/builtin"
	"github.com/solverfarm/solverfarm/results/table"
)

// A boundModel is a model joined to a built-in problem's features and solvers. It serves one goroutine.
type boundModel struct {
	features plugins.FeatureSet
	picker   *selector.Picker
	solvers  []plugins.Solver // in the model's order
}

// pick computes an instance's features and picks its solver. outside names the features that lie outside the training range.
func (s *boundModel) pick(instance plugins.Instance) (solver plugins.Solver, outside []string) {
	values := s.features.Compute(instance)
	return s.solvers[s.picker.Pick(values)], s.picker.Outside(values)
}

func loadSelector(path string, problem plugins.Problem, set string) (*boundModel, error) {
	model, err := selector.Load(path)
	if err != nil {
		return nil, err
	}
	s, err := newSelector(model, problem, set)
	if err != nil {
		return nil, usage.Errorf("%s: %w", path, err)
	}
	if model.FeatureVersion != "" && model.FeatureVersion != s.features.Version() {
		return nil, usage.Errorf("%s: the feature set %q has changed since the model was made: run its sweep and train again", path, s.features.Name)
	}
	return s, nil
}

// newSelector refuses a model that does not fit the problem. set may name the feature set of a model that records none.
func newSelector(model *selector.Model, problem plugins.Problem, set string) (s *boundModel, err error) {
	if model.Problem != "" && model.Problem != problem.Name {
		return nil, fmt.Errorf("the model was made for %s, but the instance is of %s", model.Problem, problem.Name)
	}
	s = new(boundModel)
	s.features, err = featureSetOf(model, problem, set)
	if err != nil {
		return nil, err
	}
	s.picker, err = model.Picker(s.features.Features)
	if err != nil {
		return nil, fmt.Errorf("the feature set %q of %s: %w", s.features.Name, problem.Name, err)
	}
	s.solvers, err = solversOf(model, problem)
	return s, err
}

func featureSetOf(model *selector.Model, problem plugins.Problem, set string) (plugins.FeatureSet, error) {
	switch {
	case model.FeatureSet != "" && set != "" && set != model.FeatureSet:
		return plugins.FeatureSet{}, fmt.Errorf("the model was made from the feature set %q, not %q", model.FeatureSet, set)
	case model.FeatureSet != "":
		features, err := problem.FeatureSet(model.FeatureSet)
		if err != nil {
			err = fmt.Errorf("the model was made from the feature set %q, which is not built in: use predict", model.FeatureSet)
		}
		return features, err
	case set != "":
		return problem.FeatureSet(set)
	}
	return featureSetByNames(model, problem)
}

// featureSetByNames finds the one set that has all of the model's features. Two sets may give one name different values,
// so it does not guess between them. A set that only adds features to an earlier one is no rival to it.
func featureSetByNames(model *selector.Model, problem plugins.Problem) (plugins.FeatureSet, error) {
	var fitting, leastAbsent []string
	var nearest string
	var base []string // the features of the last set that fits
	for _, set := range problem.FeatureSets {
		var absent []string
		for _, feature := range model.Features {
			if table.IndexOf(set.Features, feature.Name) < 0 {
				absent = append(absent, feature.Name)
			}
		}
		switch extends := base != nil && len(set.Features) > len(base) && slices.Equal(set.Features[:len(base)], base); {
		case extends:
		case absent == nil:
			fitting, base = append(fitting, set.Name), set.Features
		case nearest == "" || len(absent) < len(leastAbsent):
			nearest, leastAbsent = set.Name, absent
		}
	}
	switch len(fitting) {
	case 0:
		return plugins.FeatureSet{}, fmt.Errorf("no feature set of %s has all of the model's features: %q lacks %s",
			problem.Name, nearest, strings.Join(leastAbsent, ", "))
	case 1:
		return problem.FeatureSet(fitting[0])
	}
	return plugins.FeatureSet{}, fmt.Errorf("the model's features are in the sets %s, whose values differ: name its set with --set",
		strings.Join(fitting, " and "))
}

func solversOf(model *selector.Model, problem plugins.Problem) ([]plugins.Solver, error) {
	known, names := solversFor(problem)
	var solvers []plugins.Solver
	var foreign []string
	for _, name := range model.Solvers {
		if i := table.IndexOf(names, name); i >= 0 {
			solvers = append(solvers, known[i])
		} else {
			foreign = append(foreign, name)
		}
	}
	if foreign != nil {
		return nil, fmt.Errorf("the model picks solvers that are not built in: %s (%s has %s)",
			strings.Join(foreign, ", "), problem.Name, strings.Join(names, ", "))
	}
	return solvers, nil
}

func solversFor(problem plugins.Problem) (solvers []plugins.Solver, names []string) {
	solvers = slices.DeleteFunc(builtin.Plugin().Solvers, func(s plugins.Solver) bool { return s.Problem != problem.Name })
	for _, solver := range solvers {
		names = append(names, solver.Name)
	}
	return solvers, names
}
