//go:build !purego

package simd

import (
	"math"

	"golang.org/x/sys/cpu"
)

var avx2 = routines{
	distances: distancesAVX2, dots: dotsAVX2, boxDistances: boxDistancesAVX2, below: belowAVX2,
	decay: decayAVX2, tanh: tanhAVX2, rectify: rectifyAVX2, tanhSlope: tanhSlopeAVX2, rectifySlope: rectifySlopeAVX2,
	affine: affineAVX2, affineCube: affineCubeAVX2, addScaled: addScaledAVX2, dot: dotAVX2, multiply: multiplyAVX2,
	addRows: addRowsSSE,
}

func init() {
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		fastest = &avx2
	}
}

func multiplyAVX2(c, a, b []float32, s shape) {
	const bytes = 4
	column := 0
	for ; column+3*Lanes <= s.columns; column += 3 * Lanes {
		for row := 0; row < s.rows; row += 4 {
			tile4x24(&c[row*s.columns+column], &a[row*s.rowStep], &b[column], s.inner, bytes*s.columns, bytes*s.rowStep, bytes*s.columnStep)
		}
	}
	for ; column < s.columns; column += Lanes {
		for row := 0; row < s.rows; row += 8 {
			tile8x8(&c[row*s.columns+column], &a[row*s.rowStep], &b[column], s.inner, bytes*s.columns, bytes*s.rowStep, bytes*s.columnStep)
		}
	}
}

func decayAVX2(values []float32, rate float32) {
	exp2AVX2(values, float32(-math.Log2E*float64(rate)), &exp2Constants)
}

func tanhAVX2(values []float32) { tanhByExp2AVX2(values, -2*math.Log2E, &exp2Constants) }

const ln2 = math.Ln2

// exp2Constants are the coefficients of the Taylor series of 2ˣ, and the x below which the result is zero.
var exp2Constants = [9]float32{
	1, ln2, ln2 * ln2 / 2, ln2 * ln2 * ln2 / 6, ln2 * ln2 * ln2 * ln2 / 24, ln2 * ln2 * ln2 * ln2 * ln2 / 120,
	ln2 * ln2 * ln2 * ln2 * ln2 * ln2 / 720, ln2 * ln2 * ln2 * ln2 * ln2 * ln2 * ln2 / 5040, -46,
}

func distancesAVX2(out, panels, query []float32)
func dotsAVX2(out, panels, query []float32)
func boxDistancesAVX2(out, panels, query []float32)
func belowAVX2(values *[PanelSize]float32, bound float32) uint32
func exp2AVX2(values []float32, scale float32, constants *[9]float32)
func tanhByExp2AVX2(values []float32, scale float32, constants *[9]float32)
func affineAVX2(values []float32, scale, offset float32)
func affineCubeAVX2(values []float32, scale, offset float32)
func rectifyAVX2(values []float32)
func tanhSlopeAVX2(errors, outputs []float32)
func rectifySlopeAVX2(errors, outputs []float32)
func addScaledAVX2(sum, values []float32, scale float32)
func dotAVX2(a, b []float32) float32

// A tile is a part of a product that fits the registers. Steps are in bytes; width is that between rows of c and of b.
func tile4x24(c, a, b *float32, inner, width, rowStep, columnStep int)
func tile8x8(c, a, b *float32, inner, width, rowStep, columnStep int)

//go:noescape
func addRowsSSE(histogram, targets []float32, width int, bins []uint16, rows []int32)
