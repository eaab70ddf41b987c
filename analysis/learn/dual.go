package learn

import (
	"math"

	"github.com/solverfarm/solverfarm/analysis/internal/simd"
)

const (
	// tolerance is the largest violation of optimality that is accepted. It is LIBSVM's default.
	tolerance      = 1e-3
	workingSetSize = 64
	// roundsPerRow bounds the work on a badly conditioned problem, which then ends feasible but short of the optimum.
	roundsPerRow = 10
	// A hasty dual that is not solved after patientRounds ends at roughTolerance, once its objective is proven to be
	// within a share roughGap of the optimum. Where noise leaves thousands of rows on the margin, that saves most rounds.
	patientRounds, roughTolerance, roughGap = 256, 0.05, 2e-3
)

// A dual is the soft-margin SVM's dual problem in signed form: minimise ½βᵀKβ − yᵀβ with Σβ = 0 and β between lower
// and upper. It is solved by decomposition (Joachims 1999): each round optimises the most violating rows among
// themselves, and then updates every residual with vector operations.
//
// A row with both bounds at zero takes no part, but its residual is kept, so its prediction needs no further work.
type dual struct {
	cache        *kernelCache
	target       []float64 // y: 1 or −1
	lower, upper []float64
	beta         []float64
	residual     []float64 // y − Kβ
	pending      []float32 // the part of Kβ that the residuals still lack
	rises, falls topRows
	block        block
	hasty        bool
}

func newDual(cache *kernelCache, positive []bool) *dual {
	n := len(positive)
	d := &dual{
		cache: cache, target: make([]float64, n), lower: make([]float64, n), upper: make([]float64, n),
		beta: make([]float64, n), residual: make([]float64, n), pending: make([]float32, cache.points.padded()),
	}
	for i, is := range positive {
		d.target[i] = -1
		if is {
			d.target[i] = 1
		}
	}
	copy(d.residual, d.target)
	return d
}

func (d *dual) move(row int, beta float64) {
	if step := beta - d.beta[row]; step != 0 {
		simd.AddScaled(d.pending, float32(step), d.cache.row(row))
		d.beta[row] = beta
	}
}

// settle moves the pending sums into the residuals. That keeps the single-precision sums short, so that their rounding stays far below the tolerance.
func (d *dual) settle() {
	residual := d.residual
	for i, change := range d.pending[:len(residual)] {
		residual[i] -= float64(change)
	}
	clear(d.pending)
}

// setCosts sets the penalties of the training rows, and starts from the last solution, made feasible again.
func (d *dual) setCosts(costs []float64, train func(row int) bool) {
	start := make([]float64, len(costs))
	excess := 0.0
	for i, cost := range costs {
		if !train(i) {
			cost = 0
		}
		d.lower[i], d.upper[i] = min(0, d.target[i]*cost), max(0, d.target[i]*cost)
		start[i] = min(max(d.beta[i], d.lower[i]), d.upper[i])
		excess += start[i]
	}
	for i := range start {
		if start[i]*excess > 0 {
			cut := math.Copysign(min(math.Abs(start[i]), math.Abs(excess)), excess)
			start[i], excess = start[i]-cut, excess-cut
		}
		d.move(i, start[i])
		if i%(4*workingSetSize) == 0 {
			d.settle()
		}
	}
	d.settle()
}

// solve returns the bias: row i's decision value is target − residual + bias.
func (d *dual) solve() (bias float64) {
	for round := 0; ; round++ {
		highest, lowest := d.rankViolators()
		switch {
		case math.IsInf(highest, 0):
			return lowest // with one class only, it makes every decision that class's
		case math.IsInf(lowest, 0):
			return highest
		case highest-lowest < tolerance || round > roundsPerRow*len(d.beta):
			return (highest + lowest) / 2
		case d.hasty && round >= patientRounds && highest-lowest < roughTolerance && d.gap((highest+lowest)/2) < roughGap:
			return (highest + lowest) / 2
		}
		b := &d.block
		b.load(d)
		b.optimise(max(tolerance/2, (highest-lowest)/10))
		for i, row := range b.rows {
			d.move(row, b.beta[i])
		}
		d.settle()
	}
}

// gap returns how far the primal objective with this bias lies above the dual one, as a share of the latter.
func (d *dual) gap(bias float64) float64 {
	var gap, objective float64
	for i, beta := range d.beta {
		pull := d.residual[i] - bias
		gap += (pull*(d.upper[i]+d.lower[i]-2*beta) + math.Abs(pull)*(d.upper[i]-d.lower[i])) / 2
		objective += beta * (d.target[i] + d.residual[i]) / 2
	}
	return gap / objective
}

// rankViolators finds the highest residuals among rows whose β can rise, and the lowest among those whose β can fall.
func (d *dual) rankViolators() (highest, lowest float64) {
	rises, falls := &d.rises, &d.falls
	rises.reset()
	falls.reset()
	beta, lower, upper := d.beta[:len(d.residual)], d.lower[:len(d.residual)], d.upper[:len(d.residual)]
	for i, residual := range d.residual {
		if residual > rises.floor && beta[i] < upper[i] {
			rises.add(i, residual)
		}
		if -residual > falls.floor && beta[i] > lower[i] {
			falls.add(i, -residual)
		}
	}
	return rises.best(), -falls.best()
}

// topRows keeps the rows with the largest keys, largest first.
type topRows struct {
	rows  [workingSetSize / 4]int
	keys  [workingSetSize / 4]float64
	count int
	floor float64 // a key must exceed it to enter
}

func (t *topRows) reset() { t.count, t.floor = 0, math.Inf(-1) }

func (t *topRows) add(row int, key float64) {
	t.count = min(t.count+1, len(t.rows))
	i := t.count - 1
	for ; i > 0 && t.keys[i-1] < key; i-- {
		t.rows[i], t.keys[i] = t.rows[i-1], t.keys[i-1]
	}
	t.rows[i], t.keys[i] = row, key
	if t.count == len(t.rows) {
		t.floor = t.keys[t.count-1]
	}
}

func (t *topRows) best() float64 {
	if t.count == 0 {
		return math.Inf(-1)
	}
	return t.keys[0]
}
