package features

import (
	"math"
	"math/big"
	"math/bits"
)

// moments sums integers and their squares exactly, so that their order cannot change a digit.
type moments struct {
	count, least, most int64
	// The sums are in two's complement, lowest word first.
	sum     [2]uint64
	squares [3]uint64
}

// description has the mean and the population's standard deviation as fractions of the largest value.
type description struct {
	least, most, sum, mean, deviation float64
}

func newMoments() moments { return moments{least: math.MaxInt64, most: math.MinInt64} }

func (m *moments) add(x int64) {
	m.count++
	m.least, m.most = min(m.least, x), max(m.most, x)
	var carry uint64
	m.sum[0], carry = bits.Add64(m.sum[0], uint64(x), 0)
	m.sum[1] += uint64(x>>63) + carry
	size := uint64(max(x, -x))
	high, low := bits.Mul64(size, size)
	m.squares[0], carry = bits.Add64(m.squares[0], low, 0)
	m.squares[1], carry = bits.Add64(m.squares[1], high, carry)
	m.squares[2] += carry
}

func (m *moments) describe() description {
	nan := math.NaN()
	if m.count == 0 {
		return description{nan, nan, 0, nan, nan}
	}
	sum, spread := fromWords(m.sum[:]), fromWords(m.squares[:])
	total, _ := sum.Float64()
	d := description{float64(m.least), float64(m.most), total, nan, nan}
	if m.most != 0 {
		// count² × variance = count × Σx² − (Σx)²
		scaledVariance, _ := spread.Sub(spread.Mul(spread, big.NewInt(m.count)), sum.Mul(sum, sum)).Float64()
		d.mean = total / float64(m.count) / d.most
		d.deviation = math.Sqrt(scaledVariance) / float64(m.count) / d.most
	}
	return d
}

func fromWords(words []uint64) *big.Int {
	value := big.NewInt(int64(words[len(words)-1]))
	for i := len(words) - 2; i >= 0; i-- {
		value.Add(value.Lsh(value, 64), new(big.Int).SetUint64(words[i]))
	}
	return value
}
