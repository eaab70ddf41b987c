package learn

import (
	"math/rand/v2"
)

// LeastRegret picks the class with the least expected regret.
type LeastRegret struct {
	Trees, Leaves int
}

func (l LeastRegret) String() string { return "forest" }

// Fit implements Learner.
func (l LeastRegret) Fit(examples Examples, rng *rand.Rand) Classifier {
	features, n := binFeatures(examples.X, maxBins), len(examples.Labels)
	rule := growth{features: (len(features) + 1) / 2, randomSplits: true, leastWeight: 2, leaves: l.Leaves}
	return newEnsemble(examples, growMany(max(l.Trees, 100), features, examples.Classes, rule, rng, func(g *grower, rng *rand.Rand) Splits {
		for row := range n {
			target := g.targets.row(row)
			target[0] = 1
			for k, regret := range examples.Regrets.RawRowView(row) {
				target[1+k] = float32(-regret)
			}
		}
		return g.grow(rowsUpTo(n), examples.Classes, meanLeaf, rng)
	}))
}
