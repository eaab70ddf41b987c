package publish

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/solverfarm/solverfarm/analysis/compare"
	"github.com/solverfarm/solverfarm/analysis/internal/parallel"
	"github.com/solverfarm/solverfarm/analysis/report"
	"github.com/solverfarm/solverfarm/results/table"
	"github.com/solverfarm/solverfarm/results/table/runs"
)

// mostLines is about what a reader can follow in one column.
const mostLines = 14

var neutral = report.Style{Colour: 0x888888, Marker: 3}

// shown returns the study's indices of the solvers that the figures show.
func (v *view) shown() []int { return v.Order[:min(len(v.Order), mostLines)] }

func (v *view) timeLabel() string { return strings.TrimSpace(string(v.Clock) + " time (s)") }

// distributionCharts returns the instances solved over time, which is nil for objectives, and the profile.
func (v *view) distributionCharts() (solved, profile report.Figure) {
	profile = v.addFigure("profile", ProfileChart(v.study, v.shown()))
	if v.isTime() {
		solved = v.addFigure("cactus", v.solvedChart())
	}
	return solved, profile
}

// stepLine draws how many of the values, each with the given weight, lie at or below x, from start to end.
func stepLine(d compare.Distribution, weight, start, end float64) report.Line {
	line := report.Line{Steps: true, X: []float64{start}, Y: []float64{weight * float64(d.Count(start))}}
	// A long curve keeps only the steps that can be seen.
	stride := 1 + len(d.Sorted)/1000
	for i := d.Count(start); i < len(d.Sorted); i++ {
		if i%stride == 0 || i == len(d.Sorted)-1 || d.Sorted[i] > 1.01*line.X[len(line.X)-1] {
			line.X = append(line.X, d.Sorted[i])
			line.Y = append(line.Y, weight*float64(i+1))
		}
	}
	line.X = append(line.X, max(start, min(end, d.KnownUpTo)))
	line.Y = append(line.Y, weight*float64(len(d.Sorted)))
	return line
}

// largest returns the greatest value of the distributions, and at least the floor.
func largest(distributions []compare.Distribution, floor float64) float64 {
	for _, d := range distributions {
		if len(d.Sorted) > 0 {
			floor = max(floor, d.Sorted[len(d.Sorted)-1])
		}
		if !math.IsInf(d.KnownUpTo, 1) {
			floor = max(floor, d.KnownUpTo)
		}
	}
	return floor
}

// solvedChart is the cactus plot with its axes swapped, so that higher is better.
func (v *view) solvedChart() report.Chart {
	columns := table.Pick(v.study.Cells, v.shown())
	if len(columns) > 1 {
		columns = append(columns, v.study.VirtualBest())
	}
	distributions := make([]compare.Distribution, len(columns))
	parallel.For(len(columns), func(i int) { distributions[i] = compare.Solved(columns[i]) })
	start := compare.Resolution(v.study.Cells...) / 1.2
	end := largest(distributions, 2*start)
	if v.set.Has(runs.Timeout) {
		end = max(end, v.Limit)
	}
	chart := report.Chart{XLabel: v.timeLabel(), YLabel: "instances solved", LogX: true, FromZero: true}
	for i, d := range distributions {
		line := stepLine(d, 1, start, end)
		line.Name, line.Style, line.Guide = v.VirtualBest.Name, neutral, true
		if i < len(v.shown()) {
			line.Name, line.Style, line.Guide = solverLabel(v.study, v.Solvers[i].Name), v.styles[v.Solvers[i].Name], false
		}
		chart.Lines = append(chart.Lines, line)
	}
	return chart
}

// ProfileChart draws the performance profiles of some of a study's solvers, against the best of all.
func ProfileChart(study *compare.Study, solvers []int) report.Chart {
	names := make([]string, len(study.Solvers))
	for s, solver := range study.Solvers {
		names[s] = solver.Name
	}
	styles, profiles := report.SolverStyles(names), table.Pick(study.Profiles(), solvers)
	chart := report.Chart{XLabel: "time over the instance's best", YLabel: "instances within that (%)", LogX: true, Percent: true}
	start, end := 1.0, largest(profiles, 1.05)*1.05
	if study.Measure == table.Objective {
		for _, profile := range profiles {
			floats.Scale(100, profile.Sorted)
		}
		chart.XLabel, chart.LogX = "gap to the instance's best (%)", false
		start, end = 0, largest(profiles, 1e-6)*1.05
	}
	for i, solver := range solvers {
		line := stepLine(profiles[i], 100/float64(study.Len()), start, end)
		line.Name, line.Style = solverLabel(study, names[solver]), styles[names[solver]]
		chart.Lines = append(chart.Lines, line)
	}
	return chart
}

