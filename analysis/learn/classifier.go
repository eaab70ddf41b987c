package learn

import (
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/solverfarm/solverfarm/analysis/internal/parallel"
)

// Examples are what a classifier learns from. There is at least one, and a class may have none.
type Examples struct {
	X       *mat.Dense // finite and of order one, with no gaps between rows
	Labels  []int      // from 0, below Classes
	Classes int
	// Regrets holds, by row and class, what it costs to pick that class rather than the best. Only learners that
	// minimise regret need it.
	Regrets *mat.Dense
	// Credit shares out each row's win among the classes that came close to it, so a row adds up to one. It may be nil.
	// A learner that uses it learns from the margin too, and less from a win by noise (Geng 2016).
	Credit *mat.Dense
}

// A Learner is a kind of classifier with its hyperparameters, which String states for people.
type Learner interface {
	Fit(examples Examples, rng *rand.Rand) Classifier
	String() string
}

// A Classifier is a trained model. All that it knows is in exported fields, which model files store by name.
type Classifier interface {
	// Scorer returns a function for one goroutine. It takes one or more points, row after row, and writes a row of
	// scores for each, with the highest for the class to pick. After its first call it does not allocate.
	Scorer() func(points, scores []float64)
	// Check reports whether a classifier that was read from a file can score such points without failing.
	Check(features, classes int) error
}

// Predict returns the class with the highest score for each row of x.
func Predict(c Classifier, x *mat.Dense, classes int) []int {
	const batch = 256
	raw := x.RawMatrix()
	picks := make([]int, raw.Rows)
	scorers := make([]func(points, scores []float64), parallel.Workers())
	parallel.Limited(len(scorers), (raw.Rows+batch-1)/batch, func(worker, b int) {
		if scorers[worker] == nil {
			scorers[worker] = c.Scorer()
		}
		from, to := b*batch, min(raw.Rows, (b+1)*batch)
		scores := make([]float64, (to-from)*classes)
		scorers[worker](raw.Data[from*raw.Cols:to*raw.Cols], scores)
		for i := range to - from {
			picks[from+i] = floats.MaxIdx(scores[i*classes : (i+1)*classes])
		}
	})
	return picks
}
