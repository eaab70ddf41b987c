package isa

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/solverfarm/solverfarm/analysis/internal/parallel"
	"github.com/solverfarm/solverfarm/results/table"
)

// A BoxCox makes positive values near normal (Box and Cox 1964), with mean 0 and deviation 1.
// Values are first divided by their geometric mean, which changes no result but keeps extreme λ from overflowing.
type BoxCox struct {
	Lambda    float64 `json:"lambda"`
	LogCentre float64 `json:"log_centre"`
	Mean      float64 `json:"mean"`
	Deviation float64 `json:"deviation"`
}

func power(centredLog, lambda float64) float64 {
	if lambda == 0 {
		return centredLog
	}
	return math.Expm1(lambda*centredLog) / lambda
}

func (b BoxCox) apply(x float64) float64 {
	return (power(math.Log(x)-b.LogCentre, b.Lambda) - b.Mean) / b.Deviation
}

// fitBoxCox takes λ by maximum likelihood. Equal values all map to zero.
func fitBoxCox(positive []float64) BoxCox {
	logs, powers := make([]float64, len(positive)), make([]float64, len(positive))
	for i, x := range positive {
		logs[i] = math.Log(x)
	}
	if len(logs) == 0 {
		return BoxCox{Deviation: 1}
	} else if slices.Min(logs) == slices.Max(logs) {
		return BoxCox{LogCentre: logs[0], Deviation: 1}
	}
	b := BoxCox{LogCentre: stat.Mean(logs, nil)}
	cost := func(lambda float64) float64 {
		for i, log := range logs {
			powers[i] = power(log-b.LogCentre, lambda)
		}
		b.Mean, b.Deviation = stat.MeanStdDev(powers, nil)
		if !(b.Deviation > 0) {
			return math.Inf(1)
		}
		return float64(len(logs)) * math.Log(b.Deviation)
	}
	b.Lambda = simplexMinimum(cost)
	cost(b.Lambda)
	return b
}

// simplexMinimum is the method of Nelder and Mead (1965) in one dimension, with the start and the tolerance of MATLAB's
// fminsearch, so that λ equals the toolkit's. No interval is assumed: λ reaches −4698 on the paper's data.
func simplexMinimum(cost func(float64) float64) float64 {
	type vertex struct{ x, cost float64 }
	at := func(x float64) vertex { return vertex{x, cost(x)} }
	best, worst := at(0), at(0.00025)
	for range 200 {
		if worst.cost < best.cost {
			best, worst = worst, best
		}
		step := best.x - worst.x
		if math.Abs(step) <= 1e-4 && worst.cost-best.cost <= 1e-4 {
			break
		}
		reflected := at(best.x + step)
		if reflected.cost < best.cost {
			worst = at(best.x + 2*step)
			if worst.cost >= reflected.cost {
				worst = reflected
			}
			continue
		}
		if reflected.cost < worst.cost {
			worst = at(best.x + step/2)
			if worst.cost <= reflected.cost {
				continue
			}
		}
		worst = at(best.x - step/2)
	}
	return best.x
}

// A Scaler processes one feature: it clips, shifts the minimum to 1, and normalises.
type Scaler struct {
	Name   string  `json:"name"`
	Min    float64 `json:"min"` // of the training values
	Max    float64 `json:"max"`
	Low    float64 `json:"low"` // values are clamped to Low and High, which lie within Min and Max
	High   float64 `json:"high"`
	Median float64 `json:"median"` // stands in for a missing value
	BoxCox *BoxCox `json:"box_cox,omitempty"`
}

// unclipped is the reach that clips nothing.
const unclipped = 0

// fitScaler clips at reach interquartile ranges from the median. It leaves unclipped a feature whose quartiles are
// equal, since clipping would flatten it.
func fitScaler(feature table.Column, reach float64, normalise bool) Scaler {
	values := table.Present(feature.Values)
	if len(values) == 0 {
		return Scaler{Name: feature.Name}
	}
	slices.Sort(values)
	s := Scaler{Name: feature.Name, Min: values[0], Max: values[len(values)-1], Median: quantile(values, 0.5)}
	s.Low, s.High = s.Min, s.Max
	if distance := reach * (quantile(values, 0.75) - quantile(values, 0.25)); distance > 0 {
		s.Low, s.High = max(s.Min, s.Median-distance), min(s.Max, s.Median+distance)
	}
	if normalise {
		for i, x := range values {
			values[i] = s.clamp(x) - s.Low + 1
		}
		s.BoxCox = new(fitBoxCox(values))
	}
	return s
}

func (s Scaler) clamp(x float64) float64 { return min(max(x, s.Low), s.High) }

// Apply returns the processed value.
func (s Scaler) Apply(x float64) float64 {
	if math.IsNaN(x) {
		x = s.Median
	}
	if s.BoxCox == nil {
		return s.clamp(x)
	}
	return s.BoxCox.apply(s.clamp(x) - s.Low + 1)
}

func fitScalers(features []table.Column, reach float64, normalise bool) []Scaler {
	scalers := make([]Scaler, len(features))
	parallel.For(len(features), func(f int) { scalers[f] = fitScaler(features[f], reach, normalise) })
	return scalers
}

// scale returns the processed features, by column.
func scale(scalers []Scaler, features []table.Column) [][]float64 {
	columns := make([][]float64, len(features))
	parallel.For(len(features), func(f int) {
		columns[f] = make([]float64, len(features[f].Values))
		for i, x := range features[f].Values {
			columns[f][i] = scalers[f].Apply(x)
		}
	})
	return columns
}

// normalisePerformance transforms each solver's column, keeping NaN. As in the paper, zero becomes 2⁻⁵² and nothing is
// divided by the best value. A table with negative values is first shifted to start at zero.
func normalisePerformance(columns [][]float64) [][]float64 {
	lowest := 0.0
	for _, column := range columns {
		lowest = slices.Min(append(table.Present(column), lowest))
	}
	normal := make([][]float64, len(columns))
	parallel.For(len(columns), func(s int) {
		normal[s] = make([]float64, len(columns[s]))
		for i, y := range columns[s] {
			normal[s][i] = max(y-lowest, 0x1p-52)
		}
		transform := fitBoxCox(table.Present(normal[s]))
		for i, y := range normal[s] {
			normal[s][i] = transform.apply(y)
		}
	})
	return normal
}

// performance returns the solvers' processed columns. Stopped runs enter as charged; cells that are empty for no known
// reason stay NaN.
func performance(t *table.Table, normalise bool) [][]float64 {
	columns := t.Charges()
	for s, solver := range t.Solvers {
		for i, status := range solver.Statuses {
			if status == table.Missing {
				columns[s][i] = math.NaN()
			}
		}
	}
	if normalise {
		return normalisePerformance(columns)
	}
	return columns
}