// mostPairedSolvers bounds the solvers of which every pair gets a file. Of more, each is set against the first.
const mostPairedSolvers = 5

// addScatters adds the files, and returns the scatter of the first two solvers.
func (v *view) addScatters() report.Figure {
	shown := v.shown()
	var pairs [][2]int
	var names []string
	for place, x := range shown {
		for _, y := range shown[place+1:] {
			if place == 0 || len(shown) <= mostPairedSolvers {
				pairs = append(pairs, [2]int{x, y})
				names = append(names, v.set.Solvers[x].Name+"_vs_"+v.set.Solvers[y].Name)
			}
		}
	}
	for i, stem := range report.FileStems(names) {
		build := func() report.Figure { return v.scatterChart(pairs[i][0], pairs[i][1]) }
		v.figures = append(v.figures, report.FigureFile{Stem: "scatter_" + stem, Build: build})
	}
	return v.scatterChart(shown[0], shown[1])
}

// plotted returns the solvers' times, or their gaps in percent, by instance. It has NaN for what is not solved.
func (v *view) plotted(solvers ...int) [][]float64 {
	floor := compare.Resolution(table.Pick(v.study.Cells, solvers)...)
	var best []runs.Cell
	if !v.isTime() {
		best = v.study.VirtualBest()
	}
	columns := make([][]float64, len(solvers))
	for c, solver := range solvers {
		columns[c] = table.Blank(v.Instances)
		for i, cell := range v.study.Cells[solver] {
			if cell.Status == runs.OK && v.isTime() {
				columns[c][i] = max(cell.Value, floor)
			} else if cell.Status == runs.OK {
				columns[c][i] = 100 * compare.PrimalGap(cell.Value, best[i].Value)
			}
		}
	}
	return columns
}

const (
	// With more families or more points than these, colours would hide each other.
	mostColouredFamilies = 7
	mostColouredPoints   = 5000
)

// scatterChart puts unsolved and raced instances on a border beyond all times.
func (v *view) scatterChart(solverX, solverY int) report.Chart {
	values := v.plotted(solverX, solverY)
	low, high, solved := rangeOf(values)
	unit := ", gap (%)"
	border := 1.15 * max(high, 1e-6)
	if v.isTime() {
		unit = ", " + v.timeLabel()
		high = max(high, 2*low)
		border = high * math.Pow(high/low, 0.12)
	}
	chart := report.Chart{
		XLabel: v.set.Solvers[solverX].Name + unit, YLabel: v.set.Solvers[solverY].Name + unit,
		LogX: v.isTime(), LogY: v.isTime(), Square: true, Lines: v.diagonals(low, high),
	}
	clouds, cloudOf := v.emptyClouds()
	raced := report.Line{Name: "stopped by racing", Style: report.Style{Colour: report.Grey, Marker: 2}, Loose: true}
	for i := range v.Instances {
		cloud := &clouds[cloudOf[i]]
		if v.study.Cells[solverX][i].Status == runs.Cutoff || v.study.Cells[solverY][i].Status == runs.Cutoff {
			cloud = &raced
		}
		x, y := values[0][i], values[1][i]
		if math.IsNaN(x) {
			x = border
		}
		if math.IsNaN(y) {
			y = border
		}
		cloud.X, cloud.Y = append(cloud.X, x), append(cloud.Y, y)
	}
	if solved < 2*v.Instances {
		chart.Border = &report.Border{At: border, Label: "unsolved"}
	}
	chart.Lines = append(chart.Lines, slices.DeleteFunc(append(clouds, raced), func(cloud report.Line) bool { return len(cloud.X) == 0 })...)
	return chart
}

// rangeOf returns the least and the greatest of the values that are not NaN, and their number.
func rangeOf(columns [][]float64) (low, high float64, count int) {
	low, high = math.Inf(1), math.Inf(-1)
	for _, column := range columns {
		for _, value := range column {
			if !math.IsNaN(value) {
				low, high = min(low, value), max(high, value)
				count++
			}
		}
	}
	if count == 0 {
		return 1, 1, 0
	}
	return low, high, count
}

