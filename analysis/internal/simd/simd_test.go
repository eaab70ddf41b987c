package simd

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// both tests the portable routines, and those that this processor uses.
func both(t *testing.T, test func(t *testing.T)) {
	t.Run("fastest", test)
	defer func(chosen *routines) { fastest = chosen }(fastest)
	fastest = &portable
	t.Run("portable", test)
}

func normals(t *rapid.T, n int) []float32 {
	rng, values := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), uint64(n))), make([]float32, n)
	for i := range values {
		values[i] = float32(rng.NormFloat64())
	}
	return values
}

// wantSum compares with a sum in double precision.
func wantSum(t *rapid.T, what string, got float32, terms int, term func(i int) float32) {
	var sum, size float64
	for i := range terms {
		sum, size = sum+float64(term(i)), size+math.Abs(float64(term(i)))
	}
	if !(math.Abs(float64(got)-sum) <= 1e-6*size) {
		t.Fatalf("%s is %g, want %g", what, got, sum)
	}
}

func TestDecayAndTanh(t *testing.T) {
	both(t, func(t *testing.T) {
		for x := float32(1e-6); x < 1e30; x *= 1.01 {
			got := [Lanes]float32{x, 0, float32(math.Inf(1)), float32(math.NaN())}
			Decay(got[:], 0.5)
			if !(math.Abs(float64(got[0])-math.Exp(-0.5*float64(x))) <= 2e-7) || [3]float32(got[1:]) != [3]float32{1, 0, 0} {
				t.Fatalf("the decay of %g, 0, ∞ and NaN is %g", x, got[:4])
			}
			got = [Lanes]float32{x, -x}
			Tanh(got[:])
			if !(math.Abs(float64(got[0])-math.Tanh(float64(x))) <= 3e-7) || got[1] != -got[0] || got[2] != 0 {
				t.Fatalf("tanh of ±%g and 0 is %g", x, got[:3])
			}
		}
	})
}

func TestValueByValue(t *testing.T) {
	both(t, rapid.MakeCheck(func(t *rapid.T) {
		n := Lanes * rapid.IntRange(0, 10).Draw(t, "vectors")
		values := normals(t, 2*n)
		a, b := values[:n], values[n:]
		sum, rectified, gated, sloped := slices.Clone(a), slices.Clone(b), slices.Clone(a), slices.Clone(a)
		line, cube := slices.Clone(a), slices.Clone(a)
		Affine(line, 2, 1)
		AffineCube(cube, 2, 1)
		AddScaled(sum, 3, b)
		Rectify(rectified)
		RectifySlope(gated, rectified)
		TanhSlope(sloped, b)
		for i := range n {
			wantSum(t, "the line", line[i], 1, func(int) float32 { return 2*a[i] + 1 })
			wantSum(t, "the cube", cube[i], 1, func(int) float32 { return line[i] * line[i] * line[i] })
			wantSum(t, "the scaled sum", sum[i], 2, func(k int) float32 { return []float32{a[i], 3 * b[i]}[k] })
			wantSum(t, "the slope", sloped[i], 2, func(k int) float32 { return []float32{a[i], -a[i] * b[i] * b[i]}[k] })
			if rectified[i] != max(b[i], 0) || b[i] > 0 && gated[i] != a[i] || b[i] <= 0 && gated[i] != 0 {
				t.Fatalf("%g is rectified to %g, and turns the error %g into %g", b[i], rectified[i], a[i], gated[i])
			}
		}
		wantSum(t, "the inner product", Dot(a, b), n, func(i int) float32 { return a[i] * b[i] })
	}))
}

func TestPanels(t *testing.T) {
	both(t, rapid.MakeCheck(func(t *rapid.T) {
		n, dims := rapid.IntRange(1, 100).Draw(t, "points"), rapid.IntRange(1, 25).Draw(t, "dims")
		points, query, padded := normals(t, n*dims), normals(t, dims), Padded(n, PanelSize)
		panels := Panels(n, dims, func(i, axis int) float32 { return points[i*dims+axis] })
		boxes := Panels(n, 2*dims, func(i, side int) float32 { return points[i*dims+side/2] + float32(side%2) })
		distances, dots, toBoxes := make([]float32, padded), make([]float32, padded), make([]float32, padded)
		Distances(distances, panels, query)
		Dots(dots, panels, query)
		BoxDistances(toBoxes, boxes, query)
		for i := range n {
			p := points[i*dims:]
			wantSum(t, "the distance", distances[i], dims, func(k int) float32 { return (p[k] - query[k]) * (p[k] - query[k]) })
			wantSum(t, "the inner product", dots[i], dims, func(k int) float32 { return p[k] * query[k] })
			wantSum(t, "the box's distance", toBoxes[i], dims, func(k int) float32 {
				outside := max(0, p[k]-query[k], query[k]-(p[k]+1))
				return outside * outside
			})
			if toBoxes[i] > distances[i] {
				t.Fatalf("a box is at %g, and its corner at %g", toBoxes[i], distances[i])
			}
		}
		mask := Below((*[PanelSize]float32)(dots), dots[0])
		for i, dot := range dots[:PanelSize] {
			if (mask>>i&1 == 1) != (dot < dots[0]) {
				t.Fatalf("bit %d of %b is wrong", i, mask)
			}
		}
	}))
}

func TestMultiply(t *testing.T) {
	both(t, rapid.MakeCheck(func(t *rapid.T) {
		rows, columns := Lanes*rapid.IntRange(1, 3).Draw(t, "rows"), Lanes*rapid.IntRange(1, 8).Draw(t, "columns")
		inner := rapid.IntRange(1, 20).Draw(t, "inner")
		a, b, c := Matrix{normals(t, rows*inner), inner, 1}, normals(t, inner*columns), normals(t, rows*columns)
		if rapid.Bool().Draw(t, "transposed") {
			a.RowStep, a.ColumnStep = 1, rows
		}
		Multiply(c, a, b, columns)
		for i, got := range c {
			wantSum(t, "an entry", got, inner, func(k int) float32 {
				return a.Values[i/columns*a.RowStep+k*a.ColumnStep] * b[k*columns+i%columns]
			})
		}
	}))
}

func TestAddRowsEqualsItsPortableTwin(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		bins, width := rapid.SliceOfN(rapid.Uint16Max(9), 1, 20).Draw(t, "bins"), HistogramLanes*rapid.IntRange(1, 3).Draw(t, "width")
		values := rapid.SliceOfN(rapid.Float32Range(-9, 9), len(bins)*width, len(bins)*width).Draw(t, "targets")
		rows := rapid.SliceOf(rapid.Int32Range(0, int32(len(bins)-1))).Draw(t, "rows")
		got, want := make([]float32, 10*width), make([]float32, 10*width)
		AddRows(got, values, width, bins, rows)
		addRowsGo(want, values, width, bins, rows)
		if !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}
