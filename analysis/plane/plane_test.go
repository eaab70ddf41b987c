package plane

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// gridPoints are often repeated, collinear and cocircular. The corners make the hull a known square.
func gridPoints(t *rapid.T) (points []Point, side float64) {
	size := 1 << rapid.IntRange(1, 7).Draw(t, "size")
	side = float64(size)
	point := rapid.Custom(func(t *rapid.T) Point {
		return Point{float64(rapid.IntRange(0, size).Draw(t, "x")), float64(rapid.IntRange(0, size).Draw(t, "y"))}
	})
	return append(rapid.SliceOfN(point, 0, 120).Draw(t, "points"), Point{}, Point{side, 0}, Point{0, side}, Point{side, side}), side
}

func area(shape Shape) (sum float64) {
	for _, t := range shape {
		sum += Ring(t[:]).Area()
	}
	return sum
}

func TestTriangulationIsDelaunay(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		points, side := gridPoints(t)
		mesh := Triangulate(points)
		var all Shape
		for i := range mesh.Triangles {
			c := mesh.Triangle(i)
			all = append(all, c)
			if turn(c[0], c[1], c[2]) <= 0 || slices.ContainsFunc(points, func(p Point) bool { return inCircle(c[0], c[1], c[2], p) }) {
				t.Fatalf("%v is not a Delaunay triangle", c)
			}
		}
		if area(all) != side*side || len(mesh.Points)-len(mesh.Edges)+len(mesh.Triangles) != 1 {
			t.Fatalf("the triangles cover %g of %g", area(all), side*side)
		}
		shape := mesh.AlphaShape()
		locator := shape.Outline().Locator()
		if i := slices.IndexFunc(points, func(p Point) bool { return !locator.Contains(p) }); i >= 0 {
			t.Fatalf("the alpha shape misses %v", points[i])
		}
	})
}

func TestOutlineOfAnyTriangles(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		points, _ := gridPoints(t)
		mesh := Triangulate(points)
		taken := rapid.SliceOfN(rapid.Bool(), len(mesh.Triangles), len(mesh.Triangles)).Draw(t, "taken")
		var shape Shape
		for i, take := range taken {
			if take {
				shape = append(shape, mesh.Triangle(i))
			}
		}
		region := shape.Outline()
		if region.Area() != area(shape) {
			t.Fatalf("the rings hold %g and the triangles %g", region.Area(), area(shape))
		}
		locator := region.Locator()
		for i, take := range taken {
			if c := mesh.Triangle(i); locator.Contains(c.Centre()) != take || locator.Overlaps(c) != take {
				t.Fatalf("%v is inside: %t", c, take)
			}
		}
	})
}

func TestPointsOnALine(t *testing.T) {
	mesh := Triangulate([]Point{{0, 0}, {1, 1}, {2, 2}, {2, 2}, {7, 7}, {8, 8}})
	if components := mesh.Components(1.5); len(mesh.AlphaShape()) != 0 || len(components) != 2 || len(components[0]) != 3 {
		t.Errorf("triangles %v, components %v", mesh.Triangles, components)
	}
}

func TestOverlapWithNoCornerInside(t *testing.T) {
	strip := Region{{{-5, 1}, {5, 1}, {5, 1.1}, {-5, 1.1}}}.Locator()
	if !strip.Overlaps(Triangle{{0, 0}, {1, 9}, {-1, 9}}) || strip.Overlaps(Triangle{{0, 0}, {1, 1}, {-1, 1}}) {
		t.Error("crossing must count as overlap, and touching must not")
	}
}

func TestZonotope(t *testing.T) {
	if ring := Zonotope(Point{5, 5}, []Point{{1, 0}, {0, -1}, {-1, -1}, {}}); len(ring) != 6 || math.Abs(ring.Area()-12) > 1e-12 {
		t.Errorf("got %v with area %g", ring, ring.Area())
	}
}
