package runs

import (
	"math"

	"github.com/solverfarm/solverfarm/results/table"
)

// OfTable takes each cell of a table for one run. An empty cell is unsolved: leaving its instance out would reward a
// solver for failing on hard ones.
func OfTable(t *table.Table) *Set {
	statuses := [...]Status{
		table.Measured: OK, table.Missing: Unsolved, table.Timeout: Timeout, table.Cutoff: Cutoff, table.Memout: Memout, table.Failed: Crash,
	}
	set := &Set{Name: t.Name, Measure: t.Measure, Maximize: t.Maximize, Limit: t.TimeLimit, Notes: t.Notes}
	for i, name := range t.Instances {
		instance := Instance{Name: name}
		if t.Sources != nil {
			instance.Family = t.Sources[i]
		}
		if t.ParameterSets != nil {
			instance.ParameterSet = t.ParameterSets[i]
		}
		set.Instances = append(set.Instances, instance)
	}
	for s, solver := range t.Solvers {
		set.Solvers = append(set.Solvers, Solver{Name: solver.Name, Unchecked: solver.Unchecked})
		for i, value := range solver.Values {
			run := NewRun(i, s, statuses[solver.Statuses[i]], value)
			if run.Status == Cutoff {
				run.Seconds = solver.Bounds[i]
			}
			if t.Measure == table.Objective {
				run.Seconds, run.Objective = math.NaN(), value
			}
			set.Runs = append(set.Runs, run)
		}
	}
	return set
}
