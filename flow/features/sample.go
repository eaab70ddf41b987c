package features

import (
	"iter"
	"math"
	"math/bits"
)

// A sample has √m of m arcs, within these bounds: a larger network repays a closer look.
const leastSample, mostSample = 64, 1024

// sample yields one arc from each of equal stretches of the list, or all of a short list. The place within a stretch
// is a hash, so that neither blocks nor periods in the arcs' order can bias the result.
func sample[A any](arcs []A) iter.Seq[*A] {
	return func(yield func(*A) bool) {
		total := uint64(len(arcs))
		size := min(total, max(leastSample, min(uint64(math.Sqrt(float64(total))), mostSample)))
		// Places have 32 bits after the point.
		stretch, state := total<<32/max(size, 1), total
		for i := range size {
			state = state*6364136223846793005 + 1442695040888963407 // Knuth's MMIX generator
			offset, _ := bits.Mul64(stretch, state)
			if !yield(&arcs[(i*stretch+offset)>>32]) {
				return
			}
		}
	}
}

// magnitudes describes positive numbers on a logarithmic scale, on which a few huge ones do not decide.
type magnitudes struct{ count, sum, squares float64 }

// Read as an integer, a float's bits are its binary logarithm, scaled and shifted, to within 0.09 (Mitchell 1962).
const octave, bias = 1 << 52, 1023

func (m *magnitudes) add(x float64) {
	logarithm := float64(int64(math.Float64bits(x)))/octave - bias
	m.count, m.sum, m.squares = m.count+1, m.sum+logarithm, m.squares+logarithm*logarithm
}

// typical is about the geometric mean, or NaN of no numbers.
func (m *magnitudes) typical() float64 {
	if m.count == 0 {
		return math.NaN()
	}
	return math.Float64frombits(uint64((m.sum/m.count + bias) * octave))
}

// spread is the standard deviation in powers of two.
func (m *magnitudes) spread() float64 {
	mean := m.sum / m.count
	return math.Sqrt(max(m.squares/m.count-mean*mean, 0))
}
