package learn

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/solverfarm/solverfarm/analysis/internal/parallel"
)

// A Committee adds a perceptron and boosted trees to LeastRegret, because the three make different mistakes. Trees, for
// example, cannot continue a trend beyond their largest instances. The two lower a class's regret by a bounded
// amount, so they decide close calls, and cannot favour a class that is known to give no result.
type Committee struct{ LeastRegret }

func (c Committee) String() string {
	return fmt.Sprintf("%v, and with enough rows a perceptron and boosting", c.LeastRegret)
}

// Fit implements Learner.
func (c Committee) Fit(examples Examples, rng *rand.Rand) Classifier {
	rows, features := examples.X.Dims()
	// On fewer rows the other two mostly learn noise.
	if rows < 100*examples.Classes || rows < 10*features {
		return c.LeastRegret.Fit(examples, rng)
	}
	const rowsSeen = 1_500_000 // by the perceptron, over all epochs
	learners := []Learner{
		MLP{Hidden: []int{96, 96}, Activation: ReLU, Optimiser: Adam, Rate: 0.005, Epochs: min(max(rowsSeen/rows, 5), 100), Smooth: true},
		Boosting{Rounds: 150, Rate: 0.05, Leaves: 63},
		c.LeastRegret,
	}
	members, seed := make([]Classifier, len(learners)), rng.Uint64()
	parallel.For(len(learners), func(i int) { members[i] = learners[i].Fit(examples, rand.New(rand.NewPCG(seed, uint64(i)))) })
	// The perceptron is the weakest member on thousands of rows, and the strongest on tens of thousands.
	extra := min(max(float64(rows)/20_000-memberWeight, 0), 3*memberWeight)
	return &Members{Network: members[0].(*Network), Boosted: members[1].(*Ensemble), Forest: members[2].(*Ensemble), ExtraWeight: extra}
}

// memberWeight is the regret that a member takes off a class of which it is certain.
const memberWeight = 0.5

// Members are a trained Committee.
type Members struct {
	Network *Network  // scores chances
	Boosted *Ensemble // scores their logarithms
	Forest  *Ensemble // each tree scores minus the regret
	// ExtraWeight is added to the Network's weight.
	ExtraWeight float64
}

// Scorer implements Classifier.
func (m *Members) Scorer() func(points, scores []float64) {
	network, boosted, forest := m.Network.Scorer(), m.Boosted.Scorer(), m.Forest.Scorer()
	var chances []float64
	return func(points, scores []float64) {
		chances = slices.Grow(chances[:0], len(scores))[:len(scores)]
		forest(points, scores)
		floats.Scale(1/float64(len(m.Forest.Trees)), scores)
		network(points, chances)
		floats.AddScaled(scores, memberWeight+m.ExtraWeight, chances)
		boosted(points, chances)
		for row := range slices.Chunk(chances, len(m.Boosted.Base)) {
			softmax(row, row)
		}
		floats.AddScaled(scores, memberWeight, chances)
	}
}

// Check implements Classifier.
func (m *Members) Check(features, classes int) error {
	if m.Network == nil || m.Boosted == nil || m.Forest == nil || len(m.Forest.Trees) == 0 {
		return errors.New("a member of the committee is missing")
	}
	return errors.Join(m.Network.Check(features, classes), m.Boosted.Check(features, classes), m.Forest.Check(features, classes))
}
