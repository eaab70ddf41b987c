package solid

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"
)

// Triangulate returns the Delaunay tetrahedra of the points, and the radius of the sphere through each one's corners.
//
// It inserts one point after another (Bowyer 1981; Watson 1981). Each insertion tests every sphere, which is quick
// enough for a few thousand points. In place of exact predicates, the spheres are those of slightly shaken points, so
// that no five lie on one sphere. A few flat tetrahedra on the hull may be missing.
func Triangulate(points []Point) (body Body, radii []float64) {
	body.Corners = slices.Clone(points)
	slices.SortFunc(body.Corners, func(p, q Point) int { return slices.Compare(p[:], q[:]) })
	body.Corners = slices.Compact(body.Corners)
	n := len(body.Corners)
	if n < 4 {
		return body, nil
	}
	sites, span := shaken(body.Corners)
	const far = 1000
	sites = append(sites, Point{far, far, far}, Point{far, -far, -far}, Point{-far, far, -far}, Point{-far, -far, far})
	cells := []cell{newCell(sites, [4]int{n, n + 1, n + 2, n + 3})}
	for _, site := range rand.New(rand.NewPCG(1, 2)).Perm(n) {
		cells = insert(cells, sites, site)
	}
	for _, c := range cells {
		if slices.Max(c.corners[:]) < n {
			body.Tetrahedra = append(body.Tetrahedra, c.corners)
			radii = append(radii, span*math.Sqrt(c.squaredRadius))
		}
	}
	return body, radii
}

// shaken moves the points into the unit cube, each a little off its place. It also returns the length that became one.
func shaken(points []Point) (sites []Point, span float64) {
	const shake = 1e-5
	low := points[0]
	for _, p := range points {
		low = Point{min(low[0], p[0]), min(low[1], p[1]), min(low[2], p[2])}
	}
	for _, p := range points {
		span = max(span, p[0]-low[0], p[1]-low[1], p[2]-low[2])
	}
	rng := rand.New(rand.NewPCG(1, 1))
	sites = make([]Point, len(points))
	for i, p := range points {
		for axis := range p {
			sites[i][axis] = (p[axis]-low[axis])/span + shake*rng.Float64()
		}
	}
	return sites, span
}

// A cell is a tetrahedron of sites, with the sphere through them.
type cell struct {
	corners       [4]int
	centre        r3.Vec
	squaredRadius float64
}

func newCell(sites []Point, at [4]int) cell {
	centre, squaredRadius := Tetrahedron{sites[at[0]], sites[at[1]], sites[at[2]], sites[at[3]]}.sphere()
	return cell{at, centre, squaredRadius}
}

// insert removes the cells whose spheres hold the site, and joins the site to the walls of the cavity that they leave.
func insert(cells []cell, sites []Point, site int) []cell {
	var cavity [][4]int
	place := sites[site].vector()
	for i := len(cells) - 1; i >= 0; i-- {
		if r3.Norm2(r3.Sub(place, cells[i].centre)) < cells[i].squaredRadius {
			cavity = append(cavity, cells[i].corners)
			cells[i] = cells[len(cells)-1]
			cells = cells[:len(cells)-1]
		}
	}
	for _, wall := range outerSides(cavity) {
		cells = append(cells, newCell(sites, [4]int{wall.corners[0], wall.corners[1], wall.corners[2], site}))
	}
	return cells
}

// Extremes returns the points that lie farthest in each of many directions. Their convex hull is nearly that of all.
func Extremes(points []Point) []Point {
	const directions = 1000
	rng := rand.New(rand.NewPCG(1, 3))
	extremes := make([]Point, directions)
	for d := range extremes {
		direction := r3.Vec{X: rng.NormFloat64(), Y: rng.NormFloat64(), Z: rng.NormFloat64()}
		farthest := math.Inf(-1)
		for _, p := range points {
			if reach := r3.Dot(direction, p.vector()); reach > farthest {
				extremes[d], farthest = p, reach
			}
		}
	}
	return extremes
}
