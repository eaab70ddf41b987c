package isa

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// pilotSettings say what pilot minimises.
type pilotSettings struct {
	dims     int
	weight   float64 // of the results' squared errors, against 1 for the features'
	analytic bool
}

// pilot finds the projection from which features and results are best recovered by linear maps (PILOT; Muñoz,
// Villanova, Baatar and Smith-Miles 2018). The toolkit searches for it from random starts, but it is a reduced-rank
// regression (Izenman 1975) and has a closed form. Missing results are left out of the error, by filling them with
// their reconstruction until that settles.
func pilot(x, y [][]float64, settings pilotSettings) (*mat.Dense, error) {
	w := matrixOf(slices.Concat(x, y))
	cells, width := w.RawMatrix().Data, w.RawMatrix().Cols
	var missing []int
	for i, value := range cells {
		if math.IsNaN(value) {
			cells[i] = 0
			missing = append(missing, i)
		} else if i%width >= len(x) {
			cells[i] *= math.Sqrt(settings.weight)
		}
	}
	const rounds = 20
	for round := 0; ; round++ {
		gram := gramOf(w)
		a, v, err := reducedRank(gram, len(x), settings)
		if err != nil {
			return nil, err
		}
		if missing == nil || round == rounds {
			return orient(a, gram)
		}
		z := matrixOf(project(x, a))
		for _, i := range missing {
			cells[i] = floats.Dot(z.RawRowView(i/width), v.RawRowView(i%width))
		}
	}
}

// reducedRank returns A (n×dims) and V with W ≈ X·A·Vᵀ, given WᵀW, where X is the first n columns of W.
// The toolkit's analytic method takes V from W itself rather than from the part of W that X explains.
func reducedRank(gram *mat.SymDense, n int, settings pilotSettings) (a, v *mat.Dense, err error) {
	m := gram.SymmetricDim()
	xw := mat.DenseCopyOf(gram).Slice(0, n, 0, m)
	coefficients, rank := leastSquares(gram.SliceSym(0, n), xw)
	if rank < settings.dims {
		return nil, nil, errFlat
	}
	var explained mat.Dense
	if settings.analytic {
		explained.CloneFrom(gram)
	} else {
		explained.Mul(xw.T(), coefficients)
	}
	v, err = leadingVectors(&explained, settings.dims)
	if err != nil {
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
	rank = svd.Rank(1e-12)
	if rank == 0 {
		return nil, 0
	}
	coefficients = new(mat.Dense)
	svd.SolveTo(coefficients, xy, rank)
	return coefficients, rank
}

// reconstruction returns PILOT's objective, the mean squared error of recovering the columns from the coordinates, and
// each column's squared correlation with what is recovered.
func reconstruction(axes, columns [][]float64) (meanError float64, rSquared []float64) {
	rSquared = make([]float64, len(columns))
	for c, column := range columns {
		fit := regress(axes, column)
		if len(fit.observed) < 2 {
			continue
		}
		meanError += fit.squaredError / float64(len(fit.observed)*len(columns))
		if r := stat.Correlation(fit.observed, fit.fitted, nil); !math.IsNaN(r) {
			rSquared[c] = r * r
		}
	}
	return meanError, rSquared
}
