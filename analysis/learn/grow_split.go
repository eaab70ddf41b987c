package learn

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"sync"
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
	bins      []int32
	logs      *logTable

	total, left []float64
	terms       []float64 // by class: its part of both sides' entropy
	whole       float64   // the worth of the node unsplit
}

func newSplitter(features []binnedFeature, outputs int, rule growth) splitter {
	t := newTargets(len(features[0].bin), outputs)
	return splitter{
		rule: rule, binned: features, targets: t, histogram: make([]float32, maxBins*t.width), logs: logs(),
		total: make([]float64, 1+outputs), left: make([]float64, 1+outputs), terms: make([]float64, 1+outputs),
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

// begin comes after sum and before try. Worth is minus the weighted impurity, less what no split changes. For classes
// as outputs, least squares is the Gini index.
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
func (s *splitter) try(f int, rows []int32, best *split, rng *rand.Rand) bool {
	feature := &s.binned[f]
	bins := s.occupiedBins(feature, rows)
	if len(bins) < 2 {
		return false
	}
	cuts, threshold := bins[:len(bins)-1], float32(0)
	first := 0 // cuts before it are passed over
	if s.rule.randomSplits {
		bin := bins[0] + rng.Int32N(bins[len(bins)-1]-bins[0])
		threshold = feature.high[bin] + rng.Float32()*(feature.low[bin+1]-feature.high[bin])
		after, _ := slices.BinarySearch(bins, bin+1)
		cuts, first = cuts[:after], after-1
	}
	addRows(s.histogram, s.targets.values, s.targets.width, feature.bin, rows)
	at, worth := s.scan(cuts, first)
	for _, bin := range bins[len(cuts):] {
		clear(s.histogram[int(bin)*s.targets.width:][:len(s.total)])
	}
	// The margin keeps rounding from passing for a gain.
	if gain := worth - s.whole - 1e-9*math.Abs(s.whole); at >= 0 && gain > best.gain {
		below, above := feature.high[bins[at]], feature.low[bins[at+1]]
		if !s.rule.randomSplits {
			threshold = below/2 + above/2
		}
		if threshold < below || threshold >= above {
			threshold = below
		}
		*best = split{f, bins[at], threshold, gain}
	}
	return true
}

func (s *splitter) occupiedBins(feature *binnedFeature, rows []int32) []int32 {
	for _, row := range rows {
		bin := feature.bin[row]
		s.occupied[bin/64%(maxBins/64)] |= 1 << (bin % 64)
	}
	bins := s.bins[:0]
	for w, word := range s.occupied[:(len(feature.low)+63)/64] {
		for s.occupied[w] = 0; word != 0; word &= word - 1 {
			bins = append(bins, int32(64*w+bits.TrailingZeros64(word)))
		}
	}
	s.bins = bins
	return bins
}

// scan moves the bins to the left side one by one, emptying them, and returns the best cut from first on, or -1.
func (s *splitter) scan(cuts []int32, first int) (at int, most float64) {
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
	at, most = -1, math.Inf(-1)
	// Sums of single precision are this unsure, so a lighter side is no side.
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
		if worth > most && c >= first && leftWeight >= least && rightWeight >= least {
			at, most = c, worth
		}
	}
	return at, most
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
