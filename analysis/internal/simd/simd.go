// Package simd holds the single-precision loops in which classifiers spend their time. Each is written in assembly for
// processors with AVX2 and FMA, and in Go for all others. The two may round differently, but neither lets a value depend
// on its place in a slice.
//
// The length of a slice of values must be a multiple of Lanes.
package simd

import "math"

// Lanes is the number of values in a vector register.
const Lanes = 8

// Padded rounds n up to a multiple of unit.
func Padded(n, unit int) int { return (n + unit - 1) / unit * unit }

// routines may assume that their slices are long enough, and that the first is not empty.
type routines struct {
	distances, dots, boxDistances func(out, panels, query []float32)
	below                         func(values *[PanelSize]float32, bound float32) uint32
	decay                         func(values []float32, rate float32)
	affine, affineCube            func(values []float32, scale, offset float32)
	tanh, rectify                 func(values []float32)
	tanhSlope, rectifySlope       func(errors, outputs []float32)
	addScaled                     func(sum, values []float32, scale float32)
	dot                           func(a, b []float32) float32
	multiply                      func(c, a, b []float32, s shape)
	addRows                       func(histogram, targets []float32, width int, bins []uint16, rows []int32)
}

var fastest = &portable

// filled reports whether there is work to do.
func filled(values []float32, unit int) bool {
	if len(values)%unit != 0 {
		panic("simd: a slice is not padded")
	}
	return len(values) > 0
}

// Decay replaces each x ≥ 0 by exp(−rate·x), to within 2e-7. Results below about 1e-14 become zero, which keeps
// denormal numbers out of later sums.
func Decay(values []float32, rate float32) {
	if filled(values, Lanes) {
		fastest.decay(values, rate)
	}
}

// Affine replaces each x by scale·x + offset.
func Affine(values []float32, scale, offset float32) {
	if filled(values, Lanes) {
		fastest.affine(values, scale, offset)
	}
}

// AffineCube replaces each x by (scale·x + offset)³.
func AffineCube(values []float32, scale, offset float32) {
	if filled(values, Lanes) {
		fastest.affineCube(values, scale, offset)
	}
}

// Tanh replaces each value by its hyperbolic tangent, to within 3e-7.
func Tanh(values []float32) {
	if filled(values, Lanes) {
		fastest.tanh(values)
	}
}

// Rectify replaces negative values by zero.
func Rectify(values []float32) {
	if filled(values, Lanes) {
		fastest.rectify(values)
	}
}

// TanhSlope multiplies each error by the slope of Tanh where that gave the output.
func TanhSlope(errors, outputs []float32) {
	if filled(errors, Lanes) {
		fastest.tanhSlope(errors, outputs[:len(errors)])
	}
}

// RectifySlope multiplies each error by the slope of Rectify where that gave the output.
func RectifySlope(errors, outputs []float32) {
	if filled(errors, Lanes) {
		fastest.rectifySlope(errors, outputs[:len(errors)])
	}
}

// AddScaled adds scale·values to sum.
func AddScaled(sum []float32, scale float32, values []float32) {
	if filled(sum, Lanes) {
		fastest.addScaled(sum, values[:len(sum)], scale)
	}
}

// Dot returns the inner product of a with the start of b.
func Dot(a, b []float32) float32 {
	if !filled(a, Lanes) {
		return 0
	}
	return fastest.dot(a, b[:len(a)])
}

// Finite reports whether no value is infinite or NaN. It needs no padding.
func Finite(values []float32) bool {
	for _, x := range values {
		if !(math.Abs(float64(x)) <= math.MaxFloat32) {
			return false
		}
	}
	return true
}

// A Matrix is a view of values. Its rows or its columns may be the consecutive ones.
type Matrix struct {
	Values              []float32
	RowStep, ColumnStep int
}

// shape describes c = a·b, where c and b are stored row after row.
type shape struct{ rows, inner, columns, rowStep, columnStep int }

// Multiply sets c to a·b. Both c and b are stored row after row, with so many columns. That number, and the number of
// c's rows, must be multiples of Lanes. It suits a b that fits the second-level cache.
func Multiply(c []float32, a Matrix, b []float32, columns int) {
	s := shape{len(c) / columns, len(b) / columns, columns, a.RowStep, a.ColumnStep}
	if s.inner == 0 || columns%Lanes != 0 || min(a.RowStep, a.ColumnStep) < 0 {
		panic("simd: the matrices do not fit")
	}
	if filled(c, Lanes*columns) {
		fastest.multiply(c, a.Values[:(s.rows-1)*a.RowStep+(s.inner-1)*a.ColumnStep+1], b, s)
	}
}
