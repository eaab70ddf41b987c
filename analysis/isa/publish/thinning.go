package publish

import (
	"fmt"
	"slices"

	"github.com/solverfarm/solverfarm/analysis/isa"
	"github.com/solverfarm/solverfarm/analysis/report"
	"github.com/solverfarm/solverfarm/results/csvfile"
)

// A thinning presents the phases of instance selection.
type thinning struct{ phases []*isa.Selection }

func (t thinning) applied() bool         { return len(t.phases) > 0 }
func (t thinning) final() *isa.Selection { return t.phases[len(t.phases)-1] }

func (t thinning) layer() report.Layer {
	roles := t.final().Roles
	legend := []report.Category{
		isa.Dissimilar: {Name: "dissimilar", Style: report.Style{Colour: report.Sky}},
		isa.ViSA:       {Name: "ViSA", Style: report.Style{Colour: report.Ink, Marker: 1}},
		isa.Removed:    neutral("thinned out"),
	}
	title := fmt.Sprintf("ViSA at θ = %g", t.final().Theta)
	return inGroup("Instances", report.Categorical(title, legend, len(roles), func(i int) int { return int(roles[i]) }))[0]
}

func (t thinning) curve() report.Chart {
	chart := report.Chart{Title: "Uniformity of the dissimilar instances", XLabel: "θ", YLabel: "uniformity"}
	chosen := report.Line{Name: "chosen", Style: report.Style{Colour: report.Ink, Marker: 3}}
	for i, phase := range t.phases {
		line := report.Line{Name: fmt.Sprintf("%d features", phase.Features), Style: report.StyleOf(i), Dots: true}
		for _, at := range phase.Curve {
			line.X, line.Y = append(line.X, at.Theta), append(line.Y, at.Uniformity)
		}
		chosen.X, chosen.Y = []float64{phase.Theta}, []float64{phase.Uniformity}
		chart.Lines = append(chart.Lines, line)
	}
	chart.Lines = append(chart.Lines, chosen, report.Line{
		Name: "threshold", X: []float64{0, slices.Max(chart.Lines[0].X)}, Y: []float64{isa.UniformEnough, isa.UniformEnough},
		Style: report.Style{Colour: report.Grey, Marker: 2},
	})
	return chart
}

func (t thinning) sections() []report.Section {
	if !t.applied() {
		return nil
	}
	phases := report.Table{
		Caption: "Each phase starts from all instances, and the last one decides",
		Header:  []string{"Features", "θ", "Instances", "Kept", "Dissimilar", "ViSA", "ViSA ratio", "Uniformity before", "Uniformity after"},
	}
	for _, p := range t.phases {
		phases.Rows = append(phases.Rows, report.Cells(
			fmt.Sprint(p.Features), fmt.Sprint(p.Theta), fmt.Sprint(p.Instances), fmt.Sprint(p.Critical), fmt.Sprint(p.Dissimilar), fmt.Sprint(p.ViSA),
			report.Percent(p.ViSARatio), report.Number(p.UniformityBefore), report.Number(p.Uniformity),
		))
	}
	return []report.Section{{
		Title: "Instance selection",
		Text: []string{"Crowds of near-identical instances would let a few families shape the paper's projection. So an instance is thinned out if an earlier " +
			"one lies within a distance θ and has the same good solvers. If the good solvers differ, it is kept and called ViSA: it violates the " +
			"assumption that similar instances behave alike. Uniformity is 1 for evenly spaced instances.",
			"Thinning shapes only the choice of features and the projections pilot and pls. Classifiers, footprints and scores count every instance."},
		Figures: []report.Figure{t.curve()}, Tables: []report.Table{phases},
	}}
}

func (t thinning) sheet(whole view) sheet {
	roles := t.final().Roles
	role := csvfile.Column{Header: "Role", Cell: func(i int) string { return roles[i].String() }}
	return sheet{"selection", whole.Table.Instances, append(axisColumns(whole.Axes()), role)}
}

func (t thinning) figures(whole, kept view) []report.FigureFile {
	return []report.FigureFile{
		{Stem: "uniformity", Build: func() report.Figure { return t.curve() }},
		whole.scatter("distribution_visa", t.layer),
		kept.scatter("distribution_sources_thinned", func() report.Layer { return kept.sourceLayer().With("Source, after thinning") }),
	}
}
