package learn

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/solverfarm/solverfarm/analysis/internal/parallel"
	"github.com/solverfarm/solverfarm/analysis/internal/simd"
)

// Boosting is gradient boosting of the multinomial likelihood (Friedman 2001, algorithm 6), on half of the rows in each
// round (Friedman 2002). It departs from both in growing one tree a round for all classes, with a damped Newton step
// per class in each leaf, and in trying half of the features at each node.
type Boosting struct {
	Rounds int
	Rate   float64
	Leaves int
}

func (b Boosting) String() string {
	return fmt.Sprintf("%d rounds, rate %g, %d leaves", b.Rounds, b.Rate, b.Leaves)
}

// Fit implements Learner.
func (b Boosting) Fit(examples Examples, rng *rand.Rand) Classifier {
	const bins, damping, longestStep = 256, 1, 4
	n, classes := len(examples.Labels), examples.Classes
	features := binFeatures(examples.X, bins)
	g := newGrower(features, classes, growth{leaves: b.Leaves, features: (len(features) + 1) / 2, leastWeight: float64(min(10, n/20))})

	ensemble, counts := newEnsemble(examples, nil), slices.Repeat([]float64{0.01}, classes)
	for _, class := range examples.Labels {
		counts[class]++
	}
	logits := make([]float64, n*classes)
	for i := range logits {
		ensemble.Base[i%classes] = float32(math.Log(counts[i%classes]))
		logits[i] = float64(ensemble.Base[i%classes])
	}
	points := make([]float32, n*len(features))
	simd.Narrow(points, examples.X.RawMatrix().Data)
	curvature := make([]float64, classes)
	newton := func(rows []int32, sums []float64, scores []float32) {
		clear(curvature)
		for _, row := range rows {
			for k, residual := range g.targets.row(int(row))[1:] {
				r := math.Abs(float64(residual))
				curvature[k] += r * (1 - r)
			}
		}
		for k := range scores {
			scores[k] = float32(b.Rate * min(max(sums[1+k]/(curvature[k]+damping), -longestStep), longestStep))
		}
	}
	var rows []int32
	for range b.Rounds {
		rows = shareOf(rows[:0], n, 0.5, rng)
		parallel.Chunks(len(rows), func(from, to int) {
			shares := make([]float64, classes)
			for _, row := range rows[from:to] {
				softmax(shares, logits[int(row)*classes:][:classes])
				target := g.targets.row(int(row))
				for k, share := range shares {
					target[1+k] = float32(-share)
				}
				target[0], target[1+examples.Labels[row]] = 1, float32(1-shares[examples.Labels[row]])
			}
		})
		tree := g.grow(rows, classes, newton, rng)
		ensemble.Trees = append(ensemble.Trees, tree)
		parallel.Chunks(n, func(from, to int) {
			for row := from; row < to; row++ {
				walk([]Splits{tree}, points[row*len(features):][:len(features)], logits[row*classes:][:classes])
			}
		})
	}
	return ensemble
}

// shareOf appends each row below n with the given probability, and all of them if that leaves none.
func shareOf(rows []int32, n int, share float64, rng *rand.Rand) []int32 {
	for row := range int32(n) {
		if rng.Float64() < share {
			rows = append(rows, row)
		}
	}
	if len(rows) == 0 {
		return rowsUpTo(n)
	}
	return rows
}

func softmax(shares, logits []float64) {
	most := slices.Max(logits)
	for k, logit := range logits {
		shares[k] = math.Exp(logit - most)
	}
	floats.Scale(1/floats.Sum(shares), shares)
}
