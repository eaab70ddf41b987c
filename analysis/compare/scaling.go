package compare

import (
	"cmp"
	"encoding/binary"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/solverfarm/solverfarm/results/table"
	"github.com/solverfarm/solverfarm/results/table/runs"
)

// leastSizes is the least number of points through which a line says anything about its own error.
const leastSizes = 3

// A Scaling is the solvers' times against one parameter of one family.
type Scaling struct {
	Family    string `json:"family"`
	Generator string `json:"generator"`
	Parameter string `json:"parameter"`
	// Isolated says that each size was measured with the same values of the other parameters. Otherwise the exponents
	// include the effect of those that vary with it.
	Isolated  bool      `json:"isolated"`
	Instances int       `json:"instances"`
	Sizes     []float64 `json:"sizes"` // the parameter's values, rising
	Fits      []Fit     `json:"fits"`  // by solver
}

// A Fit is the power law Factor · size^Exponent, with the 95% interval of the exponent.
type Fit struct {
	Name string `json:"name"`
	// Medians has the median time at each size. It is unknown where it depends on runs that did not finish.
	Medians  []Number `json:"medians"`
	Points   int      `json:"points"` // the medians that are known
	Factor   Number   `json:"factor"`
	Exponent Number   `json:"exponent"`
	Low      Number   `json:"low"`
	High     Number   `json:"high"`
}

// Scalings fits each parameter that takes leastSizes values or more, all above zero, within one family and generator.
func (s *Study) Scalings(set *runs.Set) []Scaling {
	if s.Measure != table.Time {
		return nil
	}
	type subject struct{ family, generator, parameter string }
	var subjects []subject
	points := map[subject][]sizedInstance{}
	for i, instance := range set.Instances {
		for _, parameter := range instance.Parameters {
			key := subject{instance.Family, instance.Generator, parameter.Name}
			if parameter.Name == "seed" {
				continue
			}
			if points[key] == nil {
				subjects = append(subjects, key)
			}
			points[key] = append(points[key], sizedInstance{i, parameter.Value, otherValues(instance, parameter.Name)})
		}
	}
	var scalings []Scaling
	for _, key := range subjects {
		fitted, isolated := isolate(points[key])
		bySize := map[float64][]int{}
		for _, point := range fitted {
			bySize[point.size] = append(bySize[point.size], point.instance)
		}
		sizes := slices.Sorted(maps.Keys(bySize))
		if len(sizes) < leastSizes || sizes[0] <= 0 {
			continue
		}
		scaling := Scaling{Family: key.family, Generator: key.generator, Parameter: key.parameter, Isolated: isolated, Instances: len(fitted), Sizes: sizes}
		for solver, column := range s.Cells {
			medians := make([]Number, len(sizes))
			for i, size := range sizes {
				medians[i] = medianSeconds(table.Pick(column, bySize[size]))
			}
			scaling.Fits = append(scaling.Fits, fitPowerLaw(s.Solvers[solver].Name, sizes, medians))
		}
		scalings = append(scalings, scaling)
	}
	return scalings
}

// A sizedInstance is an instance with its value of one parameter.
type sizedInstance struct {
	instance int
	size     float64
	others   string // equal where the other parameters are
}

func otherValues(instance runs.Instance, except string) string {
	var values []byte
	for _, parameter := range instance.Parameters {
		if parameter.Name != except && parameter.Name != "seed" {
			values = binary.LittleEndian.AppendUint64(values, math.Float64bits(parameter.Value))
		}
	}
	return string(values)
}