// emptyClouds returns a line of loose points for each family, or one for all, and each instance's.
func (v *view) emptyClouds() (clouds []report.Line, cloudOf []int) {
	if len(v.families) == 0 || len(v.families) > mostColouredFamilies || v.Instances > mostColouredPoints {
		all := report.Line{X: make([]float64, 0, v.Instances), Y: make([]float64, 0, v.Instances), Style: report.Style{Colour: report.Ink, Marker: 3}, Loose: true}
		return []report.Line{all}, make([]int, v.Instances)
	}
	names, cloudOf := v.set.Families()
	for f, name := range names {
		clouds = append(clouds, report.Line{Name: report.SourceLabel(name), Style: report.StyleOf(f), Loose: true})
	}
	return clouds, cloudOf
}

// diagonals are the line of equal results and, for times, those of a round factor either way.
func (v *view) diagonals(low, high float64) []report.Line {
	lines := []report.Line{{X: []float64{low, high}, Y: []float64{low, high}, Style: neutral, Guide: true}}
	if !v.isTime() {
		return lines
	}
	factor := 2.0
	if high/low > 300 {
		factor = 10
	}
	near, far := []float64{low, high / factor}, []float64{low * factor, high}
	style := report.Style{Colour: report.Grey}
	return append(lines,
		report.Line{X: near, Y: far, Style: style, Guide: true, Name: fmt.Sprintf("factor of %g", factor)},
		report.Line{X: far, Y: near, Style: style, Guide: true})
}

func (v *view) scalingChart(scaling compare.Scaling) report.Chart {
	chart := report.Chart{Title: "Exponents, with their 95% intervals", XLabel: scalingName(scaling), YLabel: "median " + v.timeLabel(), LogX: true, LogY: true}
	for _, fit := range table.Pick(scaling.Fits, v.shown()) {
		points := report.Line{Name: fit.Name, Style: v.styles[fit.Name], Loose: true}
		for i, median := range fit.Medians {
			if median > 0 {
				points.X, points.Y = append(points.X, scaling.Sizes[i]), append(points.Y, float64(median))
			}
		}
		if fit.Exponent.Known() {
			points.Name = fmt.Sprintf("%s: %.2f ± %.2f", report.Abridge(fit.Name, 17), fit.Exponent, fit.High-fit.Exponent)
			law := report.Line{X: []float64{points.X[0], points.X[len(points.X)-1]}, Style: points.Style, Guide: true}
			for _, size := range law.X {
				law.Y = append(law.Y, float64(fit.Factor)*math.Pow(size, float64(fit.Exponent)))
			}
			chart.Lines = append(chart.Lines, law)
		}
		if points.X != nil {
			chart.Lines = append(chart.Lines, points)
		}
	}
	return chart
}

func (v *view) anytimeChart() report.Chart {
	chart := report.Chart{XLabel: "time (s)", YLabel: "mean primal gap (%)", LogX: true, Percent: true}
	for _, solver := range v.Anytime[:min(len(v.Anytime), mostLines)] {
		percents := floats.ScaleTo(make([]float64, len(solver.Gaps)), 100, solver.Gaps)
		chart.Lines = append(chart.Lines, report.Line{Name: solver.Name, X: v.moments, Y: percents, Style: v.styles[solver.Name], Steps: true})
	}
	return chart
}

// speedupChart leaves out speed-ups that are only bounds.
func (v *view) speedupChart() report.Chart {
	chart := report.Chart{XLabel: "cores", YLabel: "speed-up", FromZero: true}
	fewest, most := math.Inf(1), 0.0
	for _, speedup := range v.Speedups[:min(len(v.Speedups), mostLines)] {
		line := report.Line{Name: speedup.Name, X: []float64{float64(speedup.Cores[0])}, Y: []float64{1}, Style: v.styles[v.set.Solvers[speedup.Fewest].Name], Dots: true}
		for i, gain := range speedup.Gains {
			if gain.Bound == "" {
				line.X, line.Y = append(line.X, float64(speedup.Cores[i+1])), append(line.Y, float64(gain.Ratio))
			}
		}
		fewest, most = min(fewest, line.X[0]), max(most, float64(slices.Max(speedup.Cores)))
		chart.Lines = append(chart.Lines, line)
	}
	chart.Lines = append(chart.Lines, report.Line{Name: "linear", X: []float64{fewest, most}, Y: []float64{1, most / fewest}, Style: neutral, Guide: true})
	return chart
}
