package learn

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"
)

func TestASmoothPerceptronLearnsTheCredit(t *testing.T) {
	// Class 0 never wins, so its credit goes to the others. Those share it three to one, in favour of the winner.
	const rows = 1000
	e := Examples{X: mat.NewDense(rows, 1, nil), Labels: make([]int, rows), Classes: 3, Credit: mat.NewDense(rows, 3, nil)}
	for row := range rows {
		winner := 1 + row%2
		e.X.Set(row, 0, float64(row%2))
		e.Labels[row] = winner
		e.Credit.SetRow(row, []float64{0.2, 0.2, 0.2})
		e.Credit.Set(row, winner, 0.6)
	}
	chances := make([]float64, 3)
	MLP{Hidden: []int{8}, Rate: 0.05, Epochs: 50, Smooth: true}.Fit(e, rand.New(rand.NewPCG(1, 1))).Scorer()([]float64{1}, chances)
	if math.Abs(chances[2]-0.75) > 0.02 {
		t.Errorf("the chances are %v", chances)
	}
}
