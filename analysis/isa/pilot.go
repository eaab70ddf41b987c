package isa

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/solverfarm/solverfarm/analysis/plane"
)

var errFlat = errors.New("the features vary in one direction only, and a plane needs two: add a feature that is not a function of the others")

// A Projection maps processed features to the plane. It holds the image of each feature's unit vector.
type Projection []plane.Point

// Apply projects features, which are given by column.
func (a Projection) Apply(x [][]float64) []plane.Point {
	points := make([]plane.Point, len(x[0]))
	for f, column := range x {
		for i, value := range column {
			points[i][0] += a[f][0] * value
			points[i][1] += a[f][1] * value
		}
	}
	return points
}

// pilot finds the projection from whose plane features and performance are best recovered by linear maps (PILOT;
// Muñoz, Villanova, Baatar and Smith-Miles 2018). The toolkit searches for it from random starts, but it is a
// reduced-rank regression (Izenman 1975) and has a closed form. Missing performance cells are left out of the error,
// by filling them with their reconstruction until that settles.
func pilot(x, y [][]float64, analytic bool) (Projection, error) {
	w := matrixOf(slices.Concat(x, y))
	cells := w.RawMatrix().Data
	var missing []int
	for i, value := range cells {
		if math.IsNaN(value) {
			cells[i], missing = 0, append(missing, i)
		}
	}
	const rounds = 20
	for round := 0; ; round++ {
		var gram mat.SymDense
		gram.SymOuterK(1, w.T())
		a, v, err := reducedRank(&gram, len(x), analytic)
		if err != nil {
			return nil, err
		}
		if missing == nil || round == rounds {
			return orient(a, &gram)
		}
		z := projectionOf(a).Apply(x)
		for _, i := range missing {
			p, column := z[i/w.RawMatrix().Cols], i%w.RawMatrix().Cols
			cells[i] = p[0]*v.At(column, 0) + p[1]*v.At(column, 1)
		}
	}
}

// reducedRank returns A (n×2) and V with W ≈ X·A·Vᵀ, given WᵀW, where X is the first n columns of W.
// The toolkit's analytic method takes V from W itself rather than from the part of W that X explains.
func reducedRank(gram *mat.SymDense, n int, analytic bool) (a, v *mat.Dense, err error) {
	m := gram.SymmetricDim()
	xw := mat.DenseCopyOf(gram).Slice(0, n, 0, m)
	coefficients, rank := leastSquares(gram.SliceSym(0, n), xw)
	if rank < 2 {
		return nil, nil, errFlat
	}
	var explained mat.Dense
	if explained.Mul(xw.T(), coefficients); analytic {
		explained.Copy(gram)
	}
	if v, err = leadingPair(&explained); err != nil {
		return nil, nil, err
	}
	a = new(mat.Dense)
	a.Mul(coefficients, v)
	return a, v, nil
}

// leastSquares solves the normal equations with a pseudo-inverse, so that collinear columns do no harm.
func leastSquares(xx, xy mat.Matrix) (coefficients *mat.Dense, rank int) {
	var svd mat.SVD
	if !svd.Factorize(xx, mat.SVDThin) {
		return nil, 0
	}
	if rank = svd.Rank(1e-12); rank == 0 {
		return nil, 0
	}
	coefficients = new(mat.Dense)
	svd.SolveTo(coefficients, xy, rank)
	return coefficients, rank
}

// leadingPair returns the first two left singular vectors.
func leadingPair(m mat.Matrix) (*mat.Dense, error) {
	var svd mat.SVD
	if !svd.Factorize(m, mat.SVDThinU) || svd.Rank(1e-14) < 2 {
		return nil, errFlat
	}
	var u mat.Dense
	svd.UTo(&u)
	return mat.DenseCopyOf(u.Slice(0, u.RawMatrix().Rows, 0, 2)), nil
}

// orient picks one of the projections that are equally good, since any invertible map of the plane gives another:
// its axes are orthonormal, z₁ has the most spread, and each axis's largest coefficient is positive.
func orient(a *mat.Dense, gram *mat.SymDense) (Projection, error) {
	basis, err := leadingPair(a)
	if err != nil {
		return nil, err
	}
	var spread, oriented mat.Dense
	spread.Product(basis.T(), gram.SliceSym(0, a.RawMatrix().Rows), basis)
	rotation, err := leadingPair(&spread)
	if err != nil {
		return nil, err
	}
	oriented.Mul(basis, rotation)
	for axis := range 2 {
		if column := mat.Col(nil, axis, &oriented); floats.Max(column) < -floats.Min(column) {
			floats.Scale(-1, column)
			oriented.SetCol(axis, column)
		}
	}
	return projectionOf(&oriented), nil
}

func projectionOf(a *mat.Dense) Projection {
	projection := make(Projection, a.RawMatrix().Rows)
	for f := range projection {
		projection[f] = plane.Point(a.RawRowView(f))
	}
	return projection
}

// reconstruction returns PILOT's objective, the mean squared error of recovering the columns from the points, and each
// column's squared correlation with what is recovered.
func reconstruction(points []plane.Point, columns [][]float64) (meanError float64, rSquared []float64) {
	for _, column := range columns {
		fit := regress(coordinates(points), column)
		r := 0.0
		if len(fit.observed) > 1 {
			meanError += fit.squaredError / float64(len(fit.observed)*len(columns))
			if r = stat.Correlation(fit.observed, fit.fitted, nil); math.IsNaN(r) {
				r = 0
			}
		}
		rSquared = append(rSquared, r*r)
	}
	return meanError, rSquared
}
