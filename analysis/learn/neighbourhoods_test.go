package learn

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"
)

// slope returns points of the unit square, with values that rise along the first axis under noise of deviation 1.
func slope(rows int, rng *rand.Rand) (*mat.Dense, []float64) {
	x, y := mat.NewDense(rows, 2, nil), make([]float64, rows)
	for row := range y {
		x.SetRow(row, []float64{rng.Float64(), rng.Float64()})
		y[row] = 4*x.At(row, 0) + rng.NormFloat64()
	}
	return x, y
}

func TestNeighbourhoods(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 1))
	x, y := slope(200, rng)
	groups := make([]int, len(y))
	for row := range groups {
		groups[row] = row / 4
	}
	values := mat.NewDense(len(y), 1, y)
	forest := RegressionForest{Trees: 20}.Fit(x, values, groups, rng)
	if err := forest.Check(2, len(y)); err != nil {
		t.Fatal(err)
	}
	finder, score, mean := forest.Finder(), forest.Means(values).Scorer(), make([]float64, 1)
	for row := range y {
		for _, neighbour := range finder.NearUnseen(x.RawRowView(row), row) {
			if groups[neighbour.Row] == groups[row] {
				t.Fatalf("row %d is judged by its repetition %d", row, neighbour.Row)
			}
		}
		total, want := 0.0, 0.0
		for _, neighbour := range finder.Near(x.RawRowView(row)) {
			total += neighbour.Weight
			want += neighbour.Weight * y[neighbour.Row]
		}
		score(x.RawRowView(row), mean)
		if math.Abs(total-1) > 1e-9 || math.Abs(mean[0]-want) > 1e-4 {
			t.Fatalf("the weights add up to %g and give the mean %g, and the ensemble %g", total, want, mean[0])
		}
	}
}
