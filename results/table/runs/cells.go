package runs

import (
	"math"
	"slices"

	"github.com/solverfarm/solverfarm/results/table"
)

// A Cell sums up one solver's runs on one instance.
type Cell struct {
	// Status is the gravest of the runs', so a cell is solved only if all of its runs are.
	Status Status
	// Value is the mean of the runs' seconds or objectives. It is a result only under OK. Under Cutoff and Timeout it is
	// a lower bound on the seconds, in which a time-out counts as the limit. Otherwise it is NaN.
	Value float64
}

// Cells returns the cells by solver and instance.
func (s *Set) Cells() [][]Cell {
	cells := make([][]Cell, len(s.Solvers))
	counts := make([][]int32, len(s.Solvers))
	for solver := range cells {
		cells[solver] = make([]Cell, len(s.Instances))
		counts[solver] = make([]int32, len(s.Instances))
	}
	for _, run := range s.Runs {
		cell := &cells[run.Solver][run.Instance]
		cell.Status = max(cell.Status, run.Status)
		counts[run.Solver][run.Instance]++
		// A running mean of equal values is exact, so two cells of time-outs tie however many runs each has.
		cell.Value += (s.value(run) - cell.Value) / float64(counts[run.Solver][run.Instance])
	}
	return cells
}

func (s *Set) value(run Run) float64 {
	switch {
	case s.Measure == table.Objective && run.Status == OK:
		return run.Objective
	case s.Measure == table.Objective || run.Status > Timeout:
		return math.NaN()
	case run.Status == Timeout:
		return s.Limit
	}
	return run.Seconds
}

// HoldTo sets the time limit, and makes a time-out of every run that is known to reach it. It returns their number.
func (s *Set) HoldTo(limit float64) (stopped int) {
	s.Limit = limit
	for i, run := range s.Runs {
		if run.Status <= Cutoff && run.Seconds >= limit {
			s.Runs[i].Status = Timeout
			stopped++
		}
	}
	return stopped
}

// Has reports whether any run has the status.
func (s *Set) Has(status Status) bool {
	return slices.ContainsFunc(s.Runs, func(run Run) bool { return run.Status == status })
}

// AllSolved reports whether every run is OK.
func (s *Set) AllSolved() bool {
	return !slices.ContainsFunc(s.Runs, func(run Run) bool { return run.Status != OK })
}
