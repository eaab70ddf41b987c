package learn

import (
	"errors"
	"math"
	"slices"

	"github.com/solverfarm/solverfarm/analysis/internal/simd"
)

// An Ensemble scores a point by adding up what its trees say.
type Ensemble struct {
	Features int
	Base     []float32 // by class
	Trees    []Splits
}

// Splits are one tree. Node 0 is the root.
type Splits struct {
	Nodes  []Node
	Scores []float32 // the leaves' rows
}

// A Node leads to Left if the feature is at most the threshold, and else to the node after Left. A leaf leads to
// itself, so that several trees can be walked in step without a branch.
type Node struct {
	Feature   int32
	Threshold float32
	Left      int32
	Scores    int32 // a leaf's place in its tree's scores
}

// next takes the sign of a difference, since a comparison would be a branch that cannot be predicted.
func (n *Node) next(point []float32) int32 {
	return n.Left + int32(math.Float32bits(n.Threshold-point[n.Feature]+0)>>31)
}

// Scorer implements Classifier.
func (e *Ensemble) Scorer() func(points, scores []float64) {
	var narrow []float32
	classes := len(e.Base)
	return func(points, scores []float64) {
		narrow = slices.Grow(narrow[:0], len(points))[:len(points)]
		simd.Narrow(narrow, points)
		count := len(points) / e.Features
		for i := range count {
			for k, base := range e.Base {
				scores[i*classes+k] = float64(base)
			}
		}
		// A few trees serve all points before the next few, while they are in the cache.
		for from := 0; from < len(e.Trees); from += abreast {
			trees := e.Trees[from:min(from+abreast, len(e.Trees))]
			for i := range count {
				walk(trees, narrow[i*e.Features:][:e.Features], scores[i*classes:][:classes])
			}
		}
	}
}

// abreast is the number of trees that are walked in step, so that their waits for memory overlap.
const abreast = 16

func walk(trees []Splits, point []float32, scores []float64) {
	var places [abreast]int32
	at := places[:len(trees)]
	for moved := int32(1); moved != 0; {
		moved = 0
		for t, node := range at {
			at[t] = trees[t].Nodes[node].next(point)
			moved |= at[t] ^ node
		}
	}
	for t, node := range at {
		for k, score := range trees[t].Scores[trees[t].Nodes[node].Scores:][:len(scores)] {
			scores[k] += float64(score)
		}
	}
}

// Check implements Classifier.
func (e *Ensemble) Check(features, classes int) error {
	if e.Features != features || len(e.Base) != classes {
		return errors.New("the trees do not fit the features and solvers")
	}
	infinite := func(x float32) bool { return !(math.Abs(float64(x)) <= math.MaxFloat32) }
	if slices.ContainsFunc(e.Base, infinite) {
		return errors.New("a score is not finite")
	}
	for _, tree := range e.Trees {
		if len(tree.Nodes) == 0 || slices.ContainsFunc(tree.Scores, infinite) {
			return errors.New("a tree is empty, or its scores are not finite")
		}
		for i, n := range tree.Nodes {
			leaf := int(n.Left) == i && n.Threshold == math.MaxFloat32 && n.Scores >= 0 && int(n.Scores)+classes <= len(tree.Scores)
			inner := int(n.Left) > i && int(n.Left)+1 < len(tree.Nodes)
			if !leaf && !inner || n.Feature < 0 || int(n.Feature) >= features {
				return errors.New("a tree's nodes do not fit together")
			}
		}
	}
	return nil
}

func newEnsemble(examples Examples, trees []Splits) *Ensemble {
	return &Ensemble{Features: examples.X.RawMatrix().Cols, Base: make([]float32, examples.Classes), Trees: trees}
}