// isolate returns a part of the points in which every size meets the same values of the other parameters, with as many
// sizes as can be had. If the others always vary with the size, it returns all points, and false.
func isolate(points []sizedInstance) (part []sizedInstance, isolated bool) {
	sizesAt := map[string][]float64{}
	for _, point := range points {
		sizesAt[point.others] = append(sizesAt[point.others], point.size)
	}
	for others, sizes := range sizesAt {
		slices.Sort(sizes)
		sizesAt[others] = slices.Compact(sizes)
	}
	var longest []float64
	for _, point := range points {
		if len(sizesAt[point.others]) > len(longest) {
			longest = sizesAt[point.others]
		}
	}
	if len(longest) < leastSizes {
		return points, false
	}
	matches := map[string]bool{}
	for others, sizes := range sizesAt {
		matches[others] = slices.Equal(sizes, longest)
	}
	return slices.DeleteFunc(points, func(point sizedInstance) bool { return !matches[point.others] }), true
}

// medianSeconds is known only if it is the same whenever the unfinished runs would have ended.
func medianSeconds(cells []runs.Cell) Number {
	soonest := slices.Repeat([]float64{math.Inf(1)}, len(cells))
	latest := slices.Clone(soonest)
	for i, cell := range cells {
		if cell.Status <= runs.Cutoff {
			soonest[i] = cell.Value
		}
		if cell.Status == runs.OK {
			latest[i] = cell.Value
		}
	}
	middle := Number(median(soonest))
	if !middle.Known() || middle != Number(median(latest)) {
		return unknown
	}
	return middle
}

// median sorts the values.
func median(values []float64) float64 {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// fitPowerLaw is least squares on the logarithms of the known medians, with Student's interval.
func fitPowerLaw(name string, sizes []float64, medians []Number) Fit {
	var x, y []float64
	for i, seconds := range medians {
		if seconds > 0 {
			x = append(x, math.Log(sizes[i]))
			y = append(y, math.Log(float64(seconds)))
		}
	}
	fit := Fit{Name: name, Medians: medians, Points: len(x), Factor: unknown, Exponent: unknown, Low: unknown, High: unknown}
	if len(x) < leastSizes {
		return fit
	}
	intercept, slope := stat.LinearRegression(x, y, nil, false)
	residuals := 0.0
	for i := range x {
		residual := y[i] - intercept - slope*x[i]
		residuals += residual * residual
	}
	n := float64(len(x))
	standardError := math.Sqrt(residuals / (n - 2) / (stat.Variance(x, nil) * (n - 1)))
	reach := distuv.StudentsT{Sigma: 1, Nu: n - 2}.Quantile(1-Level/2) * standardError
	fit.Factor, fit.Exponent = Number(math.Exp(intercept)), Number(slope)
	fit.Low, fit.High = Number(slope-reach), Number(slope+reach)
	return fit
}

// A Speedup is how much faster one solver is with more cores than with its fewest.
type Speedup struct {
	Name  string `json:"name"`
	Cores []int  `json:"cores"` // rising
	// Gains has, for each number of cores but the first, the comparison whose ratio is the speed-up.
	Gains []Comparison `json:"gains"`
	// Fewest is the study's index of the solver with the fewest cores.
	Fewest int `json:"-"`
}

// Speedups finds the solvers that were run with several numbers of cores.
func (s *Study) Speedups() []Speedup {
	if s.Measure != table.Time {
		return nil
	}
	series := map[string][]int{}
	for i, solver := range s.Solvers {
		if solver.Series != "" && solver.Cores > 0 {
			series[solver.Series] = append(series[solver.Series], i)
		}
	}
	var speedups []Speedup
	for _, name := range slices.Sorted(maps.Keys(series)) {
		members := series[name]
		slices.SortStableFunc(members, func(a, b int) int { return cmp.Compare(s.Solvers[a].Cores, s.Solvers[b].Cores) })
		members = slices.CompactFunc(members, func(a, b int) bool { return s.Solvers[a].Cores == s.Solvers[b].Cores })
		if len(members) < 2 {
			continue
		}
		speedup := Speedup{Name: name, Cores: []int{s.Solvers[members[0]].Cores}, Fewest: members[0]}
		for _, wider := range members[1:] {
			speedup.Cores = append(speedup.Cores, s.Solvers[wider].Cores)
			speedup.Gains = append(speedup.Gains, s.Compare(wider, members[0]))
		}
		speedups = append(speedups, speedup)
	}
	return speedups
}
