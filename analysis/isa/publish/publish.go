package publish

import (
	"fmt"
	"slices"
	"strings"

	"github.com/solverfarm/solverfarm/analysis/isa"
	"github.com/solverfarm/solverfarm/analysis/portfolio"
	"github.com/solverfarm/solverfarm/analysis/report"
	"github.com/solverfarm/solverfarm/results/table"
)

// CoordinatesFile is written unless the options turn CSV files off.
const CoordinatesFile = "coordinates.csv"

const summaryFormat = 1

// Summary is summary.json. The package comment explains its fields.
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
	Method     isa.Method       `json:"method"`
	Projection [][]float64      `json:"projection"`
	Unchecked  []string         `json:"unchecked"`
	Answer     []string         `json:"answer"`
	Findings   []report.Finding `json:"findings"`
	Notes      []string         `json:"notes"`
	*isa.Scores
	Unthinned  *isa.Scores      `json:"unthinned,omitempty"`
	Thinned    *isa.Scores      `json:"thinned,omitempty"`
	Candidates []Candidate      `json:"candidates,omitempty"`
	Viewpoints []isa.Viewpoint  `json:"viewpoints,omitempty"`
	Selections []*isa.Selection `json:"selections,omitempty"`
	Statistics *isa.Statistics  `json:"statistics,omitempty"`
	Options    *isa.Options     `json:"options,omitempty"`
}

// A Candidate is a projection that was tried, with the score of choosing by place in it.
type Candidate struct {
	Method     isa.Method         `json:"method"`
	Features   []string           `json:"features"`
	Projection [][]float64        `json:"projection"`
	Selector   *isa.SelectorScore `json:"selector"`
}

func featureNames(space *isa.Space) []string {
	names := make([]string, len(space.Features))
	for f, feature := range space.Features {
		names[f] = feature.Name
	}
	return names
}

// A Result is ready to be written.
type Result = report.Result[Summary]

func newResult(v view, page report.Page, sheets []sheet) *Result {
	s := Summary{
		Format: summaryFormat, Name: v.Table.Title(), Measure: v.Table.Measure, Maximize: v.Table.Maximize, FeatureSet: v.Table.FeatureSet,
		Instances: v.Table.Len(), Analysed: v.Table.Len(), Outside: portfolio.Count(v.Outside),
		Features: featureNames(v.Space), Method: v.Space.Method, Projection: v.Space.Coefficients(), Viewpoints: v.Space.Viewpoints,
		Unchecked: v.unchecked(), Answer: page.Lead, Findings: page.Findings, Notes: page.Notes, Scores: v.Scores,
	}
	r := &Result{Summary: s, Page: page, Figures: v.figures()}
	for _, sheet := range sheets {
		r.Files = append(r.Files, report.File{Name: sheet.name + ".csv", Write: sheet.write})
	}
	return r
}

// Analysis prepares the output of the isa command.
func Analysis(a *isa.Analysis) *Result {
	v, thinning := newView(a.View), thinning{a.Selections}
	explorer := v.explorer()
	if thinning.applied() {
		explorer.Layers = slices.Insert(explorer.Layers, 1, thinning.layer())
	}
	measured := v.part(a.Measured)
	wins, sure, explained := whoWins(measured, a), howSure(measured), whetherExplained(measured, a)
	page := report.Page{
		Title: "Instance space of " + a.Table.Title(), Subtitle: measured.subtitle(), Opening: v.opening(explorer), Lead: measured.lead(),
		Findings: []report.Finding{wins, sure, explained}, Notes: measured.notes(a.Table.Notes),
		Sections: slices.Concat(
			[]report.Section{
				measured.solverSection(slices.Concat(wins.Answer[1:], []string{strings.Join(sure.Answer, " ")})), v.candidateSection(a),
				measured.predictionSection([]string{strings.Join(explained.Answer, " ")}, heldOutText(a)),
			},
			thinning.sections(), []report.Section{featureSection(v, a)},
		),
	}
	var sheets []sheet
	if a.Options.WriteCSV {
		sheets = analysisSheets(v, a)
		if thinning.applied() {
			sheets = append(sheets, thinning.sheet(v))
		}
	}
	r := newResult(v, page, sheets)
	r.Summary.Instances, r.Summary.Analysed = measured.Table.Len(), a.Kept.Table.Len()
	r.Summary.Scores, r.Summary.Unthinned = measured.Scores, measured.Scores
	r.Summary.Selections, r.Summary.Statistics, r.Summary.Options = a.Selections, &a.Statistics, &a.Options
	r.Files = append(r.Files, report.File{Name: isa.SpaceFile, Write: report.JSON(a.Space, "")})
	r.Figures = append(r.Figures, v.boundaryFigure(), measured.profileFigure())
	for _, c := range a.Candidates {
		r.Summary.Candidates = append(r.Summary.Candidates, Candidate{c.Space.Method, featureNames(c.Space), c.Space.Coefficients(), c.Selector})
		r.Figures = append(r.Figures, report.FigureFile{Stem: "projection_" + string(c.Space.Method), Build: func() report.Figure { return v.candidateFigure(c) }})
	}
	if thinning.applied() {
		r.Summary.Thinned = a.Kept.Scores
		r.Figures = append(r.Figures, thinning.figures(v, v.part(a.Kept))...)
	}
	return r
}

// Projection prepares the output of the project command.
func Projection(projected *isa.View) *Result {
	v := newView(*projected)
	v.frame = slices.Concat(v.Points, v.Space.Landmarks)
	explorer := v.explorer()
	explorer.Backdrop = v.Space.Landmarks
	explorer.Layers = slices.Insert(explorer.Layers, 1, v.outsideLayer())
	page := report.Page{
		Title:    fmt.Sprintf("%s in the instance space of %s", v.Table.Title(), v.Space.Name),
		Subtitle: v.subtitle(), Findings: projectionFindings(v), Notes: v.notes(v.Table.Notes),
		Opening: v.opening(explorer),
	}
	page.Lead = slices.Clone(page.Findings[0].Answer)
	sheets := append(v.instanceSheets(), v.placementSheet())
	if v.Scores != nil {
		sheets = append(sheets, v.svmSheet(v.Scores.Selector), v.footprintSheet())
		page.Lead = append(page.Lead, v.leaderSentence())
		var predicted []string
		for _, finding := range page.Findings[2:] {
			predicted = append(predicted, finding.Answer...)
		}
		page.Sections = append(page.Sections, v.solverSection([]string{v.meanSentence()}),
			v.predictionSection(predicted, "The space's own classifiers are scored on these instances. That is out of sample only if they did not help to make the space."))
	}
	r := newResult(v, page, sheets)
	r.Figures = append(r.Figures, report.FigureFile{Stem: "distribution_projected", Build: v.projectedFigure})
	if v.Scores != nil {
		r.Figures = append(r.Figures, v.profileFigure())
	}
	return r
}
