// Package publish writes an instance space for people and programs: report.html, summary.json, the toolkit's CSV files
// and the figures.
package publish

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/solverfarm/solverfarm/analysis/internal/parallel"
	"github.com/solverfarm/solverfarm/analysis/isa"
	"github.com/solverfarm/solverfarm/analysis/report"
	"github.com/solverfarm/solverfarm/results/table"
)

// The files that every folder holds.
const (
	ReportFile  = "report.html"
	SummaryFile = "summary.json"
	// CoordinatesFile is there unless the options turn CSV files off.
	CoordinatesFile = "coordinates.csv"
)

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
type Result struct {
	Summary Summary
	Page    report.Page
	sheets  []sheet
	figures []figure
	space   *isa.Space // nil if it is stored elsewhere
}

func newResult(v view, page report.Page) *Result {
	s := Summary{
		Format: summaryFormat, Name: v.Table.Title(), Measure: v.Table.Measure, Maximize: v.Table.Maximize, FeatureSet: v.Table.FeatureSet,
		Instances: v.Table.Len(), Analysed: v.Table.Len(), Outside: len(table.Where(v.Table.Len(), func(i int) bool { return v.Outside[i] })),
		Projection: v.Space.Projection, Unchecked: v.unchecked(), Findings: page.Findings, Notes: page.Notes, Scores: v.Scores,
	}
	for _, feature := range v.Features {
		s.Features = append(s.Features, feature.Name)
	}
	return &Result{Summary: s, Page: page, sheets: v.sheets(), figures: v.figures()}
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
	r := newResult(v, page)
	r.space, r.Summary.Instances = a.Space, whole.Table.Len()
	r.Summary.Selections, r.Summary.Statistics, r.Summary.Options = a.Selections, &a.Statistics, &a.Options
	r.sheets = append(r.sheets, analysisSheets(v, a)...)
	r.figures = append(r.figures, v.boundaryFigure())
	if thinning.applied() {
		r.Summary.Unthinned = whole.Scores
		r.sheets, r.figures = append(r.sheets, thinning.sheet(whole)), append(r.figures, thinning.figures(whole)...)
	}
	if !a.Options.WriteCSV {
		r.sheets = nil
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
	r := newResult(v, page)
	r.sheets = append(r.sheets, v.placementSheet())
	r.figures = append(r.figures, figure{"distribution_projected", v.projectedFigure})
	return r
}

// Write writes every file, and commits the folder.
func (r *Result) Write(folder *report.Folder, formats []report.Format) error {
	type file struct {
		name  string
		write func(io.Writer) error
	}
	files := []file{{ReportFile, r.Page.WriteHTML}, {SummaryFile, report.JSON(r.Summary, "  ")}}
	if r.space != nil {
		files = append(files, file{isa.SpaceFile, report.JSON(r.space, "")})
	}
	for _, s := range r.sheets {
		files = append(files, file{s.name + ".csv", s.write})
	}
	for _, f := range r.figures {
		for _, format := range formats {
			files = append(files, file{f.name + "." + string(format), func(w io.Writer) error { return report.WriteFigure(w, f.build(), format) }})
		}
	}
	errs := make([]error, len(files))
	parallel.For(len(files), func(i int) { errs[i] = folder.Write(files[i].name, files[i].write) })
	if err := errors.Join(errs...); err != nil {
		return err
	}
	return folder.Commit()
}
