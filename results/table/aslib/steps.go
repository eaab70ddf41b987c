package aslib

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/results/table"
	"github.com/solverfarm/solverfarm/results/userfile"
)

// readSteps sets the table's steps, and its features' cost, which is that of all steps.
// columns names the table's columns for each of the scenario's features.
func readSteps(f *userfile.Folder, t *table.Table, d description, columns map[string][]string, rows map[string]int) error {
	if len(d.Steps) > table.MaxFeatures {
		return usage.Errorf("%s has over %d feature steps", f.Path(descriptionFile), table.MaxFeatures)
	}
	hasDefaults := slices.ContainsFunc(d.DefaultSteps, func(name string) bool {
		_, described := d.Steps[name]
		return described
	})
	for _, name := range slices.Sorted(maps.Keys(d.Steps)) {
		keys := d.Steps[name]
		step := table.Step{Name: name, Requires: keys.Requires, Default: !hasDefaults || slices.Contains(d.DefaultSteps, name)}
		for _, feature := range keys.Provides {
			step.Features = append(step.Features, columns[feature]...)
		}
		t.Steps = append(t.Steps, step)
	}
	if err := errors.Join(readCosts(f, t, rows), readPresolved(f, t, rows)); err != nil {
		return err
	}
	for _, step := range t.Steps {
		if i := slices.IndexFunc(step.Requires, func(name string) bool { return t.StepIndex(name) < 0 }); i >= 0 {
			t.Notef("The feature step %s requires %s, which the scenario does not describe, so that is not charged.", step.Name, step.Requires[i])
		}
	}
	addStepForTheRest(t)
	return nil
}

// addStepForTheRest lets the features that no step provides come from one that requires all default steps, so that they
// are never had for nothing.
func addStepForTheRest(t *table.Table) {
	rest, provided := table.Step{Name: "undeclared", Default: true}, map[string]bool{}
	for _, step := range t.Steps {
		for _, name := range step.Features {
			provided[name] = true
		}
		if step.Default {
			rest.Requires = append(rest.Requires, step.Name)
		}
	}
	rest.Features = slices.DeleteFunc(t.FeatureNames(), func(name string) bool { return provided[name] })
	for t.StepIndex(rest.Name) >= 0 {
		rest.Name += "_"
	}
	if len(rest.Features) > 0 && t.Steps != nil {
		t.Steps = append(t.Steps, rest)
	}
}

// eachStepCell calls visit for every cell of a file that has a column for each step. A step that the description lacks
// is added. It counts as a default one, since any feature may come from it.
func eachStepCell(f *userfile.Folder, name string, t *table.Table, rows map[string]int, visit func(step, row int, cell string) error) error {
	if !f.Has(name) {
		return nil
	}
	var steps []int // by attribute, after the key
	return eachInstanceRow(f, name, rows, func(row int, attributes []declaration, cells []string) error {
		for _, a := range attributes[keyCount+len(steps):] {
			step := slices.IndexFunc(t.Steps, func(step table.Step) bool { return strings.EqualFold(step.Name, a.name) })
			if exact := t.StepIndex(a.name); exact >= 0 {
				step = exact
			}
			if step < 0 {
				step = len(t.Steps)
				t.Steps = append(t.Steps, table.Step{Name: a.name, Default: true})
			}
			steps = append(steps, step)
			if len(t.Steps) > table.MaxFeatures {
				return fmt.Errorf("there are over %d feature steps", table.MaxFeatures)
			}
		}
		for i, step := range steps {
			if err := visit(step, row, cells[keyCount+i]); err != nil {
				return err
			}
		}
		return nil
	})
}

// readCosts takes a missing cost for zero, since scenarios leave out the cost of a step that never ran.
func readCosts(f *userfile.Folder, t *table.Table, rows map[string]int) error {
	sums := map[int][]table.Mean{} // by step and row
	err := eachStepCell(f, costsFile, t, rows, func(step, row int, cell string) error {
		if sums[step] == nil {
			sums[step] = make([]table.Mean, t.Len())
		}
		return addCell(&sums[step][row], cell)
	})
	if len(sums) > 0 {
		t.FeatureCosts = make([]float64, t.Len())
	}
	for _, step := range slices.Sorted(maps.Keys(sums)) {
		costs := table.Means(sums[step])
		for row, cost := range costs {
			if !(cost > 0) {
				costs[row] = 0
			}
		}
		t.Steps[step].Costs = costs
		floats.Add(t.FeatureCosts, costs)
	}
	return err
}

