package selector

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/solverfarm/solverfarm/results/table"
)

// racedFactor guesses how much longer than its bound a run that racing stopped would have taken.
const racedFactor = 2

// creditScale is the logarithm of the ratio to the best value at which a solver gets 1/e of the winner's credit.
const creditScale = 0.12

// regrets price each pick for training: half the logarithm of how many times worse than the best it is, plus one if it is not
// good, plus ten if it gives no result. Seconds themselves would be the true cost, but a few long runs then drown out all other rows, and
// the total that results is worse. For credit, see learn.Examples.
func (tr *trainer) regrets(rows []int) (regrets, credit *mat.Dense) {
	// The smallest value stands for the resolution, and keeps the ratio finite where the best is zero.
	resolution := math.MaxFloat64
	for _, charges := range tr.Charges {
		for _, row := range rows {
			if size := math.Abs(charges[row]); size > 0 {
				resolution = min(resolution, size)
			}
		}
	}
	regrets, credit = mat.NewDense(len(rows), len(tr.Charges), nil), mat.NewDense(len(rows), len(tr.Charges), nil)
	for i, row := range rows {
		best := tr.Charges[tr.Oracle(row)][row]
		for s, charges := range tr.Charges {
			charge, regret := charges[row], 0.0
			switch tr.Table.Solvers[s].Statuses[row] {
			case table.Measured:
			case table.Cutoff:
				charge *= racedFactor
			default:
				regret = table.Penalty
			}
			excess := math.Log1p(min(math.Abs(charge-best)/(math.Abs(best)+resolution), 1e30))
			regret += excess / 2
			if tr.Table.Solvers[s].Statuses[row] == table.Measured || s == tr.Oracle(row) {
				credit.Set(i, s, math.Exp(-excess/creditScale))
			}
			if !tr.Labels.Good[s][row] {
				regret++
			}
			regrets.Set(i, s, regret)
		}
		floats.Scale(1/floats.Sum(credit.RawRowView(i)), credit.RawRowView(i))
	}
	return regrets, credit
}
