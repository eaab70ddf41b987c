package publish

import (
	"slices"

	"github.com/solverfarm/solverfarm/analysis/compare"
	comparisons "github.com/solverfarm/solverfarm/analysis/compare/publish"
	"github.com/solverfarm/solverfarm/analysis/report"
	"github.com/solverfarm/solverfarm/results/table"
	"github.com/solverfarm/solverfarm/results/table/runs"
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

func (v view) profileFigure() report.FigureFile {
	return report.FigureFile{Stem: "performance_profile", Build: func() report.Figure { return v.profile() }}
}

// profile is the performance profile of the instances that have results.
func (v view) profile() report.Chart {
	measured := v.Table.Rows(table.Where(v.Table.Len(), v.Table.HasResult))
	// A plain table is profiled by ratios, like times, unless its values cannot be times.
	if measured.Measure == "" && (measured.Maximize || measured.CheckTimes() != nil) {
		measured.Measure = table.Objective
	}
	chart := comparisons.ProfileChart(compare.NewStudy(runs.OfTable(measured)), table.UpTo(len(measured.Solvers)))
	chart.Title = "Performance profile"
	if measured.Measure == "" {
		chart.XLabel = "value over the instance's best" // A plain table need not hold times.
	}
	// The space may have solvers that the table lacks, and they all have their styles.
	for _, s := range v.measured() {
		chart.Lines[s.column].Name, chart.Lines[s.column].Style = s.label, s.style
	}
	return chart
}
