package compare

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// Level is the share of comparisons of identical solvers that may be called different.
const Level = 0.05

const (
	// LeastGroups is the least evidence from which a difference can be told from noise.
	LeastGroups = 3
	// leastFlipped is the least number of signs whose agreement is rarer than Level.
	leastFlipped = 6
	// mostEnumerated bounds the terms whose signs are tried in every combination.
	mostEnumerated = 12
	// mostDominant bounds them where the others are approximated, which costs more for each combination.
	mostDominant = 8
	// dominantShare is the share of the remaining variance from which one term spoils a normal approximation.
	dominantShare = 0.1
	// approximationMargin makes an approximate p-value err on the large side.
	approximationMargin = 1.08
)

// above tests whether paired differences lie above zero. It returns the one-sided p-value, and the lower end of the
// two-sided interval for their mean, which is above zero exactly if p is below half of Level.
func above(differences []float64) (p, low float64) {
	switch n := len(differences); {
	case n < LeastGroups:
		return 1, math.Inf(-1)
	case n < leastFlipped:
		return studentAbove(differences)
	}
	test := newSignFlip(differences)
	p = test.tail(0)
	// The interval holds the shifts that the test does not reject (Hartigan 1969).
	rejected, accepted := test.least, test.mean
	if p < Level/2 {
		rejected = max(rejected, 0)
	} else {
		rejected, accepted = min(rejected, 0), min(accepted, 0)
	}
	for range 20 {
		middle := (rejected + accepted) / 2
		if test.tail(middle) < Level/2 {
			rejected = middle
		} else {
			accepted = middle
		}
	}
	return p, accepted
}

// studentAbove is the paired t-test, for samples too small to flip signs in. It assumes normal differences.
func studentAbove(differences []float64) (p, low float64) {
	n := float64(len(differences))
	mean, deviation := stat.MeanStdDev(differences, nil)
	if deviation == 0 && mean <= 0 {
		return 1, mean
	}
	student := distuv.StudentsT{Sigma: 1, Nu: n - 1}
	standardError := deviation / math.Sqrt(n)
	// Times from a coarse clock can differ by the same amount every time, but by chance on at most one pair in four.
	p = max(student.Survival(mean/standardError), math.Pow(0.25, n))
	return p, mean - student.Quantile(1-Level/2)*standardError
}

// A signFlip is Fisher's (1935) randomisation test: if two solvers are the same, each difference is as likely to have
// the other sign. It is exact for up to mostEnumerated differences that are not zero. Of more, it enumerates the few
// that dominate, and takes the sum of the rest to be normal.
type signFlip struct {
	least, mean float64
	// extremes are the least and the greatest differences, among which are the largest after any shift.
	extremes []float64
	// The differences between those are known by their moments.
	count, zeros, centre, squares float64
}

func newSignFlip(differences []float64) *signFlip {
	low, middle, high := splitExtremes(differences, mostEnumerated)
	test := &signFlip{least: slices.Min(low), mean: stat.Mean(differences, nil), extremes: slices.Concat(low, high)}
	if len(middle) > 0 {
		test.count, test.centre = float64(len(middle)), stat.Mean(middle, nil)
	}
	for _, d := range middle {
		test.squares += (d - test.centre) * (d - test.centre)
		if d == 0 {
			test.zeros++
		}
	}
	return test
}

// splitExtremes returns the k least values, the k greatest of the others, and those between. Sorting all would take
// most of a large report's time.
func splitExtremes(values []float64, k int) (low, middle, high []float64) {
	first := slices.Sorted(slices.Values(values[:min(len(values), 2*k)]))
	low, high = first[:min(len(first), k)], first[min(len(first), k):]
	middle = slices.Clone(values[len(first):])
	for i, value := range middle {
		if value < low[k-1] {
			middle[i], low[k-1] = low[k-1], value
			slices.Sort(low)
		} else if value > high[0] {
			middle[i], high[0] = high[0], value
			slices.Sort(high)
		}
	}
	return low, middle, high
}

// tail returns the chance that the differences, less the shift and with random signs, add up to as much as they do.
func (t *signFlip) tail(shift float64) float64 {
	offset := t.centre - shift
	observed, restSquares, restCount := t.count*offset, t.squares+t.count*offset*offset, t.count
	if shift == 0 {
		restCount -= t.zeros
	}
	sizes := make([]float64, 0, 2*mostEnumerated)
	allSquares := restSquares
	for _, d := range t.extremes {
		if d != shift {
			sizes = append(sizes, math.Abs(d-shift))
			observed += d - shift
			allSquares += (d - shift) * (d - shift)
		}
	}
	slices.SortFunc(sizes, func(a, b float64) int { return cmp.Compare(b, a) })

	exact := float64(len(sizes))+restCount <= mostEnumerated
	sums, remaining := make([]float64, 1, 1<<mostDominant), allSquares
	for i, size := range sizes {
		if exact || i < mostDominant && size*size >= dominantShare*remaining {
			sums = withBothSigns(sums, size)
			remaining -= size * size
		} else {
			restSquares += size * size
			restCount++
		}
	}
	// Sums that are equal but for rounding count as reaching the observed one.
	observed -= 1e-9 * math.Sqrt(allSquares)
	chance := 0.0
	if restCount == 0 || restSquares == 0 {
		for _, sum := range sums {
			if sum >= observed {
				chance++
			}
		}
		return chance / float64(len(sums))
	}
	rest := distuv.Normal{Sigma: math.Sqrt(restSquares)}
	for _, sum := range sums {
		chance += rest.CDF(sum - observed)
	}
	// No outcome is rarer than that of all signs being right.
	return max(approximationMargin*chance, math.Exp2(-restCount)) / float64(len(sums))
}

func withBothSigns(sums []float64, size float64) []float64 {
	for i, sum := range sums {
		sums[i] = sum + size
		sums = append(sums, sum-size)
	}
	return sums
}
