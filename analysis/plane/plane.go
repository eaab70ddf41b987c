// Package plane holds the geometry of an instance space: triangulations, alpha shapes and regions with holes.
package plane

import (
	"cmp"
	"math"
	"slices"
)

// A Point is (x, y).
type Point [2]float64

func (p Point) minus(q Point) Point { return Point{p[0] - q[0], p[1] - q[1]} }

// Distance returns the distance from p to q.
func (p Point) Distance(q Point) float64 { return math.Hypot(p[0]-q[0], p[1]-q[1]) }

// turn is twice the area of the triangle, and positive if a, b, c run counter-clockwise.
// The conversions forbid fused multiplication, so that it is exactly zero when c is a or b.
func turn(a, b, c Point) float64 {
	return float64((b[0]-a[0])*(c[1]-a[1])) - float64((b[1]-a[1])*(c[0]-a[0]))
}

func compare(p, q Point) int { return cmp.Or(cmp.Compare(p[0], q[0]), cmp.Compare(p[1], q[1])) }

// Bounds returns the corners of the smallest box that holds the points. There must be some.
func Bounds(points []Point) (low, high Point) {
	low, high = points[0], points[0]
	for _, p := range points {
		low, high = Point{min(low[0], p[0]), min(low[1], p[1])}, Point{max(high[0], p[0]), max(high[1], p[1])}
	}
	return low, high
}

// A Ring is a closed polygon. Its first vertex is not repeated.
type Ring []Point

// Area is positive if the ring runs counter-clockwise, and negative otherwise.
func (r Ring) Area() float64 {
	twice := 0.0
	for i := 2; i < len(r); i++ {
		twice += turn(r[0], r[i-1], r[i])
	}
	return twice / 2
}

// Zonotope returns the outline, counter-clockwise, of all points centre ± arms[0] ± arms[1] ...
func Zonotope(centre Point, arms []Point) Ring {
	var upward []Point
	corner := centre
	for _, arm := range arms {
		if arm[1] < 0 || arm[1] == 0 && arm[0] < 0 {
			arm = Point{}.minus(arm)
		}
		if arm != (Point{}) {
			upward, corner = append(upward, arm), corner.minus(arm)
		}
	}
	slices.SortFunc(upward, func(a, b Point) int { return cmp.Compare(math.Atan2(a[1], a[0]), math.Atan2(b[1], b[0])) })
	var ring Ring
	for _, step := range []float64{2, -2} {
		for _, arm := range upward {
			ring = append(ring, corner)
			corner = Point{corner[0] + step*arm[0], corner[1] + step*arm[1]}
		}
	}
	return ring
}

// Hull returns the convex hull, counter-clockwise, by the monotone chains of Andrew (1979).
func Hull(points []Point) Ring {
	sorted := slices.SortedFunc(slices.Values(points), compare)
	var hull Ring
	for range 2 {
		var chain Ring
		for _, p := range sorted {
			for len(chain) >= 2 && turn(chain[len(chain)-2], chain[len(chain)-1], p) <= 0 {
				chain = chain[:len(chain)-1]
			}
			chain = append(chain, p)
		}
		hull = append(hull, chain[:len(chain)-1]...)
		slices.Reverse(sorted)
	}
	return hull
}
