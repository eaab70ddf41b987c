package isa

import (
	"gonum.org/v1/gonum/mat"

	"github.com/solverfarm/solverfarm/analysis/solid"
	"github.com/solverfarm/solverfarm/results/table"
)

// A Viewpoint shows a space of three dimensions as the plane from which some solvers' results are best recovered
// (Simpson, Muñoz, Kandanaarachchi and Campello 2025).
type Viewpoint struct {
	Solvers []int      `json:"solvers"`
	View    solid.View `json:"view"`
}

// bestView is PILOT from the three axes to two. The results of one solver fix only one direction, and the axes' small
// share of the error then chooses the other for its spread.
func bestView(axes, results [][]float64) (solid.View, error) {
	const resultWeight = 1e4
	a, err := pilot(centred(axes), centred(results), pilotSettings{dims: 2, weight: resultWeight})
	if err != nil {
		return solid.View{}, err
	}
	return solid.View{solid.Point(mat.Col(nil, 0, a)), solid.Point(mat.Col(nil, 1, a))}, nil
}

// turnToBestView rotates a projection so that its first two axes are the best view of all solvers' results.
func turnToBestView(a *mat.Dense, x, results [][]float64) (*mat.Dense, error) {
	view, err := bestView(project(x, a), results)
	if err != nil {
		return nil, err
	}
	depth := view.Depth()
	var turned mat.Dense
	turned.Mul(a, matrixOf([][]float64{view[0][:], view[1][:], depth[:]}))
	return &turned, nil
}

// viewpoints returns one for each of the options' groups, or else for each solver.
func viewpoints(axes, results [][]float64, o Options) ([]Viewpoint, error) {
	groups := o.ViewGroups
	if len(groups) == 0 {
		for s := range results {
			groups = append(groups, []int{s + 1})
		}
	}
	points := make([]Viewpoint, len(groups))
	for g, numbers := range groups {
		for _, number := range numbers {
			points[g].Solvers = append(points[g].Solvers, number-1)
		}
		view, err := bestView(axes, table.Pick(results, points[g].Solvers))
		if err != nil {
			return nil, err
		}
		points[g].View = view
	}
	return points, nil
}
