package learn

import (
	"errors"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/solverfarm/solverfarm/analysis/internal/simd"
)

// A RegressionForest grows extremely randomised trees (Geurts, Ernst and Wehenkel 2006) with any number of outputs.
// Unlike theirs, each tree leaves out a share of the rows, so that the forest can be judged on its own examples.
type RegressionForest struct {
	Trees int
}

// bagShare is the chance that a tree learns from a group of rows.
const bagShare = 0.75

// Fit learns the columns of y from x. Rows of one group are left out together; groups may be nil.
func (f RegressionForest) Fit(x, y *mat.Dense, groups []int, rng *rand.Rand) *Neighbourhoods {
	rows, columns := x.Dims()
	if groups == nil {
		groups = make([]int, rows)
		for row := range groups {
			groups[row] = row
		}
	}
	all := newTargets(rows, y.RawMatrix().Cols)
	for row := range rows {
		all.row(row)[0] = 1
		simd.Narrow(all.row(row)[1:], y.RawRowView(row))
	}
	members := groupMembers(groups)
	rule := growth{randomSplits: true, features: max(min(columns, 8), columns/3), leastWeight: float64(max(min(2, rows/4), rows/4000))}
	n := &Neighbourhoods{Features: columns, Rows: rows, Leaves: make([][][]int32, f.Trees)}
	n.Trees = growMany(f.Trees, binFeatures(x, maxBins), all.splitOutputs(), rule, rng, func(tree int, g *grower, rng *rand.Rand) Splits {
		all.lend(g, rng)
		var bag []int32
		for _, group := range shareOf(nil, len(members), bagShare, rng) {
			for _, row := range members[group] {
				bag = append(bag, int32(row))
			}
		}
		number := func(rows []int32, _ []float64, scores []float32) {
			scores[0] = float32(len(n.Leaves[tree]))
			n.Leaves[tree] = append(n.Leaves[tree], rows)
		}
		return g.grow(bag, 1, number, rng)
	})
	return n
}

// Neighbourhoods are a trained RegressionForest. It keeps the examples in each leaf rather than their mean, and so
// tells which examples a point resembles (Meinshausen 2006). Any statistic of those can then be predicted.
type Neighbourhoods struct {
	Features, Rows int
	Trees          []Splits    // a leaf's one score is its number
	Leaves         [][][]int32 // by tree and number: the examples
}

// A Neighbour is an example with its share of a point's neighbourhood.
type Neighbour struct {
	Row    int
	Weight float64
}

// A Finder finds neighbours, in one goroutine. The slice that it returns is valid until the next call.
type Finder struct {
	*Neighbourhoods
	point   []float32
	weights []float64 // by example; zero between calls
	found   []Neighbour
}

// Finder returns a new one.
func (n *Neighbourhoods) Finder() *Finder {
	return &Finder{Neighbourhoods: n, point: make([]float32, n.Features), weights: make([]float64, n.Rows)}
}

// Near returns the examples that share a leaf with a point. Their weights add up to one.
func (f *Finder) Near(point []float64) []Neighbour { return f.NearUnseen(point, -1) }

// NearUnseen is Near for the point of an example, by the trees that did not learn from it. It may find none.
func (f *Finder) NearUnseen(point []float64, example int) []Neighbour {
	simd.Narrow(f.point, point)
	f.found = f.found[:0]
	trees := 0
	for t, tree := range f.Trees {
		leaf := f.Leaves[t][tree.leafNumber(f.point)]
		if slices.Contains(leaf, int32(example)) {
			continue
		}
		trees++
		for _, row := range leaf {
			if f.weights[row] == 0 {
				f.found = append(f.found, Neighbour{Row: int(row)})
			}
			f.weights[row] += 1 / float64(len(leaf))
		}
	}
	for i, neighbour := range f.found {
		f.found[i].Weight = f.weights[neighbour.Row] / float64(trees)
		f.weights[neighbour.Row] = 0
	}
	return f.found
}

func (s Splits) leafNumber(point []float32) int {
	at := int32(0)
	for s.Nodes[at].Left != at {
		at = s.Nodes[at].next(point)
	}
	return int(s.Scores[s.Nodes[at].Scores])
}

// Means returns the ensemble that scores a point with the weighted mean of its neighbours' values, which have a row for
// each example.
func (n *Neighbourhoods) Means(values *mat.Dense) *Ensemble {
	outputs := values.RawMatrix().Cols
	e := &Ensemble{Features: n.Features, Base: make([]float32, outputs)}
	for t, tree := range n.Trees {
		means := Splits{Nodes: slices.Clone(tree.Nodes), Scores: make([]float32, len(n.Leaves[t])*outputs)}
		for i, node := range tree.Nodes {
			if int(node.Left) == i {
				means.Nodes[i].Scores = int32(tree.Scores[node.Scores]) * int32(outputs)
			}
		}
		for number, leaf := range n.Leaves[t] {
			share := 1 / float64(len(leaf)*len(n.Trees))
			for _, row := range leaf {
				for k, value := range values.RawRowView(int(row)) {
					means.Scores[number*outputs+k] += float32(share * value)
				}
			}
		}
		e.Trees = append(e.Trees, means)
	}
	return e
}

// Check reports whether a forest that was read from a file can be searched without failing.
func (n *Neighbourhoods) Check(features, rows int) error {
	if n.Rows != rows || len(n.Trees) == 0 || len(n.Leaves) != len(n.Trees) {
		return errors.New("the forest does not fit its examples")
	}
	for t, leaves := range n.Leaves {
		unknownLeaf := func(number float32) bool { return !(number >= 0 && number < float32(len(leaves))) }
		unknownRows := func(leaf []int32) bool {
			return len(leaf) == 0 || slices.Min(leaf) < 0 || int(slices.Max(leaf)) >= rows
		}
		if slices.ContainsFunc(n.Trees[t].Scores, unknownLeaf) || slices.ContainsFunc(leaves, unknownRows) {
			return errors.New("a tree's leaves do not fit its examples")
		}
	}
	return (&Ensemble{Features: n.Features, Base: []float32{0}, Trees: n.Trees}).Check(features, 1)
}
