package isa

import (
	"cmp"
	"slices"
	"sort"

	"github.com/solverfarm/solverfarm/analysis/internal/disjoint"
	"github.com/solverfarm/solverfarm/analysis/learn"
	"github.com/solverfarm/solverfarm/analysis/plane"
	"github.com/solverfarm/solverfarm/analysis/portfolio"
	"github.com/solverfarm/solverfarm/analysis/solid"
	"github.com/solverfarm/solverfarm/results/table"
)

const (
	// mostCorners bounds the instances from which one footprint is built. Its purity is counted on all.
	mostCorners = 3000
	// tighteningSteps divide the way from the loosest alpha shape to none.
	tighteningSteps = 50
	// leastPiece is the share of a footprint under which a piece of it is dropped.
	leastPiece = 0.05
)

// trace3 builds the footprints (TRACE3; Simpson, Muñoz, Kandanaarachchi and Campello 2025). Each is an alpha shape of
// the instances that are expected to bear it out and do, tightened until it is pure enough. The whole space is the
// convex hull. In three dimensions it returns the bodies too, and the regions are their shadows.
//
// Departures: a cell is dropped first if the instances in it or around it are impure. Otherwise a solver that is good on
// most instances would get nearly the whole space, and one that is good at random a web between its instances.
// A footprint has at most mostCorners corners, and pieces that share a corner count as one.
func trace3(axes [][]float64, expected, measured Footprints[[]bool], o Options) (Footprints[plane.Region], *Footprints[solid.Body]) {
	t := tracer{places: newPlaces(axes), options: o, expected: expected.list(), agreeing: measured.list()}
	solvers := len(measured.Good)
	if len(axes) == 2 {
		return t.regions(solvers), nil
	}
	bodies := t.bodies(solvers)
	list := bodies.list()
	return eachFootprint(solvers, func(i int) plane.Region { return list[i].Shadow(solid.Front()) }), &bodies
}

// A tracer has, by footprint and row, whether the row is expected to bear the footprint out, and whether it does.
type tracer struct {
	places
	options            Options
	expected, agreeing [][]bool
}

// corners returns the rows from which a footprint is built.
func (t tracer) corners(footprint int) []int {
	rows := table.Where(len(t.axes[0]), func(row int) bool { return t.expected[footprint][row] && t.agreeing[footprint][row] })
	if len(rows) < t.options.MinInstances {
		return nil
	}
	return table.Pick(rows, learn.Sample(len(rows), mostCorners, t.options.random(cornerStream)))
}

func (t tracer) regions(solvers int) Footprints[plane.Region] {
	points := pointsOf(t.axes)
	hull := plane.Region{plane.Hull(points)}
	return eachFootprint(solvers, func(footprint int) plane.Region {
		if footprint == 0 {
			return hull
		}
		mesh, searcher := plane.Triangulate(table.Pick(points, t.corners(footprint))), t.tree.Searcher()
		cells := make([]cell, len(mesh.Triangles))
		for i := range cells {
			triangle := mesh.Triangle(i)
			cells[i] = cell{index: i, corners: mesh.Triangles[i][:], radius: triangle.Circumradius(), size: plane.Ring(triangle[:]).Area()}
		}
		cells = loosestShape(cells, len(mesh.Points))
		for i := range cells {
			cells[i].survey = t.ofTriangle(mesh.Triangle(cells[i].index), searcher)
		}
		var shape plane.Shape
		for _, c := range t.tighten(cells, len(mesh.Points), t.agreeing[footprint], hull.Area()) {
			shape = append(shape, mesh.Triangle(c.index))
		}
		return shape.Outline()
	})
}

