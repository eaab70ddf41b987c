package isa

import (
	"math"
	"slices"

	"github.com/solverfarm/solverfarm/analysis/internal/kdtree"
	"github.com/solverfarm/solverfarm/analysis/internal/parallel"
	"github.com/solverfarm/solverfarm/analysis/plane"
	"github.com/solverfarm/solverfarm/analysis/portfolio"
	"github.com/solverfarm/solverfarm/results/table"
)

// fewestVoters is the least number of instances that decide a triangle's purity: enough to outvote its corners.
const fewestVoters = 7

// trace builds the footprints (TRACE; Muñoz and Smith-Miles 2017, in the toolkit's 2020 form). It departs from the
// toolkit in three ways. A triangle's purity is judged among the instances nearest its centre, since its own corners
// are members by construction. Overlaps are resolved all at once, so the solvers' order does not matter. And there is
// no removal of slivers, whose tolerances depended on the scale.
func trace(points []plane.Point, good [][]bool, best []int, easy []bool, minPurity float64) Footprints[plane.Region] {
	n, solvers := len(points), len(good)
	members := [][]bool{portfolio.Flags(n, func(int) bool { return true }), portfolio.Flags(n, func(i int) bool { return !easy[i] })}
	members = append(members, good...)
	for s := range solvers {
		members = append(members, portfolio.Flags(n, func(i int) bool { return best[i] == s }))
	}
	tree := treeOf(coordinates(points))
	shapes, regions := make([]plane.Shape, len(members)), make([]plane.Region, len(members))
	parallel.For(len(members), func(m int) {
		own := table.Pick(points, table.Where(n, func(i int) bool { return members[m][i] }))
		shape := outline(own)
		if len(own) < n {
			shape = purify(shape, tree, members[m], max(fewestVoters, neighbourhood(len(own))), minPurity)
		}
		shapes[m], regions[m] = shape, shape.Outline()
	})
	return Footprints[plane.Region]{
		Space: regions[0], Hard: regions[1], Good: regions[2 : 2+solvers],
		Best: resolveOverlaps(shapes[2+solvers:], regions[2+solvers:], points, best),
	}
}

// neighbourhood is how many close neighbours make a point the core of a cluster.
func neighbourhood(members int) int { return max(3, min(50, (members+19)/20)) }

// outline covers each dense cluster of the points with its alpha shape.
func outline(points []plane.Point) plane.Shape {
	mesh := plane.Triangulate(points)
	if len(mesh.Triangles) == 0 {
		return nil
	}
	k := neighbourhood(len(points))
	low, high := plane.Bounds(mesh.Points)
	radius := math.Sqrt(float64(k) * (high[0] - low[0]) * (high[1] - low[1]) / (math.Pi * float64(len(mesh.Points))))
	searcher := treeOf(coordinates(mesh.Points)).Searcher()
	isCore := func(p plane.Point) bool { return searcher.Nearest(p[:], k+1, nil)[k].Squared <= radius*radius }
	var shape plane.Shape
	var earlier []*plane.Locator
	for _, cluster := range mesh.Components(radius) {
		if len(cluster) > k && slices.ContainsFunc(cluster, isCore) {
			// A cluster can lie in the filled hole of another.
			piece := without(plane.Triangulate(cluster).AlphaShape(), earlier)
			shape, earlier = append(shape, piece...), append(earlier, piece.Outline().Locator())
		}
	}
	return shape
}

// without removes the triangles that reach into any of the regions.
func without(shape plane.Shape, regions []*plane.Locator) plane.Shape {
	return slices.DeleteFunc(shape, func(t plane.Triangle) bool {
		return slices.ContainsFunc(regions, func(region *plane.Locator) bool { return region.Overlaps(t) })
	})
}

// purify removes the triangles where too few of the k nearest instances are members.
func purify(shape plane.Shape, all *kdtree.Tree, member []bool, k int, minPurity float64) plane.Shape {
	searcher := all.Searcher()
	return slices.DeleteFunc(shape, func(t plane.Triangle) bool {
		centre, members := t.Centre(), 0
		near := searcher.Nearest(centre[:], k, nil)
		for _, neighbour := range near {
			if member[neighbour.Row] {
				members++
			}
		}
		return float64(members) < minPurity*float64(len(near))
	})
}

// resolveOverlaps gives what two best footprints share to the solver that is best on more of the instances there.
// On a draw both lose it, so the footprints that are returned never overlap.
func resolveOverlaps(shapes []plane.Shape, regions []plane.Region, points []plane.Point, best []int) []plane.Region {
	locators, inside := make([]*plane.Locator, len(shapes)), make([][]bool, len(shapes))
	parallel.For(len(shapes), func(s int) {
		locators[s] = regions[s].Locator()
		inside[s] = portfolio.Flags(len(points), func(i int) bool { return locators[s].Contains(points[i]) })
	})
	resolved := make([]plane.Region, len(shapes))
	parallel.For(len(shapes), func(s int) {
		lead := make([]int, len(shapes))
		for _, i := range table.Where(len(points), func(i int) bool { return inside[s][i] }) {
			for rival := range shapes {
				if inside[rival][i] && best[i] == s {
					lead[rival]++
				} else if inside[rival][i] && best[i] == rival {
					lead[rival]--
				}
			}
		}
		rivals := table.Where(len(shapes), func(rival int) bool { return rival != s && lead[rival] <= 0 })
		resolved[s] = without(shapes[s], table.Pick(locators, rivals)).Outline()
	})
	return resolved
}
