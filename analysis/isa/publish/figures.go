package publish

import (
	"math"
	"slices"
	"sort"

	"github.com/solverfarm/solverfarm/analysis/report"
	"github.com/solverfarm/solverfarm/results/table"
)

func (v view) scatter(name string, layer func() report.Layer) report.FigureFile {
	return report.FigureFile{Stem: name, Build: func() report.Figure { return report.Scatter{Points: v.Points, Frame: v.frame, Layer: layer()} }}
}

// figures have the toolkit's names, where it has the figure.
func (v view) figures() []report.FigureFile {
	figures := []report.FigureFile{
		v.scatter("distribution_sources", v.sourceLayer),
		v.scatter("distribution_svm_portfolio", v.pickLayer),
		v.scatter("footprint_portfolio", func() report.Layer {
			if v.Labels == nil {
				return v.pickLayer().With("Predicted solver and footprints", v.bestFootprints()...)
			}
			if v.Space.PredictedFootprints {
				return v.bestLayer().With("Measured best solver, and predicted footprints", v.bestFootprints()...)
			}
			return v.bestLayer().With("Best solver and footprints", v.bestFootprints()...)
		}),
	}
	features := slices.Concat(v.spaceFeatureLayers(), v.otherFeatureLayers())
	var names []string
	for _, layer := range features {
		names = append(names, layer.Title)
	}
	for f, stem := range report.FileStems(names) {
		figures = append(figures, v.scatter("distribution_feature_"+stem, func() report.Layer { return features[f] }))
	}
	for i, stem := range report.FileStems(v.sources) {
		figures = append(figures, v.scatter("distribution_source_"+stem, func() report.Layer { return v.oneSourceLayer(v.sources[i]) }))
	}
	for _, s := range v.modelled() {
		figures = append(figures, v.scatter("binary_svm_"+s.stem, func() report.Layer { return v.predictedLayer(s) }))
	}
	figures = append(figures, v.viewpointFigures()...)
	if v.Labels == nil {
		return figures
	}
	common := v.commonScale()
	for _, s := range v.measured() {
		figures = append(figures,
			v.scatter("distribution_performance_global_normalized_"+s.stem, func() report.Layer { return v.performanceLayer(s, common) }),
			v.scatter("distribution_performance_individual_normalized_"+s.stem, func() report.Layer {
				return v.performanceLayer(s, report.ScaleOf(v.Table.Solvers[s.column].Values))
			}),
			v.scatter("binary_performance_"+s.stem, func() report.Layer { return v.goodLayer(s) }),
			v.scatter("footprint_"+s.stem, func() report.Layer { return v.goodLayer(s).With("Footprint of "+s.label, v.goodFootprint(s)...) }),
		)
	}
	return append(figures,
		v.scatter("distribution_portfolio", v.bestLayer),
		v.scatter("distribution_number_good_algos", v.goodCountLayer),
		v.scatter("distribution_beta_score", v.easyLayer),
		report.FigureFile{Stem: "performance_profile", Build: func() report.Figure { return v.profile() }},
	)
}

func (v view) oneSourceLayer(source string) report.Layer {
	own := make([]bool, v.Table.Len())
	for _, row := range v.sourceRows(source) {
		own[row] = true
	}
	label := report.SourceLabel(source)
	return twoWay(label, report.Category{Name: label, Style: report.Style{Colour: report.Ink}}, neutral("other sources"), own)
}

func (v view) boundaryFigure() report.FigureFile {
	v.frame = slices.Concat(v.frame, v.Space.Boundary)
	return v.scatter("boundary", func() report.Layer { return v.sourceLayer().With("Boundary of the space", v.boundary()...) })
}

func (v view) projectedFigure() report.Figure {
	legend := []report.Category{{Name: "new", Style: report.StyleOf(0)}, {Name: "new, outside the range", Style: report.StyleOf(1)}, neutral(v.Space.Name)}
	return report.Scatter{Points: v.frame, Frame: v.frame, Layer: report.Categorical("New instances", legend, len(v.frame), func(i int) int {
		switch {
		case i >= len(v.Points):
			return 2
		case v.Outside[i]:
			return 1
		}
		return 0
	})}
}

// profile is the performance profile of Dolan and Moré (2002). A cell with no measured value never counts as reached.
// Ratios need values that are not negative; otherwise it shows differences.
func (v view) profile() report.Chart {
	chart := report.Chart{Title: "Performance profile", XLabel: "factor from the best", YLabel: "instances within that (%)", LogX: true, Percent: true}
	floor := math.MaxFloat64 // stands in for a value of zero
	for _, s := range v.Table.Solvers {
		for _, y := range s.Values {
			if y > 0 {
				floor = min(floor, y/2)
			} else if y < 0 {
				chart.XLabel, chart.LogX = "difference from the best", false
			}
		}
	}
	distances, farthest := make([][]float64, len(v.Table.Solvers)), 0.0
	for s, solver := range v.Table.Solvers {
		for i, y := range solver.Values {
			distance := math.Abs(y - v.Labels.BestValue[i])
			if chart.LogX {
				distance = math.Abs(math.Log(max(y, floor)) - math.Log(max(v.Labels.BestValue[i], floor)))
			}
			if !math.IsNaN(distance) {
				distances[s], farthest = append(distances[s], distance), max(farthest, distance)
			}
		}
		slices.Sort(distances[s])
	}
	if chart.LogX {
		farthest = min(max(farthest, math.Ln2), math.Log(1e6))
	}
	scored := len(table.Where(v.Table.Len(), v.Table.HasResult))
	for _, s := range v.measured() {
		chart.Lines = append(chart.Lines, staircase(s, distances[s.column], farthest*1.001, scored, chart.LogX))
	}
	return chart
}

// staircase samples the share of sorted distances up to each of a fixed number of steps.
func staircase(s solver, distances []float64, farthest float64, instances int, exponential bool) report.Line {
	const steps = 400
	line := report.Line{Name: s.label, Style: s.style}
	for step := range steps + 1 {
		x := farthest * float64(step) / steps
		within := sort.Search(len(distances), func(i int) bool { return distances[i] > x })
		if exponential {
			x = math.Exp(x)
		}
		line.X, line.Y = append(line.X, x), append(line.Y, 100*float64(within)/float64(instances))
	}
	return line
}
