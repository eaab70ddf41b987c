package table

import "slices"

// A Step computes some of a scenario's features. A selector pays only for the steps that it uses.
type Step struct {
	Name     string
	Features []string
	Requires []string // steps that must run before it
	Default  bool     // the scenario suggests it

	Costs     []float64 // seconds; nil if unknown
	Presolved []bool    // the step itself solved the instance; nil if it never did
}

// WithRequired returns the indices of the given steps and of all that they require, in rising order.
func (t *Table) WithRequired(steps []int) []int {
	needed := make([]bool, len(t.Steps))
	var need func(step int)
	need = func(step int) {
		if step < 0 || needed[step] {
			return
		}
		needed[step] = true
		for _, name := range t.Steps[step].Requires {
			need(t.StepIndex(name))
		}
	}
	for _, step := range steps {
		need(step)
	}
	return Where(len(needed), func(step int) bool { return needed[step] })
}

// StepIndex returns the index of the step with a name, or -1.
func (t *Table) StepIndex(name string) int {
	return slices.IndexFunc(t.Steps, func(step Step) bool { return step.Name == name })
}

func pickStepRows(steps []Step, rows []int) []Step {
	steps = slices.Clone(steps)
	for i := range steps {
		steps[i].Costs = Pick(steps[i].Costs, rows)
		steps[i].Presolved = Pick(steps[i].Presolved, rows)
	}
	return steps
}