// readPresolved is all that is read of the steps' statuses: where a step failed, the values that it left are missing.
// Of several repetitions, all must have solved the instance.
func readPresolved(f *userfile.Folder, t *table.Table, rows map[string]int) error {
	shares := map[int][]table.Mean{} // by step and row
	err := eachStepCell(f, statusFile, t, rows, func(step, row int, cell string) error {
		if shares[step] == nil {
			shares[step] = make([]table.Mean, t.Len())
		}
		if strings.EqualFold(cell, presolved) {
			shares[step][row].Add(1)
		} else {
			shares[step][row].Add(0)
		}
		return nil
	})
	for step, means := range shares {
		for row, share := range table.Means(means) {
			if share != 1 {
				continue
			}
			if t.Steps[step].Presolved == nil {
				t.Steps[step].Presolved = make([]bool, t.Len())
			}
			t.Steps[step].Presolved[row] = true
		}
	}
	return err
}

const presolved = "presolved"

// stepsToWrite returns the table's steps, or one for all features. A step that is not ok voids all of its features, so
// those that are missing where others of their step are not get further steps, which cost nothing.
func stepsToWrite(t *table.Table) []table.Step {
	given := t.Steps
	if len(given) == 0 {
		given = []table.Step{{Name: "all", Features: t.FeatureNames(), Default: true, Costs: t.FeatureCosts}}
	}
	taken := map[string]bool{}
	for _, step := range given {
		taken[step.Name] = true
	}
	var steps []table.Step
	for _, step := range given {
		steps = append(steps, splitByGaps(t, step, taken)...)
	}
	return steps
}

// splitByGaps returns the step with those of its features that are there whenever any is, and a further step for each
// other pattern of missing values. It adds the new steps' names to those that are taken.
func splitByGaps(t *table.Table, step table.Step, taken map[string]bool) []table.Step {
	features, columns := step.Features, columnsOf(t, step)
	step.Features = nil
	parts, places := []table.Step{step}, map[string]int{gapsOf(t, columns): 0}
	for f, feature := range features {
		gaps := gapsOf(t, columns[f:f+1])
		place, ok := places[gaps]
		if !ok {
			place = len(parts)
			places[gaps] = place
			name := fmt.Sprintf("%s_%d", step.Name, place+1)
			for taken[name] {
				name += "_"
			}
			taken[name] = true
			parts = append(parts, table.Step{Name: name, Requires: []string{step.Name}, Default: step.Default})
		}
		parts[place].Features = append(parts[place].Features, feature)
	}
	return parts
}

func columnsOf(t *table.Table, step table.Step) []table.Column {
	places := table.IndexByName(t.FeatureNames())
	columns := make([]table.Column, len(step.Features))
	for f, name := range step.Features {
		columns[f] = t.Features[places[name]]
	}
	return columns
}

// gapsOf returns a byte for each row, which is 1 where none of the columns has a value.
func gapsOf(t *table.Table, columns []table.Column) string {
	gaps := make([]byte, t.Len())
	for row := range gaps {
		if !slices.ContainsFunc(columns, func(c table.Column) bool { return !math.IsNaN(c.Values[row]) }) {
			gaps[row] = 1
		}
	}
	return string(gaps)
}

// stepAttributes returns the columns of feature_runstatus.arff and feature_costs.arff.
func stepAttributes(t *table.Table, steps []table.Step) (statuses, costs []attribute) {
	for _, step := range steps {
		gaps := gapsOf(t, columnsOf(t, step))
		statuses = append(statuses, attribute{step.Name, "{ok, timeout, memout, presolved, crash, unknown, other}", func(row int) string {
			switch {
			case step.Presolved != nil && step.Presolved[row]:
				return presolved
			case len(step.Features) > 0 && gaps[row] == 1:
				return "other"
			}
			return "ok"
		}})
		seconds := step.Costs
		if seconds == nil {
			seconds = make([]float64, t.Len())
		}
		costs = append(costs, numericAttribute(table.Column{Name: step.Name, Values: seconds}))
	}
	return statuses, costs
}
