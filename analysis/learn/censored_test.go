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

func TestCensoredValuesAreBounds(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	x, y := slope(1500, rng)
	censored := make([]bool, len(y))
	for row := range y {
		if limit := 1 + 4*rng.Float64(); y[row] > limit {
			y[row], censored[row] = limit, true
		}
	}
	// The true mean along this line is 3.2.
	along := func(r *Regression) (mean Forecast) {
		predict := r.Predictor()
		for i := range 200 {
			f := predict([]float64{0.7 + 0.2*float64(i%10)/9, float64(i) / 200})
			mean = Forecast{mean.Mean + f.Mean/200, mean.Variance + f.Variance/200, mean.MeanVariance + f.MeanVariance/200}
		}
		return mean
	}
	forest := RegressionForest{Trees: 30}
	naive, aware := along(forest.FitCensored(x, y, nil, 0, rng)), along(forest.FitCensored(x, y, censored, math.Inf(1), rng))
	if naive.Mean > 2.7 || math.Abs(aware.Mean-3.2) > 0.2 {
		t.Errorf("the mean is %g with bounds as values, and %g with bounds as bounds", naive.Mean, aware.Mean)
	}
	if aware.Variance < 0.6 || aware.Variance > 1.3 || aware.MeanVariance <= 0 || aware.MeanVariance >= aware.Variance {
		t.Errorf("the variances are %+v, and the noise has 1", aware)
	}
}

func TestOnlyCensoredValuesGiveAFiniteForecast(t *testing.T) {
	for _, rows := range []int{1, 2, 20} {
		rng := rand.New(rand.NewPCG(2, 1))
		x, y := slope(rows, rng)
		censored := make([]bool, rows)
		for row := range y {
			y[row], censored[row] = 5, true
		}
		if f := (RegressionForest{Trees: 10}).FitCensored(x, y, censored, 6, rng).Predictor()([]float64{0.5, 0.5}); f.Mean < 4.999 || f.Mean > 6 || !(f.Variance >= 0) {
			t.Errorf("%d rows give %+v", rows, f)
		}
	}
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
