package features

import (
	"math"
	"math/bits"

	"github.com/solverfarm/solverfarm/flow"
)

// medianCapacity takes the mean of the middle two of an even number of capacities.
func medianCapacity(arcs []flow.Arc, least, most int64) float64 {
	if len(arcs) == 0 {
		return math.NaN()
	}
	lower := capacityOfRank(arcs, (len(arcs)-1)/2, least, most)
	// Unsigned distances put everything up to lower beyond everything above it.
	notAbove, gap := 0, uint64(math.MaxUint64)
	for _, arc := range arcs {
		distance := uint64(arc.Capacity - lower - 1)
		notAbove += int(distance >> 63)
		gap = min(gap, distance)
	}
	if notAbove > len(arcs)/2 {
		return float64(lower)
	}
	return float64(lower) + float64(gap+1)/2
}

// capacityOfRank is a radix selection: each pass counts capacities by their next digit, and keeps
// the range that holds the rank. It needs no copy of the capacities, and has no bad inputs.
func capacityOfRank(arcs []flow.Arc, rank int, least, most int64) int64 {
	const maxDigitBits = 11
	digitBits := min(maxDigitBits, bits.Len(uint(len(arcs)))+1)
	var space [1<<maxDigitBits + 1]int32
	counts := space[:1<<digitBits+1] // the last is for capacities out of range
	for width := bits.Len64(uint64(most - least)); width > 0; {
		shift := max(width-digitBits, 0)
		outside := uint64(1) << (width - shift)
		clear(counts)
		for _, arc := range arcs {
			counts[min(uint64(arc.Capacity-least)>>(shift&63), outside)]++
		}
		digit := 0
		for ; rank >= int(counts[digit]); digit++ {
			rank -= int(counts[digit])
		}
		least, width = least+int64(digit)<<shift, shift
	}
	return least
}
