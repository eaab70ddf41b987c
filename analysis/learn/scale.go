package learn

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/solverfarm/solverfarm/analysis/internal/parallel"
)

// A Scaler brings each feature to order one.
type Scaler []Scale

// A Scale takes log(1 + |x|/Unit), with the sign of x, and standardises it. Features of instances span many orders of
// magnitude; a unit taken from the data keeps densities of 1e-8 and 1e-6 apart, which a plain log1p would not.
type Scale struct {
	Unit, Mean, Deviation float64
	Median                float64 // stands in for a missing value
}

// farthest bounds a scaled value, so that no input can overflow a classifier.
const farthest = 100

// FitScaler fits a scale to the given rows of each column, where NaN is a missing value.
func FitScaler(columns [][]float64, rows []int) Scaler {
	s := make(Scaler, len(columns))
	parallel.For(len(s), func(f int) {
		// A sample does for the median and the unit, which need sorting.
		const sampleSize = 2000
		var values []float64
		for _, row := range rows {
			if x := columns[f][row]; !math.IsNaN(x) {
				values = append(values, x)
			}
		}
		var sample, sizes []float64
		for i := 0; i < len(values); i += 1 + len(values)/sampleSize {
			sample = append(sample, values[i])
			if values[i] != 0 {
				sizes = append(sizes, math.Abs(values[i]))
			}
		}
		scale := Scale{Unit: 1, Deviation: 1}
		if len(sizes) > 0 {
			slices.Sort(sample)
			slices.Sort(sizes)
			scale.Median, scale.Unit = sample[len(sample)/2], sizes[len(sizes)/100]
		}
		for i, x := range values {
			values[i] = scale.compress(x)
		}
		if len(values) > 0 {
			mean, deviation := stat.PopMeanStdDev(values, nil)
			scale.Mean = mean
			if deviation > 1e-12 {
				scale.Deviation = deviation
			}
		}
		s[f] = scale
	})
	return s
}

func (s Scale) compress(x float64) float64 {
	return math.Copysign(math.Log(1+min(math.Abs(x)/s.Unit, math.MaxFloat64)), x)
}

// Apply scales a value.
func (s Scale) Apply(x float64) float64 {
	if math.IsNaN(x) {
		x = s.Median
	}
	return min(max((s.compress(x)-s.Mean)/s.Deviation, -farthest), farthest)
}

// Invert returns the value that scales to z.
func (s Scale) Invert(z float64) float64 {
	compressed := z*s.Deviation + s.Mean
	return math.Copysign(s.Unit*math.Expm1(math.Abs(compressed)), compressed)
}

// Matrix returns the given rows, scaled. There must be some.
func (s Scaler) Matrix(columns [][]float64, rows []int) *mat.Dense {
	x := mat.NewDense(len(rows), len(s), nil)
	parallel.Chunks(len(rows), func(from, to int) {
		for i := from; i < to; i++ {
			point := x.RawRowView(i)
			for f, scale := range s {
				point[f] = scale.Apply(columns[f][rows[i]])
			}
		}
	})
	return x
}

// Check reports whether a scaler that was read from a file gives finite values.
func (s Scaler) Check() error {
	for _, scale := range s {
		if !(scale.Unit > 0 && scale.Deviation > 0) || math.IsNaN(0*(scale.Unit+scale.Mean+scale.Deviation+scale.Median)) {
			return errors.New("a feature's scale is impossible")
		}
	}
	return nil
}
