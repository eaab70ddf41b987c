package judge

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/solverfarm/solverfarm/analysis/learn"
	"github.com/solverfarm/solverfarm/results/table"
)

// A Judge prices choices of solvers on one table.
type Judge struct {
	Table   *table.Table
	Labels  *Labels
	Charges [][]float64 // see table.Charges
	Groups  []int       // see table.Groups
	// Random returns the same stream on every call, so that an interval does not depend on those before it.
	Random func() *rand.Rand
}

// New returns the judge of a table with its labels.
func New(t *table.Table, labels *Labels, random func() *rand.Rand) *Judge {
	return &Judge{t, labels, t.Charges(), t.Groups(), random}
}

// A Choice names a solver for each row, or None to skip the row.
type Choice func(row int) int

// Always chooses one solver.
func Always(solver int) Choice { return func(int) int { return solver } }

// Picks chooses the listed solvers.
func Picks(solvers []int) Choice { return func(row int) int { return solvers[row] } }

// An Average is a mean of charges. It is all zero if there are no instances.
type Average struct {
	Instances int     `json:"instances"`
	Mean      float64 `json:"mean"`
	Deviation float64 `json:"deviation"`
	// Stopped is the share of the cells that hold no measured value, and StoppedWeight their share of the mean.
	Stopped       float64 `json:"stopped"`
	StoppedWeight float64 `json:"stopped_weight"`
}

// Average returns the mean charge of a choice.
func (j *Judge) Average(choose Choice) Average {
	var values []float64
	var stopped, stoppedSize, size float64
	for i := range j.Table.Len() {
		if s := choose(i); s != None {
			y := j.Charges[s][i]
			values, size = append(values, y), size+math.Abs(y)
			if j.Table.Solvers[s].Outcomes[i] != table.Measured {
				stopped, stoppedSize = stopped+1, stoppedSize+math.Abs(y)
			}
		}
	}
	a := Average{Instances: len(values)}
	if len(values) > 1 {
		a.Mean, a.Deviation = stat.MeanStdDev(values, nil)
	} else if len(values) == 1 {
		a.Mean = values[0]
	}
	if stopped > 0 {
		a.Stopped = stopped / float64(len(values))
	}
	if stoppedSize > 0 {
		a.StoppedWeight = stoppedSize / size
	}
	return a
}

// Share estimates the share of the rows that are flagged. Where all or none are, a bootstrap would feign certainty, and
// the interval is that of Clopper and Pearson (1934) for as many trials as there are groups.
func (j *Judge) Share(flags []bool) learn.Estimate {
	share := learn.Mean(Indicator(flags), j.Groups, j.Random())
	switch bound := math.Pow(0.025, 1/float64(j.GroupCount())); share.Value {
	case 0:
		share.High = 1 - bound
	case 1:
		share.Low = bound
	}
	return share
}

// GroupCount returns the number of groups, which is how much evidence an interval rests on.
func (j *Judge) GroupCount() int { return len(slices.Compact(slices.Sorted(slices.Values(j.Groups)))) }

// Advantage estimates the share of rows where a holds minus the share where b does.
func (j *Judge) Advantage(a, b []bool) learn.Estimate {
	differences := Indicator(a)
	for i, value := range Indicator(b) {
		differences[i] -= value
	}
	return learn.Mean(differences, j.Groups, j.Random())
}

// Oracle chooses a row's best solver or, where none finished, the one charged least.
func (j *Judge) Oracle(row int) int {
	if best := j.Labels.Best[row]; best != None {
		return best
	}
	s, _ := Lowest(len(j.Charges), func(s int) float64 { return j.Loss(j.Charges[s][row]) })
	return s
}

// Loss orients a value so that less is better.
func (j *Judge) Loss(value float64) float64 {
	if j.Table.Maximize {
		return -value
	}
	return value
}

// SingleBest returns the solver with the best mean charge.
func (j *Judge) SingleBest() int {
	s, _ := Lowest(len(j.Charges), func(s int) float64 { return j.Loss(stat.Mean(j.Charges[s], nil)) })
	return s
}

// ProvenBest reports whether the solver has no stopped run, and beats each other solver even if that one's stopped runs
// had ended the moment they were stopped. Of a failed or empty cell nothing is known, so it is taken to tie.
func (j *Judge) ProvenBest(best int) bool {
	own := j.Table.Solvers[best].Values
	for s, solver := range j.Table.Solvers {
		margin := 0.0
		for i, outcome := range solver.Outcomes {
			switch {
			case outcome == table.Measured || outcome == table.Cutoff:
				margin += j.Loss(j.Charges[s][i] - own[i])
			case outcome == table.Timeout && j.Table.Measure == table.Time:
				margin += j.Table.TimeLimit - own[i]
			}
		}
		if s != best && !(margin > 0) {
			return false
		}
	}
	return !slices.ContainsFunc(own, math.IsNaN)
}

// Raced reports whether racing stopped the chosen solver on a row, so that its cost there is unknown.
func (j *Judge) Raced(choose Choice, row int) bool {
	return j.Table.Solvers[choose(row)].Outcomes[row] == table.Cutoff
}

// GapClosed estimates a choice's share of the way from the baseline's mean charge to the oracle's. extra is added to the
// choice's charges by row, and may be nil. ok is false if there is no gap.
func (j *Judge) GapClosed(choose, baseline Choice, extra []float64) (closed learn.Estimate, ok bool) {
	saved, gap := make([]float64, j.Table.Len()), make([]float64, j.Table.Len())
	for i := range saved {
		base := j.Charges[baseline(i)][i]
		saved[i], gap[i] = base-j.Charges[choose(i)][i], base-j.Charges[j.Oracle(i)][i]
		if extra != nil {
			saved[i] -= extra[i]
		}
	}
	return learn.Ratio(saved, gap, j.Groups, j.Random())
}

// IsBest reports whether a solver has a row's best value, alone or not.
func (j *Judge) IsBest(solver, row int) bool {
	return j.Table.Solvers[solver].Values[row] == j.Labels.BestValue[row]
}

// Rows returns the judge of some rows, which are charged and labelled as in the whole table.
func (j *Judge) Rows(rows []int) *Judge {
	l := j.Labels
	labels := &Labels{
		Good: pickEach(l.Good, rows), BestValue: table.Pick(l.BestValue, rows), Best: table.Pick(l.Best, rows),
		Tied: table.Pick(l.Tied, rows), GoodCount: table.Pick(l.GoodCount, rows), Easy: table.Pick(l.Easy, rows), Wins: l.Wins,
	}
	return &Judge{j.Table.Rows(rows), labels, pickEach(j.Charges, rows), table.Pick(j.Groups, rows), j.Random}
}

func pickEach[T any](columns [][]T, rows []int) [][]T {
	picked := make([][]T, len(columns))
	for c, column := range columns {
		picked[c] = table.Pick(column, rows)
	}
	return picked
}
