package learn

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/solverfarm/solverfarm/analysis/internal/simd"
)

// A split sends the bins up to bin, which are the values up to threshold, to the left.
type split struct {
	feature   int
	bin       int32
	threshold float32
	gain      float64
}

// A splitter finds the best cut of one node from histograms. It visits only the bins that the node occupies, so that
// small nodes cost no more than sorting them would.
type splitter struct {
	rule      growth
	binned    []binnedFeature
	targets   targets
	histogram []float32 // all zero between uses
	occupied  [maxBins / 64]uint64
	bins      []int32  // scratch
	oneBin    []uint16 // zero for every row
	logs      *logTable

	total, left []float64
	terms       []float64 // by class: its part of both sides' entropy
	whole       float64   // the worth of the node unsplit
}

func newSplitter(features []binnedFeature, outputs int, rule growth) splitter {
	t := newTargets(len(features[0].bin), outputs)
	return splitter{
		rule: rule, binned: features, targets: t, histogram: make([]float32, maxBins*t.width), logs: logs(),
		oneBin: make([]uint16, len(features[0].bin)),
		total:  make([]float64, 1+outputs), left: make([]float64, 1+outputs), terms: make([]float64, 1+outputs),
	}
}

func (s *splitter) sum(rows []int32) {
	total := s.total
	clear(total)
	for _, row := range rows {
		for k, value := range s.targets.values[int(row)*s.targets.width:][:len(total)] {
			total[k] += float64(value)
		}
	}
}

// begin computes the worth of the node that sum has added up, for try to compare cuts with. The worth is minus the
// weighted impurity, without the terms that no split changes. With classes as outputs, least squares is the Gini index.
func (s *splitter) begin() {
	s.whole = 0
	for _, sum := range s.total[1:] {
		if s.rule.criterion == Entropy {
			s.whole += s.logs.xLogX(sum)
		} else {
			s.whole += sum * sum / s.total[0]
		}
	}
	if s.rule.criterion == Entropy {
		s.whole -= s.logs.xLogX(s.total[0])
	}
}

// try replaces best if the feature has a better cut, and reports whether the feature varies among the rows.
func (s *splitter) try(f int, rows []int32, best *split, rng *rand.Rand) (varies bool) {
	var cut split
	if s.rule.randomSplits {
		cut, varies = s.randomCut(&s.binned[f], rows, rng)
	} else {
		cut, varies = s.bestCut(&s.binned[f], rows)
	}
	if varies && cut.gain > best.gain {
		*best, best.feature = cut, f
	}
	return varies
}

func (s *splitter) bestCut(feature *binnedFeature, rows []int32) (cut split, varies bool) {
	bins := s.occupiedBins(feature, rows)
	if len(bins) < 2 {
		return split{}, false
	}
	simd.AddRows(s.histogram, s.targets.values, s.targets.width, feature.bin, rows)
	at, gain := s.scan(bins[:len(bins)-1])
	clear(s.histogram[int(bins[len(bins)-1])*s.targets.width:][:len(s.total)])
	return split{bin: bins[at], threshold: between(feature.high[bins[at]], feature.low[bins[at+1]], 0.5), gain: gain}, true
}

func (s *splitter) randomCut(feature *binnedFeature, rows []int32, rng *rand.Rand) (cut split, varies bool) {
	low, high := int32(maxBins), int32(0)
	for _, row := range rows {
		bin := int32(feature.bin[row])
		low, high = min(low, bin), max(high, bin)
	}
	if low == high {
		return split{}, false
	}
	bin := low + rng.Int32N(high-low)
	// Both sides give the same gain, so the likely smaller one is added up, as a histogram of one bin.
	flip := int32(0)
	if bin-low >= high-bin {
		flip = -1
	}
	side, size := slices.Grow(s.bins[:0], len(rows))[:len(rows)], 0
	for _, row := range rows {
		side[size] = row
		size += int(uint32((int32(feature.bin[row])-bin-1)^flip) >> 31)
	}
	s.bins = side
	simd.AddRows(s.histogram, s.targets.values, s.targets.width, s.oneBin, side[:size])
	_, gain := s.scan([]int32{0})
	return split{bin: bin, threshold: between(feature.high[bin], feature.low[bin+1], rng.Float32()), gain: gain}, true
}

