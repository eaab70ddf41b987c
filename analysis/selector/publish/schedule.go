package publish

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/solverfarm/solverfarm/analysis/report"
	"github.com/solverfarm/solverfarm/analysis/selector"
	"github.com/solverfarm/solverfarm/results/csvfile"
)

// A Run gives a solver so many seconds.
type Run struct {
	Solver  string  `json:"solver"`
	Seconds float64 `json:"seconds"`
}

func namedRuns(runs []selector.Run, solvers []string) []Run {
	named := make([]Run, len(runs))
	for i, run := range runs {
		named[i] = Run{solvers[run.Solver], run.Seconds}
	}
	return named
}

func (r Run) String() string { return fmt.Sprintf("%s %.6g s", r.Solver, r.Seconds) }

// scheduleText lists all that a decision does, in order, such as "a 5 s; features; b 100 s; c 495 s".
func scheduleText(d selector.Decision, solvers []string) string {
	if !d.Scheduled {
		return "features; " + solvers[d.Solver]
	}
	var steps []string
	for _, run := range namedRuns(d.Presolve, solvers) {
		steps = append(steps, run.String())
	}
	steps = append(steps, "features")
	for _, run := range namedRuns(d.Runs, solvers) {
		steps = append(steps, run.String())
	}
	return strings.Join(steps, "; ")
}

func isScheduled(d selector.Decision) bool { return d.Scheduled }

// scheduleColumns returns the column schedule, or nothing if no decision has one.
func scheduleColumns(decisions []selector.Decision, solvers []string) []csvfile.Column {
	if !slices.ContainsFunc(decisions, isScheduled) {
		return nil
	}
	return []csvfile.Column{{Header: "schedule", Cell: func(row int) string { return csvfile.Escape(scheduleText(decisions[row], solvers)) }}}
}

// A Schedule says how the model spends the time limit.
type Schedule struct {
	Limit    float64 `json:"limit"`
	Presolve []Run   `json:"presolve"`
	// Fallback follows the presolver where the features fail, after they have taken their mean time.
	Fallback []Run `json:"fallback"`
}

// scheduleOf returns nil for a model that runs only its pick.
func scheduleOf(m *selector.Model) *Schedule {
	s := m.Scheduler
	if s == nil {
		return nil
	}
	fallback := s.Fallback(s.Limit - selector.Seconds(s.Presolve) - s.FeatureSeconds)
	return &Schedule{Limit: s.Limit, Presolve: namedRuns(s.Presolve, m.Solvers), Fallback: namedRuns(fallback, m.Solvers)}
}

func (w words) runList(runs []Run) string {
	var texts []string
	for _, run := range runs {
		texts = append(texts, w.solver(run.Solver)+" for "+w.amount(run.Seconds))
	}
	return cmp.Or(strings.Join(texts, ", then "), "nothing")
}

func (v view) scheduleSections() []section {
	schedule := scheduleOf(v.Model)
	if schedule == nil {
		return nil
	}
	steps := "all features"
	if v.Model.Steps != nil {
		steps = "the steps " + report.List(v.Model.Steps, 20)
	}
	runs := 0
	for _, d := range v.Decisions {
		runs += max(1, len(d.Runs))
	}
	t := report.Table{Caption: "What the model does with an instance", Worded: true, Header: []string{"When", "What"}, Rows: [][]report.Cell{
		report.Cells("Before the features", v.runList(schedule.Presolve)),
		report.Cells("Features", "it computes "+steps),
		report.Cells("With features", fmt.Sprintf("a schedule of the instance's own, of %.1f runs on average", float64(runs)/float64(len(v.Decisions)))),
		report.Cells("If the features fail", v.runList(schedule.Fallback)),
	}}
	return []section{{Section: report.Section{Title: "The schedule", Tables: []report.Table{t}, Text: []string{fmt.Sprintf(
		"Time-outs or costly features matter here, so the model may share the limit of %s among several solvers. "+
			"They run one after another, and the first result ends the schedule. Each fold chose its presolver and its feature steps anew. "+
			"Means and gaps are those of whole schedules; accuracy and good picks are those of the solver that the model would run alone.",
		v.amount(schedule.Limit))}}}}
}
