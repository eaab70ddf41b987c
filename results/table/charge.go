package table

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/solverfarm/solverfarm/internal/usage"
)

// Better reports whether a is a strictly better result than b.
func (t *Table) Better(a, b float64) bool {
	if t.Maximize {
		return a > b
	}
	return a < b
}

// Worst returns the worst measured value of any solver, or NaN if there is none.
func (t *Table) Worst() float64 {
	worst := math.NaN()
	for _, solver := range t.Solvers {
		for _, value := range solver.Values {
			if math.IsNaN(worst) || t.Better(worst, value) {
				worst = value
			}
		}
	}
	return worst
}

// Penalised reports whether a run without a result is charged a multiple of the time limit.
func (t *Table) Penalised() bool { return t.Measure == Time && t.TimeLimit > 0 }

// Charges returns, by solver and row, what enters a mean. A measured cell is charged its value and a cell stopped by
// racing the time it had used. Any other is charged Penalty times the time limit or, with no limit, the worst value in
// the table: leaving it out would reward a solver for failing on hard instances.
func (t *Table) Charges() [][]float64 {
	penalty := Penalty * t.TimeLimit
	if !t.Penalised() {
		penalty = t.Worst()
	}
	charges := make([][]float64, len(t.Solvers))
	for s, solver := range t.Solvers {
		charges[s] = slices.Clone(solver.Values)
		for i, status := range solver.Statuses {
			switch status {
			case Measured:
			case Cutoff:
				charges[s][i] = solver.Bounds[i]
			default:
				charges[s][i] = penalty
			}
		}
	}
	return charges
}

// ChargeRule states, for reports, the rules of Charges that this table needs.
func (t *Table) ChargeRule() string {
	var raced, penalty bool
	for _, solver := range t.Solvers {
		for _, status := range solver.Statuses {
			raced, penalty = raced || status == Cutoff, penalty || status != Cutoff && status != Measured
		}
	}
	var rules []string
	if penalty && t.Penalised() {
		rules = append(rules, fmt.Sprintf("In a mean, a time-out or failure is charged %d times the limit of %g s (PAR10).", Penalty, t.TimeLimit))
	} else if penalty {
		rules = append(rules, fmt.Sprintf("In a mean, a cell with no result is charged the worst value in the table (%.4g).", t.Worst()))
	}
	if raced {
		rules = append(rules, "A run stopped by racing is charged the time it had used, which is only a lower bound.")
	}
	return strings.Join(rules, " ")
}

// SetMaximize declares whether more is better. It refuses to contradict an input that records its direction.
func (t *Table) SetMaximize(maximize bool) error {
	if t.Measure != "" && t.Maximize != maximize {
		return usage.Errorf("%s records maximize = %t, and the options say the opposite", t.Name, t.Maximize)
	}
	t.Maximize = maximize
	return nil
}

// Direction says in a sentence whether more or less is better.
func (t *Table) Direction() string {
	switch {
	case t.Maximize:
		return "More is better."
	case t.Measure == "":
		return "Less is better (give --maximize if more is)."
	}
	return "Less is better."
}

// SetTimeLimit declares that a plain table holds seconds, and that values of limit or more are time-outs.
func (t *Table) SetTimeLimit(limit float64) error {
	if t.Measure != "" {
		return usage.Errorf("%s records its own measure and time limit", t.Name)
	}
	if !(limit > 0) || math.IsInf(limit, 0) {
		return usage.Errorf("the time limit must be a positive number of seconds, not %g", limit)
	}
	t.Measure, t.TimeLimit = Time, limit
	if err := t.CheckTimes(); err != nil {
		return err
	}
	t.Censor()
	return nil
}

// Censor makes a time-out of every cell that is known to reach the time limit, and counts them.
func (t *Table) Censor() (count int) {
	for _, solver := range t.Solvers {
		for i, value := range solver.Values {
			if value >= t.TimeLimit || solver.Statuses[i] == Cutoff && solver.Bounds[i] >= t.TimeLimit {
				solver.Values[i], solver.Statuses[i] = math.NaN(), Timeout
				count++
			}
		}
	}
	return count
}

// CheckTimes refuses negative seconds. Scripts write -1 for a failure, which would otherwise win its row.
func (t *Table) CheckTimes() error {
	for _, solver := range t.Solvers {
		if i := slices.IndexFunc(solver.Values, func(value float64) bool { return value < 0 }); i >= 0 {
			return usage.Errorf("%s: %s has the negative time %g on %q: if that stands for no result, leave the cell empty", t.Name, solver.Name, solver.Values[i], t.Instances[i])
		}
	}
	return nil
}
