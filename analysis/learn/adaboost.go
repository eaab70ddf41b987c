package learn

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// AdaBoost boosts stumps by SAMME (Zhu, Zou, Rosset and Hastie 2009), with each vote shrunk by the rate.
type AdaBoost struct {
	Rounds int
	Rate   float64
}

func (a AdaBoost) String() string { return fmt.Sprintf("%d stumps, rate %g", a.Rounds, a.Rate) }

// Fit implements Learner.
func (a AdaBoost) Fit(examples Examples, rng *rand.Rand) Classifier {
	n := len(examples.Labels)
	g := newGrower(binFeatures(examples.X, maxBins), examples.Classes, growth{criterion: Gini, depth: 1})
	classes := float64(len(slices.Compact(slices.Sorted(slices.Values(examples.Labels)))))
	weights, wrong := slices.Repeat([]float64{1}, n), make([]bool, n)
	ensemble := newEnsemble(examples, nil)
	for range a.Rounds {
		for row, class := range examples.Labels {
			g.targets.setClass(row, class, weights[row])
		}
		missed := 0.0
		stump := g.grow(rowsUpTo(n), examples.Classes, func(rows []int32, sums []float64, scores []float32) {
			class := floats.MaxIdx(sums[1:])
			clear(scores)
			scores[class] = 1
			for _, row := range rows {
				wrong[row] = examples.Labels[row] != class
				if wrong[row] {
					missed += weights[row] / float64(n)
				}
			}
		}, rng)
		if missed == 0 || missed >= 1-1/classes {
			// A perfect stump needs no others, and one no better than chance adds nothing.
			if missed == 0 || ensemble.Trees == nil {
				ensemble.Trees = []Splits{stump}
			}
			break
		}
		vote := a.Rate * math.Log((1-missed)/missed*(classes-1))
		for i := range stump.Scores {
			stump.Scores[i] *= float32(vote)
		}
		ensemble.Trees = append(ensemble.Trees, stump)
		raise := math.Exp(vote)
		for row := range weights {
			if wrong[row] {
				weights[row] *= raise
			}
			// The floor keeps a weight above zero in single precision.
			weights[row] = max(weights[row], 1e-20)
		}
		floats.Scale(float64(n)/floats.Sum(weights), weights)
	}
	return ensemble
}
