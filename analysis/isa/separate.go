package isa

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/solverfarm/solverfarm/analysis/internal/parallel"
	"github.com/solverfarm/solverfarm/analysis/learn"
	"github.com/solverfarm/solverfarm/analysis/portfolio"
)

// separatingStarts are tried because the search ends in a local optimum. The first is no random one.
const separatingStarts = 4

// separate finds a projection in which each solver's good instances lie apart from its others: see learn.Bottleneck.
// Its axes are uncorrelated and have a deviation of one, so that distances in the picture are those that the
// classifiers see.
func separate(x [][]float64, good [][]bool, dims int, rng *rand.Rand) (*mat.Dense, error) {
	standard, deviations := centred(x), make([]float64, len(x))
	for f, column := range standard {
		deviations[f] = max(stat.StdDev(column, nil), math.SmallestNonzeroFloat32)
		floats.Scale(1/deviations[f], column)
	}
	features := matrixOf(standard)
	gram := gramOf(features)

	// The first start is a discriminant analysis. The features' small share of its error completes the axes.
	discriminant, err := pilot(standard, centred(indicators(good)), pilotSettings{dims: dims, weight: 100 * float64(len(x))})
	if err != nil {
		return nil, err
	}
	found, losses, seed := make([]*mat.Dense, separatingStarts), make([]float64, separatingStarts), rng.Uint64()
	parallel.For(separatingStarts, func(i int) {
		rng := rand.New(rand.NewPCG(seed, uint64(i)))
		start := mat.DenseCopyOf(discriminant)
		if i > 0 {
			start.Apply(func(int, int, float64) float64 { return rng.NormFloat64() / math.Sqrt(float64(len(x))) }, start)
		}
		found[i], losses[i] = learn.Bottleneck(features, good, start, rng)
	})
	a, err := orient(found[floats.MinIdx(losses)], gram)
	if err != nil {
		return nil, err
	}
	for axis, values := range project(standard, a) {
		spread := stat.StdDev(values, nil)
		for f, deviation := range deviations {
			a.Set(f, axis, a.At(f, axis)/spread/deviation)
		}
	}
	return a, nil
}

func indicators(flags [][]bool) [][]float64 {
	columns := make([][]float64, len(flags))
	for c := range flags {
		columns[c] = portfolio.Indicator(flags[c])
	}
	return columns
}
