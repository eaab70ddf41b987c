package isa

import (
	"gonum.org/v1/gonum/floats"

	"github.com/solverfarm/solverfarm/analysis/internal/kdtree"
	"github.com/solverfarm/solverfarm/analysis/plane"
	"github.com/solverfarm/solverfarm/analysis/solid"
)

// places find the instances that lie in a triangle or a tetrahedron.
type places struct {
	axes [][]float64
	tree *kdtree.Tree
}

func newPlaces(axes [][]float64) places { return places{axes, treeOf(axes)} }

func (p places) flat(row int) plane.Point { return plane.Point{p.axes[0][row], p.axes[1][row]} }

func (p places) deep(row int) solid.Point {
	return solid.Point{p.axes[0][row], p.axes[1][row], p.axes[2][row]}
}

// A survey lists the rows that speak for a triangle or a tetrahedron.
type survey struct {
	inside []int // or on its boundary
	near   []int // nearest to its centre, and enough to outvote its corners
}

func (p places) ofTriangle(t plane.Triangle, searcher *kdtree.Searcher) survey {
	return surveyOf(searcher, func(row int) bool { return t.Contains(p.flat(row)) }, t[0][:], t[1][:], t[2][:])
}

func (p places) ofTetrahedron(t solid.Tetrahedron, searcher *kdtree.Searcher) survey {
	return surveyOf(searcher, func(row int) bool { return t.Contains(p.deep(row)) }, t[0][:], t[1][:], t[2][:], t[3][:])
}

func surveyOf(searcher *kdtree.Searcher, contains func(row int) bool, corners ...[]float64) survey {
	centre := make([]float64, len(corners[0]))
	for _, corner := range corners {
		floats.AddScaled(centre, 1/float64(len(corners)), corner)
	}
	radius := 0.0
	for _, corner := range corners {
		radius = max(radius, floats.Distance(centre, corner, 2))
	}
	var s survey
	for _, found := range searcher.Within(centre, radius*(1+1e-9), contains) {
		s.inside = append(s.inside, found.Row)
	}
	for _, found := range searcher.Nearest(centre, 2*len(corners)+1, nil) {
		s.near = append(s.near, found.Row)
	}
	return s
}
