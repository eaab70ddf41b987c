package isa

import (
	"errors"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/solverfarm/solverfarm/analysis/plane"
)

var errFlat = errors.New("the features vary in fewer directions than the space has axes: add a feature that is not a function of the others")

// A Projection maps processed features to the plane. It holds the image of each feature's unit vector.
type Projection []plane.Point

// Apply projects features, which are given by column.
func (a Projection) Apply(x [][]float64) []plane.Point {
	return pointsOf(project(x, matrixOf(coordinates(a))))
}

// project returns the coordinates by axis. The matrix has a row for each column of x, and a column for each axis.
func project(x [][]float64, a *mat.Dense) [][]float64 {
	axes := make([][]float64, a.RawMatrix().Cols)
	for axis := range axes {
		axes[axis] = make([]float64, len(x[0]))
		for f, column := range x {
			floats.AddScaled(axes[axis], a.At(f, axis), column)
		}
	}
	return axes
}

// gramOf returns WᵀW.
func gramOf(w *mat.Dense) *mat.SymDense {
	var gram mat.SymDense
	gram.SymOuterK(1, w.T())
	return &gram
}

// leadingVectors returns the first so many left singular vectors.
func leadingVectors(m mat.Matrix, count int) (*mat.Dense, error) {
	var svd mat.SVD
	if !svd.Factorize(m, mat.SVDThinU) || svd.Rank(1e-14) < count {
		return nil, errFlat
	}
	var u mat.Dense
	svd.UTo(&u)
	return mat.DenseCopyOf(u.Slice(0, u.RawMatrix().Rows, 0, count)), nil
}

// orient picks one of the projections that are equally good, since any invertible map of the space gives another:
// its axes are orthonormal, z₁ has the most spread, and each axis's largest coefficient is positive.
// gram begins with the products of the features.
func orient(a *mat.Dense, gram *mat.SymDense) (*mat.Dense, error) {
	features, dims := a.Dims()
	basis, err := leadingVectors(a, dims)
	if err != nil {
		return nil, err
	}
	var spread, oriented mat.Dense
	spread.Product(basis.T(), gram.SliceSym(0, features), basis)
	rotation, err := leadingVectors(&spread, dims)
	if err != nil {
		return nil, err
	}
	oriented.Mul(basis, rotation)
	for axis := range dims {
		column := mat.Col(nil, axis, &oriented)
		if floats.Max(column) < -floats.Min(column) {
			floats.Scale(-1, column)
			oriented.SetCol(axis, column)
		}
	}
	return &oriented, nil
}
