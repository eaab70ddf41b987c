// Package solid holds the geometry of an instance space with three axes: tetrahedra, and the bodies that they make up.
package solid

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/solverfarm/solverfarm/analysis/plane"
)

// A Point is (x, y, z).
type Point [3]float64

func (p Point) vector() r3.Vec { return r3.Vec{X: p[0], Y: p[1], Z: p[2]} }

// height is six times the volume of the tetrahedron, and positive if a, b, c run counter-clockwise as seen from d.
func height(a, b, c, d Point) float64 {
	origin := a.vector()
	return r3.Dot(r3.Cross(r3.Sub(b.vector(), origin), r3.Sub(c.vector(), origin)), r3.Sub(d.vector(), origin))
}

// A Tetrahedron has its corners in any order.
type Tetrahedron [4]Point

// Volume returns the volume.
func (t Tetrahedron) Volume() float64 { return math.Abs(height(t[0], t[1], t[2], t[3])) / 6 }

// Contains reports whether p lies in the tetrahedron or on its surface. A flat one contains only its corners.
func (t Tetrahedron) Contains(p Point) bool {
	if slices.Contains(t[:], p) {
		return true
	}
	whole := height(t[0], t[1], t[2], t[3])
	for corner := range t {
		part := t
		part[corner] = p
		if whole == 0 || height(part[0], part[1], part[2], part[3])/whole < -1e-9 {
			return false
		}
	}
	return true
}

// sphere returns the sphere through the corners. That of a flat tetrahedron has an infinite radius.
func (t Tetrahedron) sphere() (centre r3.Vec, squaredRadius float64) {
	origin := t[0].vector()
	a, b, c := r3.Sub(t[1].vector(), origin), r3.Sub(t[2].vector(), origin), r3.Sub(t[3].vector(), origin)
	sum := r3.Add(r3.Add(r3.Scale(r3.Norm2(a), r3.Cross(b, c)), r3.Scale(r3.Norm2(b), r3.Cross(c, a))), r3.Scale(r3.Norm2(c), r3.Cross(a, b)))
	divisor := 2 * r3.Dot(a, r3.Cross(b, c))
	if divisor == 0 {
		return origin, math.Inf(1)
	}
	offset := r3.Scale(1/divisor, sum)
	return r3.Add(origin, offset), r3.Norm2(offset)
}

// A Body is a set of tetrahedra that do not overlap.
type Body struct {
	Corners    []Point  `json:"corners"`
	Tetrahedra [][4]int `json:"tetrahedra"` // indices into Corners
}

// Tetrahedron returns the one with the given index.
func (b Body) Tetrahedron(i int) Tetrahedron {
	at := b.Tetrahedra[i]
	return Tetrahedron{b.Corners[at[0]], b.Corners[at[1]], b.Corners[at[2]], b.Corners[at[3]]}
}

// Volume returns the volume.
func (b Body) Volume() float64 {
	volume := 0.0
	for i := range b.Tetrahedra {
		volume += b.Tetrahedron(i).Volume()
	}
	return volume
}

// Valid reports whether a body that was read from a file has all the corners that it names.
func (b Body) Valid() bool {
	return !slices.ContainsFunc(b.Tetrahedra, func(at [4]int) bool { return slices.Min(at[:]) < 0 || slices.Max(at[:]) >= len(b.Corners) })
}

// A Face is a triangle that runs counter-clockwise as seen from outside.
type Face [3]Point

// Surface returns the faces that belong to only one of the tetrahedra.
func (b Body) Surface() []Face {
	var faces []Face
	for _, s := range outerSides(b.Tetrahedra) {
		face := Face{b.Corners[s.corners[0]], b.Corners[s.corners[1]], b.Corners[s.corners[2]]}
		if height(face[0], face[1], face[2], b.Corners[s.opposite]) > 0 {
			face[0], face[1] = face[1], face[0]
		}
		faces = append(faces, face)
	}
	return faces
}

// A side is a face of a tetrahedron, with its corners in rising order.
type side struct {
	corners  [3]int
	opposite int
}

// outerSides returns the sides that no two of the tetrahedra share.
func outerSides(tetrahedra [][4]int) []side {
	var sides []side
	uses := map[[3]int]int{}
	for _, at := range tetrahedra {
		slices.Sort(at[:])
		for _, s := range []side{
			{[3]int{at[1], at[2], at[3]}, at[0]}, {[3]int{at[0], at[2], at[3]}, at[1]},
			{[3]int{at[0], at[1], at[3]}, at[2]}, {[3]int{at[0], at[1], at[2]}, at[3]},
		} {
			sides = append(sides, s)
			uses[s.corners]++
		}
	}
	return slices.DeleteFunc(sides, func(s side) bool { return uses[s.corners] > 1 })
}

// A View holds the two directions that a picture shows as right and up. They are orthonormal.
type View [2]Point

// Front looks along the third axis.
func Front() View { return View{{1, 0, 0}, {0, 1, 0}} }

// Show returns where a point lies in the picture.
func (v View) Show(p Point) plane.Point {
	return plane.Point{r3.Dot(v[0].vector(), p.vector()), r3.Dot(v[1].vector(), p.vector())}
}

// Depth returns the direction towards the viewer.
func (v View) Depth() Point {
	towards := r3.Cross(v[0].vector(), v[1].vector())
	return Point{towards.X, towards.Y, towards.Z}
}

// Shadow returns the outline of the faces that are turned towards the viewer. It is for drawing: where one part of the
// body hides another, its rings overlap.
func (b Body) Shadow(v View) plane.Region {
	var visible plane.Shape
	for _, face := range b.Surface() {
		triangle := plane.Triangle{v.Show(face[0]), v.Show(face[1]), v.Show(face[2])}
		if plane.Ring(triangle[:]).Area() > 0 {
			visible = append(visible, triangle)
		}
	}
	return visible.Outline()
}
