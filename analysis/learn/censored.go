package learn

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// fillingRounds is how often FitCensored estimates the censored values anew.
const fillingRounds = 5

// A Regression predicts one number, with its uncertainty.
type Regression struct {
	forest *Neighbourhoods
	values []float64 // by example, with the censored ones filled in
	doubts []float64 // by example: the variance of what was filled in
}

// FitCensored learns y from x, where a censored y is only a lower bound, such as the logarithm of the time at which a
// run was stopped. censored may be nil. No censored value is taken to be above ceiling, which may be infinite.
//
// It fills in each censored value with the mean of a normal distribution cut off at the bound, fits again, and repeats
// (Schmee and Hahn 1979; for forests, Hutter, Hoos and Leyton-Brown 2011). Unlike theirs, the distribution comes from
// the trees that did not learn from the example, so that a guess cannot confirm itself.
func (f RegressionForest) FitCensored(x *mat.Dense, y []float64, censored []bool, ceiling float64, rng *rand.Rand) *Regression {
	r := &Regression{values: slices.Clone(y), doubts: make([]float64, len(y))}
	// Where all neighbours were stopped at one bound they agree, yet nothing is known of how far above it they lie.
	leastDeviation := stat.PopStdDev(y, nil) / 10
	for round := 0; ; round++ {
		r.forest = f.Fit(x, mat.NewDense(len(y), 1, r.values), nil, rng)
		if round == fillingRounds || !slices.Contains(censored, true) {
			return r
		}
		finder, values, doubts := r.forest.Finder(), slices.Clone(r.values), slices.Clone(r.doubts)
		for row, bound := range y {
			if !censored[row] {
				continue
			}
			near := finder.NearUnseen(x.RawRowView(row), row)
			if len(near) == 0 {
				continue
			}
			mean, variance := r.moments(near)
			mean, doubts[row] = above(bound, mean, max(math.Sqrt(variance), leastDeviation))
			values[row] = max(bound, min(mean, ceiling))
		}
		r.values, r.doubts = values, doubts
	}
}

// above returns the mean and the variance of the part of a normal distribution that lies above a bound.
func above(bound, mean, deviation float64) (float64, float64) {
	const farTail = 8 // deviations, beyond which the part lies as good as on the bound
	z := (bound - mean) / deviation
	if !(z < farTail) || deviation == 0 {
		return max(bound, mean), 0
	}
	hazard := distuv.UnitNormal.Prob(z) / distuv.UnitNormal.CDF(-z)
	return mean + deviation*hazard, deviation * deviation * max(0, 1+z*hazard-hazard*hazard)
}

func (r *Regression) moments(near []Neighbour) (mean, variance float64) {
	for _, n := range near {
		mean += n.Weight * r.values[n.Row]
	}
	for _, n := range near {
		deviation := r.values[n.Row] - mean
		variance += n.Weight * (deviation*deviation + r.doubts[n.Row])
	}
	return mean, variance
}

// A Forecast is what a Regression predicts for a point.
type Forecast struct {
	Mean float64
	// Variance is that of a single new value. MeanVariance is the part of it by which the trees disagree, which shrinks
	// as examples near the point are added, and so tells a search where to look.
	Variance, MeanVariance float64
}

// Predictor returns a function for one goroutine.
func (r *Regression) Predictor() func(point []float64) Forecast {
	finder, means := r.forest.Finder(), make([]float64, len(r.forest.Trees))
	return func(point []float64) Forecast {
		var e Forecast
		e.Mean, e.Variance = r.moments(finder.Near(point))
		for t, tree := range r.forest.Trees {
			leaf := r.forest.Leaves[t][tree.leafNumber(finder.point)]
			means[t] = -e.Mean
			for _, row := range leaf {
				means[t] += r.values[row] / float64(len(leaf))
			}
		}
		e.MeanVariance = floats.Dot(means, means) / float64(len(means))
		return e
	}
}
