package solid

import (
	"math"
	"math/rand/v2"
	"testing"
)

func cube(inside int, rng *rand.Rand) []Point {
	var points []Point
	for corner := range 8 {
		points = append(points, Point{float64(corner & 1), float64(corner >> 1 & 1), float64(corner >> 2)})
	}
	for range inside {
		points = append(points, Point{0.1 + 0.8*rng.Float64(), 0.1 + 0.8*rng.Float64(), 0.1 + 0.8*rng.Float64()})
	}
	return points
}

// On a lattice many points share a plane or a sphere.
func lattice() []Point {
	var points []Point
	for i := range 2 * 125 {
		points = append(points, Point{float64(i%5) / 4, float64(i/5%5) / 4, float64(i/25%5) / 4})
	}
	return points
}

func TestTetrahedraFillTheHullOnce(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for name, points := range map[string][]Point{"random": cube(300, rng), "lattice": lattice(), "extremes": Extremes(cube(300, rng))} {
		body, _ := Triangulate(points)
		if volume := body.Volume(); math.Abs(volume-1) > 1e-9 || !body.Valid() {
			t.Errorf("%s: the volume is %g", name, volume)
		}
		for range 200 {
			p, holders := Point{rng.Float64(), rng.Float64(), rng.Float64()}, 0
			for i := range body.Tetrahedra {
				if body.Tetrahedron(i).Contains(p) {
					holders++
				}
			}
			if holders != 1 {
				t.Fatalf("%s: %v lies in %d tetrahedra", name, p, holders)
			}
		}
	}
}

func TestNoPointLiesInASphere(t *testing.T) {
	body, radii := Triangulate(cube(100, rand.New(rand.NewPCG(2, 1)))[8:])
	for i, radius := range radii {
		centre, squared := body.Tetrahedron(i).sphere()
		if radius > 1 {
			continue // Shaking moves the centre of a large sphere far.
		}
		if math.Abs(math.Sqrt(squared)/radius-1) > 0.02 {
			t.Errorf("the radius is %g, and %g is reported", math.Sqrt(squared), radius)
		}
		for _, p := range body.Corners {
			if math.Hypot(math.Hypot(p[0]-centre.X, p[1]-centre.Y), p[2]-centre.Z) < 0.99*radius {
				t.Fatalf("%v lies in the sphere of %v", p, body.Tetrahedron(i))
			}
		}
	}
}

func TestTheShadowOfACube(t *testing.T) {
	body, _ := Triangulate(cube(50, rand.New(rand.NewPCG(3, 1))))
	half := math.Sqrt(0.5)
	for view, want := range map[View]float64{Front(): 1, {{half, 0, half}, {0, 1, 0}}: math.Sqrt2} {
		if got := body.Shadow(view).Area(); math.Abs(got-want) > 1e-9 {
			t.Errorf("the shadow has the area %g, want %g", got, want)
		}
	}
}
