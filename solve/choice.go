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
	// Model is its path.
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
	selector  *boundModel
	selection Selection
}

func (o Options) choice(problem plugins.Problem) (choice, error) {
	if o.Model == "" {
		solvers, names := solversFor(problem)
		name := cmp.Or(o.Solver, problem.Reference)
		if i := slices.Index(names, name); i >= 0 {
			return choice{solver: solvers[i]}, nil
		}
		return choice{}, usage.Unknown("solver", name, names)
	}
	started := proc.CPUTime()
	loaded, err := loadSelector(o.Model, problem, o.FeatureSet)
	if err != nil {
		return choice{}, err
	}
	selection := Selection{Model: o.Model, FeatureSet: loaded.features.Name, LoadSeconds: (proc.CPUTime() - started).Seconds()}
	return choice{solver: loaded.solvers[0], selector: loaded, selection: selection}, nil
}

// pick returns no Selection for a solver that was named.
func (c choice) pick(instance plugins.Instance) (plugins.Solver, *Selection) {
	if c.selector == nil {
		return c.solver, nil
	}
	runtime.GC() // A collection that reading began would be charged to the features.
	started := proc.CPUTime()
	c.solver, c.selection.Outside = c.selector.pick(instance)
	c.selection.Seconds = (proc.CPUTime() - started).Seconds()
	return c.solver, &c.selection
}
