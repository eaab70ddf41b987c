package learn

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/solverfarm/solverfarm/analysis/internal/parallel"
)

// maxBins bounds the places at which a tree can cut one feature. A feature with fewer values is cut exactly.
// The splitter marks bins in 64 words of 64 bits.
const maxBins = 4096

// A binnedFeature holds each row's bin. Bins rise in value, and hold about equally many rows.
type binnedFeature struct {
	bin       []uint16
	low, high []float32 // of the values in each bin
}

func binFeatures(x *mat.Dense, bins int) []binnedFeature {
	rows, columns := x.Dims()
	features := make([]binnedFeature, columns)
	parallel.For(columns, func(f int) {
		values := make([]float32, rows)
		for row := range values {
			values[row] = float32(x.At(row, f))
		}
		features[f] = binValues(values, bins)
	})
	return features
}

func binValues(values []float32, bins int) binnedFeature {
	sorted := slices.Clone(values)
	slices.Sort(sorted)
	var ends []int // of the runs of equal values
	for i := range sorted {
		if i+1 == len(sorted) || sorted[i] != sorted[i+1] {
			ends = append(ends, i+1)
		}
	}
	f := binnedFeature{bin: make([]uint16, len(values))}
	start := 0
	for run, end := range ends {
		// A bin closes when it has its share of the remaining rows, or when every remaining value can have its own.
		if free := bins - len(f.low); (end-start)*free >= len(sorted)-start || len(ends)-run <= free {
			f.low, f.high, start = append(f.low, sorted[start]), append(f.high, sorted[end-1]), end
		}
	}
	for row, value := range values {
		bin, _ := slices.BinarySearch(f.high, value)
		f.bin[row] = uint16(bin)
	}
	return f
}
