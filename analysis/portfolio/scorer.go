package portfolio

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/solverfarm/solverfarm/analysis/learn"
	"github.com/solverfarm/solverfarm/results/table"
)

// A Scorer prices choices of solvers on one table.
type Scorer struct {
	Table   *table.Table
	Labels  *Labels
	Charges [][]float64 // see table.Charges
	Groups  []int       // see table.Groups
	// Random returns the same stream on every call, so that an interval does not depend on those before it.
	Random func() *rand.Rand
}

// NewScorer returns the scorer of a table with its labels.
func NewScorer(t *table.Table, labels *Labels, random func() *rand.Rand) *Scorer {
	return &Scorer{t, labels, t.Charges(), t.Groups(), random}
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
func (sc *Scorer) Average(choose Choice) Average {
	var charges []float64
	var stopped []bool
	for i := range sc.Table.Len() {
		if s := choose(i); s != None {
			charges = append(charges, sc.Charges[s][i])
			stopped = append(stopped, sc.Table.Solvers[s].Statuses[i] != table.Measured)
		}
	}
	return AverageOf(charges, stopped)
}

// AverageOf returns the mean of charges, of which those that are flagged stand for no measured value.
func AverageOf(charges []float64, stopped []bool) Average {
	a := Average{Instances: len(charges)}
	if len(charges) > 1 {
		a.Mean, a.Deviation = stat.MeanStdDev(charges, nil)
	} else if len(charges) == 1 {
		a.Mean = charges[0]
	}
	var size, stoppedSize float64
	for i, charge := range charges {
		size += math.Abs(charge)
		if stopped[i] {
			stoppedSize += math.Abs(charge)
		}
	}
	if count := Count(stopped); count > 0 {
		a.Stopped = float64(count) / float64(len(charges))
	}
	if stoppedSize > 0 {
		a.StoppedWeight = stoppedSize / size
	}
	return a
}

// Share estimates the share of the rows that are flagged. Where all or none are, a bootstrap would feign certainty, and
// the interval is that of Clopper and Pearson (1934) for as many trials as there are groups.
func (sc *Scorer) Share(flags []bool) learn.Estimate {
	share := learn.Mean(Indicator(flags), sc.Groups, sc.Random())
	bound := math.Pow(0.025, 1/float64(sc.GroupCount()))
	switch share.Value {
	case 0:
		share.High = 1 - bound
	case 1:
		share.Low = bound
	}
	return share
}

// GroupCount returns the number of groups, which is how much evidence an interval rests on.
func (sc *Scorer) GroupCount() int {
	return len(slices.Compact(slices.Sorted(slices.Values(sc.Groups))))
}

// Advantage estimates the share of rows where a holds minus the share where b does.
func (sc *Scorer) Advantage(a, b []bool) learn.Estimate {
	differences := Indicator(a)
	for i, value := range Indicator(b) {
		differences[i] -= value
	}
	return learn.Mean(differences, sc.Groups, sc.Random())
}

// Oracle chooses a row's best solver or, where none finished, the one charged least.
func (sc *Scorer) Oracle(row int) int {
	if best := sc.Labels.Best[row]; best != None {
		return best
	}
	s, _ := Lowest(len(sc.Charges), func(s int) float64 { return sc.Loss(sc.Charges[s][row]) })
	return s
}

// Loss orients a value so that less is better.
func (sc *Scorer) Loss(value float64) float64 {
	if sc.Table.Maximize {
		return -value
	}
	return value
}

// SingleBest returns the solver with the best mean charge.
func (sc *Scorer) SingleBest() int {
	s, _ := Lowest(len(sc.Charges), func(s int) float64 { return sc.Loss(stat.Mean(sc.Charges[s], nil)) })
	return s
}

// ProvenBest reports whether the solver has no stopped run, and beats each other solver even if that one's stopped runs
// had ended the moment they were stopped. Of a failed or empty cell nothing is known, so it is taken to tie.
func (sc *Scorer) ProvenBest(best int) bool {
	own := sc.Table.Solvers[best].Values
	for s, solver := range sc.Table.Solvers {
		margin := 0.0
		for i, status := range solver.Statuses {
			switch {
			case status == table.Measured || status == table.Cutoff:
				margin += sc.Loss(sc.Charges[s][i] - own[i])
			case status == table.Timeout && sc.Table.Measure == table.Time:
				margin += sc.Table.TimeLimit - own[i]
			}
		}
		if s != best && !(margin > 0) {
			return false
		}
	}
	return !slices.ContainsFunc(own, math.IsNaN)
}

// Raced reports whether racing stopped the chosen solver on a row, so that its cost there is unknown.
func (sc *Scorer) Raced(choose Choice, row int) bool {
	return sc.Table.Solvers[choose(row)].Statuses[row] == table.Cutoff
}

// ChargesOf returns by row the charge of a choice that skips no row.
func (sc *Scorer) ChargesOf(choose Choice) []float64 {
	charges := make([]float64, sc.Table.Len())
	for i := range charges {
		charges[i] = sc.Charges[choose(i)][i]
	}
	return charges
}

// GapClosed estimates how far the mean of some charges lies on the way from the baseline's to the oracle's.
// ok is false if there is no gap.
func (sc *Scorer) GapClosed(charges []float64, baseline Choice) (closed learn.Estimate, ok bool) {
	saved, gap := sc.ChargesOf(baseline), sc.ChargesOf(baseline)
	floats.Sub(saved, charges)
	floats.Sub(gap, sc.ChargesOf(sc.Oracle))
	return learn.Ratio(saved, gap, sc.Groups, sc.Random())
}

// IsBest reports whether a solver has a row's best value, alone or not.
func (sc *Scorer) IsBest(solver, row int) bool {
	return sc.Table.Solvers[solver].Values[row] == sc.Labels.BestValue[row]
}

// Rows returns the scorer of some rows, which are charged and labelled as in the whole table.
func (sc *Scorer) Rows(rows []int) *Scorer {
	l := sc.Labels
	labels := &Labels{
		Good: pickEach(l.Good, rows), BestValue: table.Pick(l.BestValue, rows), Best: table.Pick(l.Best, rows),
		Tied: table.Pick(l.Tied, rows), GoodCount: table.Pick(l.GoodCount, rows), Easy: table.Pick(l.Easy, rows), Wins: l.Wins,
	}
	return &Scorer{sc.Table.Rows(rows), labels, pickEach(sc.Charges, rows), table.Pick(sc.Groups, rows), sc.Random}
}

func pickEach[T any](columns [][]T, rows []int) [][]T {
	picked := make([][]T, len(columns))
	for c, column := range columns {
		picked[c] = table.Pick(column, rows)
	}
	return picked
}
