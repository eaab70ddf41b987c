package simd

import (
	"math"
	"sync"
)

var portable = routines{
	distances: distancesGo, dots: dotsGo, boxDistances: boxDistancesGo, below: belowGo,
	decay: decayGo, tanh: tanhGo, rectify: rectifyGo, tanhSlope: tanhSlopeGo, rectifySlope: rectifySlopeGo,
	affine: affineGo, affineCube: affineCubeGo, addScaled: addScaledGo, dot: dotGo, multiply: multiplyGo, addRows: addRowsGo,
}

func distancesGo(out, panels, query []float32) {
	for i := 0; i < len(out); i += 4 {
		var a, b, c, d float32
		at := Place(i, 0, len(query))
		for _, q := range query {
			x := (*[4]float32)(panels[at:])
			da, db, dc, dd := x[0]-q, x[1]-q, x[2]-q, x[3]-q
			a, b, c, d, at = a+da*da, b+db*db, c+dc*dc, d+dd*dd, at+PanelSize
		}
		*(*[4]float32)(out[i:]) = [4]float32{a, b, c, d}
	}
}

func dotsGo(out, panels, query []float32) {
	for i := 0; i < len(out); i += PanelSize {
		multiplyGo(out[i:], query, panels[i*len(query):], shape{rows: 1, inner: len(query), columns: PanelSize, columnStep: 1})
	}
}

func boxDistancesGo(out, panels, query []float32) {
	for i := range out {
		var sum float32
		at := Place(i, 0, 2*len(query))
		for _, q := range query {
			d := min(max(q, panels[at]), panels[at+PanelSize]) - q
			sum, at = sum+d*d, at+2*PanelSize
		}
		out[i] = sum
	}
}

func belowGo(values *[PanelSize]float32, bound float32) (mask uint32) {
	for i, x := range values {
		if x < bound {
			mask |= 1 << i
		}
	}
	return mask
}

const decaySteps, decayEntries = 128, 4096

// decayTable holds exp(−i/decaySteps), and a last entry of zero.
var decayTable = sync.OnceValue(func() *[decayEntries]float32 {
	var table [decayEntries]float32
	for i := range decayEntries - 1 {
		table[i] = float32(math.Exp(-float64(i) / decaySteps))
	}
	return &table
})

// decayed returns exp(−x/decaySteps).
func decayed(table *[decayEntries]float32, x float32) float32 {
	// Adding it rounds to a whole number, which is then the low bits.
	const rounder = 1 << 23
	rounded := x + rounder
	step := math.Float32bits(rounded) - math.Float32bits(rounder)
	if step >= decayEntries {
		return 0
	}
	rest := rounded - rounder - x
	return table[step] * (1 + rest*(1.0/decaySteps+rest*(0.5/decaySteps/decaySteps)))
}

func decayGo(values []float32, rate float32) {
	table, scale := decayTable(), rate*decaySteps
	for i, x := range values {
		values[i] = decayed(table, float32(x*scale)) // the conversion forbids fusing
	}
}

func tanhGo(values []float32) {
	const sign = 1 << 31
	table := decayTable()
	for i, x := range values {
		bits := math.Float32bits(x)
		e := decayed(table, math.Float32frombits(bits&^sign)*(2*decaySteps))
		values[i] = math.Float32frombits(math.Float32bits((1-e)/(1+e)) | bits&sign)
	}
}

func affineGo(values []float32, scale, offset float32) {
	for i, x := range values {
		values[i] = scale*x + offset
	}
}

func affineCubeGo(values []float32, scale, offset float32) {
	for i, x := range values {
		y := scale*x + offset
		values[i] = y * y * y
	}
}

func rectifyGo(values []float32) {
	for i, x := range values {
		values[i] = max(x, 0)
	}
}

func tanhSlopeGo(errors, outputs []float32) {
	for i, y := range outputs {
		errors[i] *= 1 - y*y
	}
}

func rectifySlopeGo(errors, outputs []float32) {
	for i, y := range outputs {
		if y <= 0 {
			errors[i] = 0
		}
	}
}

func addScaledGo(sum, values []float32, scale float32) {
	sum = sum[:len(values)]
	for i, x := range values {
		sum[i] += scale * x
	}
}

func dotGo(a, b []float32) float32 {
	var even, odd float32
	for i := 1; i < len(a); i += 2 {
		even, odd = even+a[i-1]*b[i-1], odd+a[i]*b[i]
	}
	return even + odd
}

func multiplyGo(c, a, b []float32, s shape) {
	for row := range s.rows {
		for column := 0; column < s.columns; column += Lanes {
			var s0, s1, s2, s3, s4, s5, s6, s7 float32
			for k := range s.inner {
				x, y := a[row*s.rowStep+k*s.columnStep], (*[Lanes]float32)(b[k*s.columns+column:])
				s0, s1, s2, s3 = s0+x*y[0], s1+x*y[1], s2+x*y[2], s3+x*y[3]
				s4, s5, s6, s7 = s4+x*y[4], s5+x*y[5], s6+x*y[6], s7+x*y[7]
			}
			*(*[Lanes]float32)(c[row*s.columns+column:]) = [Lanes]float32{s0, s1, s2, s3, s4, s5, s6, s7}
		}
	}
}