// between returns a threshold that keeps two values apart, whatever the rounding.
func between(below, above, share float32) float32 {
	if threshold := below + share*(above-below); threshold < above {
		return threshold
	}
	return below
}

// occupiedBins returns them in rising order, by a bit per bin and a bit per word of those.
func (s *splitter) occupiedBins(feature *binnedFeature, rows []int32) []int32 {
	var words uint64
	for _, row := range rows {
		bin := feature.bin[row]
		s.occupied[bin/64%64] |= 1 << (bin % 64)
		words |= 1 << (bin / 64 % 64)
	}
	bins := s.bins[:0]
	for ; words != 0; words &= words - 1 {
		w := bits.TrailingZeros64(words)
		for word := s.occupied[w]; word != 0; word &= word - 1 {
			bins = append(bins, int32(64*w+bits.TrailingZeros64(word)))
		}
		s.occupied[w] = 0
	}
	s.bins = bins
	return bins
}

// scan moves the bins to the left side one by one, emptying them, and returns the best cut. Its gain is not positive
// if none is allowed or useful.
func (s *splitter) scan(cuts []int32) (at int, gain float64) {
	total, entropy := s.total, s.rule.criterion == Entropy
	left, terms := s.left[:len(total)], s.terms[:len(total)]
	clear(left)
	sumOfTerms := 0.0
	if entropy {
		for k := 1; k < len(total); k++ {
			terms[k] = s.logs.xLogX(total[k])
			sumOfTerms += terms[k]
		}
	}
	most := math.Inf(-1)
	// Sums in single precision can be off by this much, so a side that weighs less may really be empty.
	least := max(s.rule.leastWeight, 1e-6*total[0])
	for c, bin := range cuts {
		sums := s.histogram[int(bin)*s.targets.width:][:len(total)]
		left[0] += float64(sums[0])
		sums[0] = 0
		var worth float64
		leftWeight, rightWeight := left[0], total[0]-left[0]
		if entropy {
			for k := 1; k < len(sums); k++ {
				if sums[k] != 0 {
					left[k] += float64(sums[k])
					term := s.logs.xLogX(left[k]) + s.logs.xLogX(total[k]-left[k])
					sumOfTerms, terms[k], sums[k] = sumOfTerms+term-terms[k], term, 0
				}
			}
			worth = sumOfTerms - s.logs.xLogX(leftWeight) - s.logs.xLogX(rightWeight)
		} else {
			var leftSquares, rightSquares float64
			for k := 1; k < len(sums); k++ {
				l := left[k] + float64(sums[k])
				r := total[k] - l
				left[k], sums[k], leftSquares, rightSquares = l, 0, leftSquares+l*l, rightSquares+r*r
			}
			worth = (leftSquares*rightWeight + rightSquares*leftWeight) / (leftWeight * rightWeight)
		}
		if worth > most && leftWeight >= least && rightWeight >= least {
			at, most = c, worth
		}
	}
	// The margin keeps rounding from passing for a gain.
	return at, most - s.whole - 1e-9*math.Abs(s.whole)
}

const logBits = 10

// A logTable holds log₂ of evenly spaced numbers from 1 to 2.
type logTable [1<<logBits + 1]float64

var logs = sync.OnceValue(func() *logTable {
	var table logTable
	for i := range table {
		table[i] = math.Log2(1 + float64(i)/(1<<logBits))
	}
	return &table
})

// xLogX returns x·log₂|x|, with the logarithm good to 2e-7 and several times faster than math.Log2.
func (t *logTable) xLogX(x float64) float64 {
	const restBits = 52 - logBits
	b := math.Float64bits(x)
	i, rest := b>>restBits%(1<<logBits), float64(int64(b%(1<<restBits)))*(1.0/(1<<restBits))
	return x * (float64(int(b>>52%2048)-1023) + t[i] + rest*(t[i+1]-t[i]))
}
