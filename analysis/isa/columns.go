package isa

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/solverfarm/solverfarm/analysis/plane"
	"github.com/solverfarm/solverfarm/analysis/portfolio"
	"github.com/solverfarm/solverfarm/results/table"
)

// matrixOf puts columns side by side.
func matrixOf(columns [][]float64) *mat.Dense {
	m := mat.NewDense(len(columns[0]), len(columns), nil)
	for c, column := range columns {
		m.SetCol(c, column)
	}
	return m
}

// rowsOf picks the same rows from every column.
func rowsOf[T any](columns [][]T, rows []int) [][]T {
	picked := make([][]T, len(columns))
	for c, column := range columns {
		picked[c] = table.Pick(column, rows)
	}
	return picked
}

// quantile puts the k-th of n sorted values at (k − ½)/n, as MATLAB does; gonum lacks that rule.
func quantile(sorted []float64, p float64) float64 {
	place := min(max(p*float64(len(sorted))-0.5, 0), float64(len(sorted)-1))
	below := int(place)
	above := min(below+1, len(sorted)-1)
	return sorted[below] + (place-float64(below))*(sorted[above]-sorted[below])
}

// coordinates returns the points by axis.
func coordinates(points []plane.Point) [][]float64 {
	axes := [][]float64{make([]float64, len(points)), make([]float64, len(points))}
	for i, p := range points {
		axes[0][i], axes[1][i] = p[0], p[1]
	}
	return axes
}

func presentRows(values []float64) []int {
	return table.Where(len(values), func(i int) bool { return !math.IsNaN(values[i]) })
}

func incompleteRows(features []table.Column) []bool {
	return portfolio.Flags(len(features[0].Values), func(i int) bool {
		return slices.ContainsFunc(features, func(f table.Column) bool { return math.IsNaN(f.Values[i]) })
	})
}

// pointsOf returns the points that the first two axes give.
func pointsOf(axes [][]float64) []plane.Point {
	points := make([]plane.Point, len(axes[0]))
	for i := range points {
		points[i] = plane.Point{axes[0][i], axes[1][i]}
	}
	return points
}

// centred returns the columns less their means, with zero for a missing value.
func centred(columns [][]float64) [][]float64 {
	shifted := make([][]float64, len(columns))
	for c, column := range columns {
		shifted[c] = make([]float64, len(column))
		mean := stat.Mean(table.Present(column), nil)
		for i, value := range column {
			if !math.IsNaN(value) {
				shifted[c][i] = value - mean
			}
		}
	}
	return shifted
}
