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
	sums := CellSums{Measure: s.Measure, Limit: s.Limit}
	sums.makeRoom(len(s.Solvers), len(s.Instances))
	for _, run := range s.Runs {
		sums.Add(run)
	}
	return sums.cells
}

// CellSums makes cells of runs that come one at a time.
type CellSums struct {
	Measure table.Measure
	Limit   float64

	cells  [][]Cell  // by solver and instance
	counts [][]int32 // of each cell's runs
}

// Add counts a run into its cell.
func (c *CellSums) Add(run Run) {
	if int(run.Solver) >= len(c.cells) || int(run.Instance) >= len(c.cells[run.Solver]) {
		c.makeRoom(int(run.Solver)+1, int(run.Instance)+1)
	}
	cell, count := &c.cells[run.Solver][run.Instance], &c.counts[run.Solver][run.Instance]
	cell.Status = max(cell.Status, run.Status)
	*count++
	// A running mean of equal values is exact, so two cells of time-outs tie however many runs each has.
	cell.Value += (c.value(run) - cell.Value) / float64(*count)
}

// Cells returns the cells of so many solvers and instances. Those that have no run are NotRun.
func (c *CellSums) Cells(solvers, instances int) [][]Cell {
	c.makeRoom(solvers, instances)
	return c.cells
}

func (c *CellSums) makeRoom(solvers, instances int) {
	c.cells, c.counts = extended(c.cells, solvers), extended(c.counts, solvers)
	for solver := range c.cells {
		c.cells[solver] = extended(c.cells[solver], instances)
		c.counts[solver] = extended(c.counts[solver], instances)
	}
}

// extended appends zero values until there are at least so many items.
func extended[T any](items []T, length int) []T {
	return append(items, make([]T, max(0, length-len(items)))...)
}

func (c *CellSums) value(run Run) float64 {
	switch {
	case c.Measure == table.Objective && run.Status == OK:
		return run.Objective
	case c.Measure == table.Objective || run.Status > Timeout:
		return math.NaN()
	case run.Status == Timeout:
		return c.Limit
	}
	return run.Seconds
}

// RunByAll returns those of so many instances on which every solver was run.
func RunByAll(cells [][]Cell, instances int) []int {
	return table.Where(instances, func(i int) bool {
		return !slices.ContainsFunc(cells, func(column []Cell) bool { return column[i].Status == NotRun })
	})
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
