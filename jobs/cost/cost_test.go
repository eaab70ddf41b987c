package cost

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestNothingIsPredictedFromNothing(t *testing.T) {
	if model := new(Samples).Fit(); model != nil {
		t.Errorf("got %v", model)
	}
}

// The largest jobs run first, so the rest are always smaller than any that have been seen.
func TestSmallJobsArePredictedFromLargeOnes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	var samples Samples
	var unseen []Job
	var truth float64
	for n := 4096.0; n >= 128; n /= 2 {
		for _, density := range []float64{2, 8, 32} {
			for range 50 {
				job := Job{Generator: "g", Values: []float64{n, density}, Memory: int64(100 * n * density)}
				seconds := 1e-7 * math.Pow(n, 1.7) * density * math.Exp(0.5*random.NormFloat64())
				if n >= 2048 {
					samples.Add(job, seconds)
					continue
				}
				unseen = append(unseen, job)
				truth += seconds
			}
		}
	}
	model := samples.Fit()
	var predicted float64
	for _, job := range unseen {
		predicted += model.Seconds(job)
	}
	if ratio := predicted / truth; ratio < 0.8 || ratio > 1.25 {
		t.Errorf("predicted %.1f s, and it took %.1f s", predicted, truth)
	}
}

func TestJobsOfUnknownSizeCostTheMean(t *testing.T) {
	var samples Samples
	for _, seconds := range []float64{1, 1, 10} {
		samples.Add(Job{}, seconds)
	}
	if got := samples.Fit().Seconds(Job{}); math.Abs(got-4) > 1e-9 {
		t.Errorf("got %v", got)
	}
}
