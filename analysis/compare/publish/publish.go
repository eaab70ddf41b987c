package publish

import (
	"strings"
	"sync"

	"github.com/solverfarm/solverfarm/analysis/compare"
	"github.com/solverfarm/solverfarm/analysis/internal/parallel"
	"github.com/solverfarm/solverfarm/analysis/report"
	"github.com/solverfarm/solverfarm/results/table"
	"github.com/solverfarm/solverfarm/results/table/runs"
)

// A Summary is summary.json. The package comment explains its fields.
type Summary struct {
	Name      string        `json:"name"`
	Measure   table.Measure `json:"measure"`
	Maximize  bool          `json:"maximize"`
	Clock     runs.Clock    `json:"clock,omitempty"`
	Limit     float64       `json:"timeout_seconds"`
	Shift     float64       `json:"shift_seconds"`
	Instances int           `json:"instances"`
	Runs      int           `json:"runs"`
	Answer    []string      `json:"answer"`
	compare.Ranking
	Usage    []compare.Usage   `json:"usage"`
	Families []Family          `json:"families,omitempty"`
	Scalings []compare.Scaling `json:"scaling,omitempty"`
	Anytime  []compare.Anytime `json:"anytime,omitempty"`
	Speedups []compare.Speedup `json:"speedups,omitempty"`
	Hosts    []compare.Host    `json:"hosts,omitempty"`
	Notes    []string          `json:"notes"`
}

// A Family has the scores on one source of instances, with the solvers in the order of the whole ranking.
type Family struct {
	Name        string          `json:"name"`
	Instances   int             `json:"instances"`
	Solvers     []compare.Score `json:"solvers"`
	VirtualBest compare.Total   `json:"virtual_best"`
	Usage       []compare.Usage `json:"usage"`
}

// A Result is a report that is ready to be written.
type Result = report.Result[Summary]

// A view is all that the parts of the report are made from.
type view struct {
	Summary
	set      *runs.Set
	study    *compare.Study
	families []compare.Family
	moments  []float64 // of the anytime curves
	styles   map[string]report.Style
	figures  []report.FigureFile
}

// Report compares all solvers of a set. The shift is that of the geometric mean, in seconds.
func Report(set *runs.Set, shift float64) *Result {
	v := newView(set, shift)
	v.Answer = v.lead()
	solved, profile := v.distributionCharts()
	page := report.Page{Title: set.Name, Subtitle: v.subtitle(), Lead: v.Answer, Opening: v.opening(solved, profile)}
	for _, section := range []*report.Section{
		v.pairsSection(profile), v.scoresSection(), v.familiesSection(), v.scalingSection(),
		v.anytimeSection(), v.coresSection(), v.hostsSection(), v.instancesSection(),
	} {
		if section != nil {
			page.Sections = append(page.Sections, *section)
		}
	}
	return &Result{Summary: v.Summary, Page: page, Figures: v.figures, Files: v.instancesTable().Files()}
}

func newView(set *runs.Set, shift float64) *view {
	study := compare.NewStudy(set)
	study.Shift = shift
	v := &view{set: set, study: study, families: study.Families(set), styles: report.SolverStyles(set.SolverNames())}
	v.Summary = Summary{
		Name: set.Name, Measure: set.Measure, Maximize: set.Maximize && set.Measure == table.Objective, Clock: set.Clock, Limit: set.Limit, Shift: shift,
		Instances: len(set.Instances), Runs: len(set.Runs), Notes: append([]string{}, set.Notes...),
	}
	var whole []compare.Usage
	var byFamily [][]compare.Usage
	var work sync.WaitGroup
	work.Go(func() { v.Ranking = study.Rank() })
	work.Go(func() { whole, byFamily = study.Usages(set, v.families) })
	work.Go(func() { v.Scalings = study.Scalings(set) })
	work.Go(func() { v.Speedups = study.Speedups() })
	work.Go(func() { v.Hosts = compare.Hosts(set) })
	work.Go(func() { v.moments, v.Anytime = compare.AnytimeOf(set) })
	work.Wait()

	v.Usage = table.Pick(whole, v.Order)
	v.Families = make([]Family, len(v.families))
	parallel.For(len(v.families), func(f int) {
		family := v.families[f]
		scores, best := family.Scores()
		v.Families[f] = Family{family.Name, family.Len(), table.Pick(scores, v.Order), best, table.Pick(byFamily[f], v.Order)}
	})
	return v
}

func (v *view) isTime() bool { return v.Measure == table.Time }

func (v *view) raced() bool { return v.set.Has(runs.Cutoff) }

// addFigure has a figure written to a file of its own as well, and returns it for the page.
func (v *view) addFigure(stem string, figure report.Figure) report.Figure {
	v.figures = append(v.figures, report.FigureFile{Stem: stem, Build: func() report.Figure { return figure }})
	return figure
}

func (v *view) subtitle() string {
	parts := []string{report.Plural(len(v.Solvers), "solver"), report.Plural(v.Instances, "instance"), report.Plural(v.Runs, "run")}
	switch {
	case v.isTime():
		parts = append(parts, strings.TrimSpace(string(v.Clock)+" time"))
	case v.Maximize:
		parts = append(parts, "objective, where more is better")
	default:
		parts = append(parts, "objective, where less is better")
	}
	if v.Limit > 0 {
		parts = append(parts, "limit "+report.Amount(table.Time, v.Limit))
	}
	return strings.Join(parts, " · ")
}
