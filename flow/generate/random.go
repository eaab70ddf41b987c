package generate

import (
	"math/bits"
	"math/rand/v2"
)

// random draws from PCG-DXSM. It maps bits to ranges itself, in integers only, so that neither the
// platform nor a new release of Go can change an instance.
type random struct {
	bits rand.PCG
}

func newRandom(seed uint64) *random {
	r := new(random)
	// Neighbouring seeds are usual. The multiplier, 2^64 over the golden ratio, spreads them.
	r.bits.Seed(seed, seed*0x9e3779b97f4a7c15+1)
	return r
}

// between draws from least..most, both included, without bias (Lemire, "Fast random integer
// generation in an interval", 2019).
func (r *random) between(least, most int64) int64 {
	span := uint64(most-least) + 1
	value, low := bits.Mul64(r.bits.Uint64(), span)
	for low < span && low < -span%span {
		value, low = bits.Mul64(r.bits.Uint64(), span)
	}
	return least + int64(value)
}

// below draws from 0..n-1.
func (r *random) below(n int) int {
	return int(r.between(0, int64(n)-1))
}

func (r *random) coin() bool {
	return r.bits.Uint64()>>63 == 1
}

// sample moves k random elements of pool to its front, in random order, and returns them.
// With k = len(pool) it shuffles. The pool can be used again as it is left.
func (r *random) sample(pool []int32, k int) []int32 {
	for i := range k {
		j := i + r.below(len(pool)-i)
		pool[i], pool[j] = pool[j], pool[i]
	}
	return pool[:k]
}

// sequence returns the n numbers from first on, as a pool for sample.
func sequence(first, n int) []int32 {
	pool := make([]int32, n)
	for i := range pool {
		pool[i] = int32(first + i)
	}
	return pool
}
