package learn

import (
	"fmt"
	"math/rand/v2"
)

// LeastRegret picks the class with the least expected regret, so that a near miss counts for little and a blunder for
// much. It is a forest of regression trees with the regrets of all classes as outputs (Segal and Xiao 2011). Most are
// extremely randomised trees (Geurts, Ernst and Wehenkel 2006), which interpolate well. The rest take the best split on
// a sample of the rows, and find the sharp borders.
type LeastRegret struct {
	Trees  int
	Leaves int // in a tree; 0 lets them follow the number of rows
}

func (l LeastRegret) String() string {
	if l.Leaves > 0 {
		return fmt.Sprintf("%d trees of %d leaves", l.Trees, l.Leaves)
	}
	return fmt.Sprintf("%d trees", l.Trees)
}

// Fit implements Learner.
func (l LeastRegret) Fit(examples Examples, rng *rand.Rand) Classifier {
	const bestSplitShare, sampledShare = 0.3, 0.7
	features, n := binFeatures(examples.X, maxBins), len(examples.Labels)
	rule := growth{leaves: l.Leaves, features: max(32, len(features)/3), leastWeight: float64(leastLeaf(n, len(features)))}
	gains := newTargets(n, examples.Classes)
	for row := range n {
		regrets, target, mean := examples.Regrets.RawRowView(row), gains.row(row), 0.0
		for _, regret := range regrets {
			mean += regret / float64(len(regrets))
		}
		// What all classes of a row share changes no pick, and would only attract splits.
		for k, regret := range regrets {
			target[0], target[1+k] = 1, float32(mean-regret)
		}
	}
	return newEnsemble(examples, growMany(l.Trees, features, gains.splitOutputs(), rule, rng, func(_ int, g *grower, rng *rand.Rand) Splits {
		gains.lend(g, rng)
		leaf := meanLeaf
		if gains.splitOutputs() < gains.outputs {
			leaf = gains.mean
		}
		// Random splits waste the few leaves of a small tree.
		g.rule.randomSplits = l.Leaves == 0 && rng.Float64() >= bestSplitShare
		if g.rule.randomSplits {
			return g.grow(rowsUpTo(n), examples.Classes, leaf, rng)
		}
		return g.grow(shareOf(nil, n, sampledShare, rng), examples.Classes, leaf, rng)
	}))
}

const sketchOutputs = 7

// splitOutputs returns how many outputs the splits follow: all, or a sketch of many.
func (t targets) splitOutputs() int {
	if t.outputs > 2*sketchOutputs+1 {
		return sketchOutputs
	}
	return t.outputs
}

// lend gives a grower of splitOutputs the targets for its next tree.
func (t targets) lend(g *grower, rng *rand.Rand) {
	if t.splitOutputs() == t.outputs {
		g.targets = t
	} else {
		t.sketch(g.targets, rng)
	}
}

// sketch projects many outputs on a few random ones, which splits then follow about as well and much faster (Iosipoi
// and Vakhrushev 2022).
func (t targets) sketch(to targets, rng *rand.Rand) {
	directions := make([]float32, t.outputs*to.outputs)
	for i := range directions {
		directions[i] = float32(rng.NormFloat64())
	}
	clear(to.values)
	for row := range len(t.values) / t.width {
		sketched := to.row(row)
		sketched[0] = t.row(row)[0]
		for k, value := range t.row(row)[1:] {
			for d, direction := range directions[k*to.outputs:][:to.outputs] {
				sketched[1+d] += value * direction
			}
		}
	}
}

// mean is a leafValue for rows of weight one.
func (t targets) mean(rows []int32, _ []float64, scores []float32) {
	clear(scores)
	for _, row := range rows {
		for k, value := range t.row(int(row))[1:] {
			scores[k] += value / float32(len(rows))
		}
	}
}

// leastLeaf returns the fewest rows that a leaf may hold. With many rows it is larger, which evens out the noise of
// timing and keeps the trees in the cache. With many features it is larger too, since some feature would separate any
// two rows by chance.
func leastLeaf(rows, features int) int {
	if rows < 4*features {
		return min(5, max(1, rows/4))
	}
	return max(2, rows/4000)
}
