package isa

import (
	"math"
	"slices"

	"github.com/solverfarm/solverfarm/analysis/plane"
)

// cloister returns the boundary of the space: the projection of the box that the features span, and that of the box's
// plausible corners, where strongly correlated features are at matching ends (CLOISTER; Smith-Miles and Muñoz 2023).
//
// The toolkit lists all 2ⁿ corners. But features that are tied together move as one, so both outlines are zonotopes.
// If the ties contradict each other or leave no area, the pruned boundary is the full one.
func cloister(x [][]float64, a Projection, significance, strong float64) (full, pruned plane.Ring) {
	var centre plane.Point
	arms := make([]plane.Point, len(x))
	for f, column := range x {
		low, high := slices.Min(column), slices.Max(column)
		for axis := range centre {
			centre[axis] += a[f][axis] * (high + low) / 2
			arms[f][axis] = a[f][axis] * (high - low) / 2
		}
	}
	full = plane.Zonotope(centre, arms)

	correlations := correlationMatrix(x)
	ends := make([]float64, len(x)) // ±1 against the first feature of the same group
	consistent := true
	var joint []plane.Point
	var visit func(f int, end float64)
	visit = func(f int, end float64) {
		if ends[f] != 0 {
			consistent = consistent && ends[f] == end
			return
		}
		ends[f] = end
		arm := &joint[len(joint)-1]
		arm[0], arm[1] = arm[0]+end*arms[f][0], arm[1]+end*arms[f][1]
		for g := range x {
			if r := correlations.At(f, g); math.Abs(r) > strong && correlationP(r, len(x[0])) < significance {
				visit(g, end*math.Copysign(1, r))
			}
		}
	}
	for f := range x {
		if ends[f] == 0 {
			joint = append(joint, plane.Point{})
			visit(f, 1)
		}
	}
	pruned = plane.Zonotope(centre, joint)
	if !consistent || pruned.Area() <= 1e-9*full.Area() {
		return full, full
	}
	return full, pruned
}
