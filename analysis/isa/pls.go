package isa

import "gonum.org/v1/gonum/mat"

// partialLeastSquares finds uncorrelated axes, each of which has the most covariance with the results (SIMPLS; de Jong
// 1993). Unlike PILOT it inverts no matrix, so it bears many correlated features. A missing result counts as the mean.
func partialLeastSquares(x, y [][]float64, dims int) (*mat.Dense, error) {
	features := matrixOf(centred(x))
	gram := gramOf(features)
	var covariance mat.Dense
	covariance.Mul(features.T(), matrixOf(centred(y)))

	weights := mat.NewDense(len(x), dims, nil)
	var loadings []*mat.VecDense // orthonormal
	for axis := range dims {
		direction, err := leadingVectors(&covariance, 1)
		if err != nil {
			return nil, err
		}
		weights.SetCol(axis, direction.RawMatrix().Data)

		loading := new(mat.VecDense)
		loading.MulVec(gram, direction.ColView(0))
		for _, earlier := range loadings {
			loading.AddScaledVec(loading, -mat.Dot(loading, earlier), earlier)
		}
		length := loading.Norm(2)
		if length == 0 {
			return nil, errFlat
		}
		loading.ScaleVec(1/length, loading)
		loadings = append(loadings, loading)

		// Without its part along the loading, the covariance yields a next axis that is uncorrelated with this one.
		var along mat.VecDense
		along.MulVec(covariance.T(), loading)
		covariance.RankOne(&covariance, -1, loading, &along)
	}
	return orient(weights, gram)
}
