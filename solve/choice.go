package solve

import (
	"cmp"
	"runtime"
	"slices"

	"github.com/solverfarm/solverfarm/internal/proc"
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/plugins"
)

// A Selection says how a model picked the solver.
type Selection struct {
	// Model is a path, or Auto.
	Model      string `json:"model"`
	FeatureSet string `json:"feature_set"`
	// Seconds is the CPU time of the features and the pick, and part of the report's.
	Seconds float64 `json:"cpu_seconds"`
	// LoadSeconds is the CPU time of reading the model. Like reading the instance, it is no part of the report's.
	LoadSeconds float64 `json:"load_seconds"`
	// Outside names the features that lie outside the training range.
	Outside []string `json:"outside,omitempty"`
}

func (o Options) check() error {
	switch {
	case o.Model != "" && o.Solver != "":
		return usage.Errorf("a model picks the solver: give --model or --solver, not both")
	case o.Model == "" && o.FeatureSet != "":
		return usage.Errorf("--set names the feature set of a model: give --model too")
	}
	return nil
}

// A choice is a solver, or a selector that will pick one.
type choice struct {
	solver    plugins.Solver // for a selector, any that it may pick
	selector  *Selector
	selection Selection
}

func (o Options) choice(problem plugins.Problem) (c choice, err error) {
	name, started := cmp.Or(o.Solver, problem.Reference), proc.CPUTime()
	switch {
	case o.Model != "":
		c.selector, err = loadSelector(o.Model, problem, o.FeatureSet)
	case name == Auto:
		c.selector, err = AutoSelector(problem)
	default:
		solvers, names := solversFor(problem)
		if i := slices.Index(names, name); i >= 0 {
			return choice{solver: solvers[i]}, nil
		}
		err = usage.Unknown("solver", name, append(names, Auto))
	}
	if err != nil {
		return choice{}, err
	}
	c.solver = c.selector.solvers[0]
	c.selection = Selection{Model: cmp.Or(o.Model, Auto), FeatureSet: c.selector.features.Name, LoadSeconds: (proc.CPUTime() - started).Seconds()}
	return c, nil
}

// pick returns no Selection for a solver that was named.
func (c choice) pick(instance plugins.Instance) (plugins.Solver, *Selection) {
	if c.selector == nil {
		return c.solver, nil
	}
	runtime.GC() // A collection that reading began would be charged to the features.
	started := proc.CPUTime()
	c.solver, c.selection.Outside = c.selector.Pick(instance)
	c.selection.Seconds = (proc.CPUTime() - started).Seconds()
	return c.solver, &c.selection
}
