package learn

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/solverfarm/solverfarm/analysis/internal/parallel"
)

// A Criterion measures how mixed the classes of a node are.
type Criterion string

// The criteria.
const (
	Gini    Criterion = "gini"
	Entropy Criterion = "entropy"
)

// A Tree is one decision tree.
type Tree struct {
	Criterion    Criterion
	RandomSplits bool // take the best of one random threshold per feature
	Depth        int  // 0 for no limit
	Balanced     bool // every class weighs the same in total
}

func (t Tree) String() string {
	splits := "best"
	if t.RandomSplits {
		splits = "random"
	}
	return fmt.Sprintf("%s, %s splits, %s", t.Criterion, splits, describeShape(t.Depth, t.Balanced))
}

func describeShape(depth int, balanced bool) string {
	text := "any depth"
	if depth > 0 {
		text = fmt.Sprintf("depth %d", depth)
	}
	if balanced {
		text += ", balanced classes"
	}
	return text
}

// Fit implements Learner.
func (t Tree) Fit(examples Examples, rng *rand.Rand) Classifier {
	g := newGrower(binFeatures(examples.X, maxBins), examples.Classes, growth{criterion: t.Criterion, depth: t.Depth, randomSplits: t.RandomSplits})
	weights := classWeights(examples, t.Balanced)
	for row, class := range examples.Labels {
		g.targets.setClass(row, class, weights[class])
	}
	return newEnsemble(examples, []Splits{g.grow(rowsUpTo(len(examples.Labels)), examples.Classes, meanLeaf, rng)})
}

func classWeights(examples Examples, balanced bool) []float64 {
	weights := make([]float64, examples.Classes)
	for _, class := range examples.Labels {
		weights[class]++
	}
	for class, count := range weights {
		weights[class] = 1
		if balanced && count > 0 {
			weights[class] = float64(len(examples.Labels)) / count
		}
	}
	return weights
}

// A Forest is a random forest (Breiman 2001): trees on bootstrap samples that try the root of the number of features
// at each node. It adds up the leaves' class shares rather than their votes.
type Forest struct {
	Criterion Criterion
	Depth     int // 0 for no limit
	Trees     int
	Balanced  bool
}

func (f Forest) String() string {
	return fmt.Sprintf("%d trees, %s, %s", f.Trees, f.Criterion, describeShape(f.Depth, f.Balanced))
}

// Fit implements Learner.
func (f Forest) Fit(examples Examples, rng *rand.Rand) Classifier {
	features, weights, n := binFeatures(examples.X, maxBins), classWeights(examples, f.Balanced), len(examples.Labels)
	rule := growth{criterion: f.Criterion, depth: f.Depth, features: int(math.Sqrt(float64(len(features))))}
	return newEnsemble(examples, growMany(f.Trees, features, examples.Classes, rule, rng, func(_ int, g *grower, rng *rand.Rand) Splits {
		draws := make([]int32, n)
		for range n {
			draws[rng.IntN(n)]++
		}
		rows := draws[:0]
		for row, count := range draws {
			if class := examples.Labels[row]; count > 0 {
				g.targets.setClass(row, class, float64(count)*weights[class])
				rows = append(rows, int32(row))
			}
		}
		return g.grow(rows, examples.Classes, meanLeaf, rng)
	}))
}

// growMany grows independent trees on all cores, each from a random stream of its own.
func growMany(count int, features []binnedFeature, outputs int, rule growth, rng *rand.Rand, grow func(tree int, g *grower, rng *rand.Rand) Splits) []Splits {
	trees, growers, seed := make([]Splits, count), make([]*grower, parallel.Workers()), rng.Uint64()
	parallel.Limited(len(growers), count, func(worker, t int) {
		if growers[worker] == nil {
			growers[worker] = newGrower(features, outputs, rule)
		}
		trees[t] = grow(t, growers[worker], rand.New(rand.NewPCG(seed, uint64(t))))
	})
	return trees
}
