// Package publish writes an instance space for people and programs: report.html, summary.json, the toolkit's CSV files
// and the figures.
package publish

import (
	"fmt"
	"slices"

	"github.com/solverfarm/solverfarm/analysis/isa"
	"github.com/solverfarm/solverfarm/analysis/portfolio"
	"github.com/solverfarm/solverfarm/analysis/report"
	"github.com/solverfarm/solverfarm/results/table"
)

// CoordinatesFile is written unless the options turn CSV files off.
const CoordinatesFile = "coordinates.csv"

const summaryFormat = 1

// Summary is summary.json. docs/analysis.md explains its fields.
type Summary struct {
	Format     int              `json:"format"`
	Name       string           `json:"name"`
	Measure    table.Measure    `json:"measure"`
	Maximize   bool             `json:"maximize"`
	FeatureSet string           `json:"feature_set"`
	Instances  int              `json:"instances"`
	Analysed   int              `json:"analysed"`
	Outside    int              `json:"outside"`
	Features   []string         `json:"features"`
	Projection isa.Projection   `json:"projection"`
	Unchecked  []string         `json:"unchecked"`
	Findings   []report.Finding `json:"findings"`
	Notes      []string         `json:"notes"`
	*isa.Scores
	Unthinned  *isa.Scores      `json:"unthinned,omitempty"`
	Selections []*isa.Selection `json:"selections,omitempty"`
	Statistics *isa.Statistics  `json:"statistics,omitempty"`
	Options    *isa.Options     `json:"options,omitempty"`
}

// A Result is ready to be written.
type Result = report.Result[Summary]

func newResult(v view, page report.Page, sheets []sheet) *Result {
	s := Summary{
		Format: summaryFormat, Name: v.Table.Title(), Measure: v.Table.Measure, Maximize: v.Table.Maximize, FeatureSet: v.Table.FeatureSet,
		Instances: v.Table.Len(), Analysed: v.Table.Len(), Outside: portfolio.Count(v.Outside),
		Projection: v.Space.Projection, Unchecked: v.unchecked(), Findings: page.Findings, Notes: page.Notes, Scores: v.Scores,
	}
	for _, feature := range v.Features {
		s.Features = append(s.Features, feature.Name)
	}
	r := &Result{Summary: s, Page: page, Figures: v.figures()}
	for _, sheet := range sheets {
		r.Files = append(r.Files, report.File{Name: sheet.name + ".csv", Write: sheet.write})
	}
	return r
}

// Analysis prepares the output of the isa command.
func Analysis(a *isa.Analysis) *Result {
	v, whole := newView(a.View, a.Whole.Table), newView(a.Whole, a.Whole.Table)
	v.frame, whole.frame = whole.Points, whole.Points
	explorer := whole.explorer()
	thinning := thinning{a.Selections}
	if thinning.applied() {
		explorer.Layers = slices.Insert(explorer.Layers, 1, thinning.layer())
		explorer.Optional, explorer.OptionalName = thinning.removed(), "Instances that were thinned out"
	}
	page := report.Page{
		Title: "Instance space of " + a.Table.Title(), Subtitle: subtitle(v, whole.Table.Len()),
		Findings: []report.Finding{whoWins(v, whole, a), howSure(v, a), whetherExplained(whole, a)}, Notes: whole.notes(a.Table.Notes),
		Sections: slices.Concat(
			[]report.Section{spaceSection(explorer), solverSection(v, whole), predictionSection(v, whole, heldOutText(a))},
			thinning.sections(), []report.Section{featureSection(v, a)},
		),
	}
	var sheets []sheet
	if a.Options.WriteCSV {
		if sheets = append(v.sheets(), analysisSheets(v, a)...); thinning.applied() {
			sheets = append(sheets, thinning.sheet(whole))
		}
	}
	r := newResult(v, page, sheets)
	r.Summary.Instances = whole.Table.Len()
	r.Summary.Selections, r.Summary.Statistics, r.Summary.Options = a.Selections, &a.Statistics, &a.Options
	r.Files = append(r.Files, report.File{Name: isa.SpaceFile, Write: report.JSON(a.Space, "")})
	r.Figures = append(r.Figures, v.boundaryFigure())
	if thinning.applied() {
		r.Summary.Unthinned, r.Figures = whole.Scores, append(r.Figures, thinning.figures(whole)...)
	}
	return r
}

// Projection prepares the output of the project command.
func Projection(projected *isa.View) *Result {
	v := newView(*projected, projected.Table)
	v.frame = slices.Concat(v.Points, v.Space.Landmarks)
	explorer := v.explorer()
	explorer.Backdrop = v.Space.Landmarks
	explorer.Layers = slices.Insert(explorer.Layers, 1, v.outsideLayer())
	page := report.Page{
		Title:    fmt.Sprintf("%s in the instance space of %s", v.Table.Title(), v.Space.Name),
		Subtitle: subtitle(v, v.Table.Len()), Findings: projectionFindings(v), Notes: v.notes(v.Table.Notes),
		Sections: []report.Section{spaceSection(explorer)},
	}
	if v.Scores != nil {
		page.Sections = append(page.Sections, solverSection(v, v),
			predictionSection(v, v, "The space's own classifiers are scored on these instances. That is out of sample only if they did not help to make the space."))
	}
	r := newResult(v, page, append(v.sheets(), v.placementSheet()))
	r.Figures = append(r.Figures, report.FigureFile{Stem: "distribution_projected", Build: v.projectedFigure})
	return r
}
