package learn

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/solverfarm/solverfarm/analysis/internal/nearest"
	"github.com/solverfarm/solverfarm/results/table"
)

// KNN lets the K examples at the least Euclidean distance vote (Cover and Hart 1967).
type KNN struct {
	K          int
	ByDistance bool // a vote weighs 1/distance; if some neighbours equal the point, they alone vote
}

func (k KNN) String() string {
	if k.ByDistance {
		return fmt.Sprintf("k %d, weights by distance", k.K)
	}
	return fmt.Sprintf("k %d, equal weights", k.K)
}

// Fit returns a *Neighbours.
func (k KNN) Fit(examples Examples, rng *rand.Rand) Classifier {
	rows := rng.Perm(len(examples.Labels))
	index := nearest.New(examples.X, rows)
	return &Neighbours{K: max(1, min(k.K, len(rows))), ByDistance: k.ByDistance, Index: index, Labels: table.Pick(examples.Labels, rows)}
}

// Neighbours is a trained KNN. Its scores are shares of the vote.
type Neighbours struct {
	K          int
	ByDistance bool
	Index      nearest.Index
	Labels     []int // of the index's points
}

// Scorer implements Classifier.
func (n *Neighbours) Scorer() func(points, scores []float64) {
	searcher := n.Index.Searcher(n.K)
	return func(points, scores []float64) {
		classes := len(scores) / (len(points) / n.Index.Dims)
		searcher.Search(points, func(row int, found []nearest.Neighbour) { n.vote(found, scores[row*classes:][:classes]) })
	}
}

func (n *Neighbours) vote(found []nearest.Neighbour, shares []float64) {
	clear(shares)
	least := slices.Min(found).Squared()
	for _, neighbour := range found {
		weight := 1.0
		if squared := neighbour.Squared(); n.ByDistance && squared > least {
			weight = math.Sqrt(float64(least) / float64(squared))
		}
		shares[n.Labels[neighbour.Point()]] += weight
	}
	floats.Scale(1/floats.Sum(shares), shares)
}

// Check implements Classifier.
func (n *Neighbours) Check(features, classes int) error {
	if n.K < 1 || n.K > len(n.Labels) || len(n.Labels) != n.Index.Count || !knownClasses(n.Labels, classes) {
		return errors.New("the neighbours' labels do not fit")
	}
	return n.Index.Check(features)
}