func (t tracer) bodies(solvers int) Footprints[solid.Body] {
	points := make([]solid.Point, len(t.axes[0]))
	for row := range points {
		points[row] = t.deep(row)
	}
	hull, _ := solid.Triangulate(solid.Extremes(points))
	return eachFootprint(solvers, func(footprint int) solid.Body {
		if footprint == 0 {
			return hull
		}
		mesh, radii := solid.Triangulate(table.Pick(points, t.corners(footprint)))
		cells, searcher := make([]cell, len(radii)), t.tree.Searcher()
		for i := range cells {
			cells[i] = cell{index: i, corners: mesh.Tetrahedra[i][:], radius: radii[i], size: mesh.Tetrahedron(i).Volume()}
		}
		cells = loosestShape(cells, len(mesh.Corners))
		for i := range cells {
			cells[i].survey = t.ofTetrahedron(mesh.Tetrahedron(cells[i].index), searcher)
		}
		body := solid.Body{Corners: mesh.Corners}
		for _, c := range t.tighten(cells, len(mesh.Corners), t.agreeing[footprint], hull.Volume()) {
			body.Tetrahedra = append(body.Tetrahedra, mesh.Tetrahedra[c.index])
		}
		return body
	})
}

// A cell is a triangle or a tetrahedron of a Delaunay mesh.
type cell struct {
	index        int // in the mesh
	corners      []int
	radius, size float64
	survey
}

// loosestShape sorts the cells by radius, and returns those from which tightening starts.
//
// It finds the radius at which nearly all corners have joined large pieces. Merely touching them would not do: repetitions
// touch each other at once, and one stray corner would stretch the shape across empty space. It then goes further, since
// that radius leaves a third of an evenly filled region in holes.
func loosestShape(cells []cell, corners int) []cell {
	const nearlyAll, further, fewestCorners = 0.95, 2.5, 12
	slices.SortStableFunc(cells, func(a, b cell) int { return cmp.Compare(a.radius, b.radius) })
	large := min(corners, max(fewestCorners, int(leastPiece*float64(corners))))
	joined := func(count int) bool {
		pieces, sizes, inLarge := piecesOf(cells[:count], corners), make([]int, corners), 0
		for corner := range corners {
			sizes[pieces.Root(corner)]++
		}
		for _, size := range sizes {
			if size >= large {
				inLarge += size
			}
		}
		return float64(inLarge) >= nearlyAll*float64(corners)
	}
	needed := sort.Search(len(cells), joined)
	if needed == 0 {
		return nil
	}
	radius := further * cells[needed-1].radius
	return slices.DeleteFunc(cells, func(c cell) bool { return c.radius > radius })
}

// piecesOf joins the corners of each cell.
func piecesOf(cells []cell, corners int) disjoint.Sets {
	pieces := disjoint.New(corners)
	for _, c := range cells {
		for _, corner := range c.corners[1:] {
			pieces.Join(c.corners[0], corner)
		}
	}
	return pieces
}

// tighten drops the impure cells, and then those with the largest radii until the rest are pure enough as a whole.
// It returns nil if too little is left.
func (t tracer) tighten(cells []cell, corners int, agrees []bool, wholeSize float64) []cell {
	o := t.options
	impure := func(rows []int) bool {
		return float64(portfolio.Count(table.Pick(agrees, rows))) < o.MinPurity*float64(len(rows))
	}
	cells = slices.DeleteFunc(cells, func(c cell) bool { return impure(c.inside) || impure(c.near) })
	for step := tighteningSteps; step > 0; step-- {
		shape := withoutSmallPieces(cells[:len(cells)*step/tighteningSteps], corners)
		e := extent{inside: make([]bool, len(agrees))}
		for _, c := range shape {
			e.size += c.size
			for _, row := range c.inside {
				e.inside[row] = true
			}
		}
		if e.size < o.MinAreaShare*wholeSize {
			break
		}
		if c := e.cover(agrees, Coverage{}); c.Instances >= o.MinInstances && c.Purity >= o.MinPurity {
			return shape
		}
	}
	return nil
}

func withoutSmallPieces(cells []cell, corners int) []cell {
	pieces := piecesOf(cells, corners)
	sizes, total := make([]float64, corners), 0.0
	for _, c := range cells {
		sizes[pieces.Root(c.corners[0])] += c.size
		total += c.size
	}
	return slices.DeleteFunc(slices.Clone(cells), func(c cell) bool { return sizes[pieces.Root(c.corners[0])] < leastPiece*total })
}
