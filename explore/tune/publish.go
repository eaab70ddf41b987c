package tune

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/solverfarm/solverfarm/analysis/compare"
	"github.com/solverfarm/solverfarm/analysis/compare/publish"
	"github.com/solverfarm/solverfarm/analysis/report"
	"github.com/solverfarm/solverfarm/internal/plain"
	"github.com/solverfarm/solverfarm/jobs/sweep"
	"github.com/solverfarm/solverfarm/results/table"
)

// BestFile holds the best setting as a sweep has it.
const BestFile = "best.toml"

func (t *Tuning) publish(s Summary) *report.Result[Summary] {
	best := &sweep.Spec{Settings: map[string]sweep.Settings{t.solver: t.settingsOf(t.search.incumbent.setting, "best")}}
	snippet := strings.TrimSpace(string(best.Marshal())) + "\n"
	chart := t.chart(s)
	scores := s.Test.Scores
	ranking := publish.ShortRanking(&compare.Study{Measure: s.Test.Measure}, scores[:])
	ranking.Caption = "The test on " + report.Plural(len(s.TestInstances), "instance") + " that the search never saw"
	page := report.Page{
		Title: "Tuning " + t.solver,
		Subtitle: fmt.Sprintf("%s · %s, %d of them capped · %s of a budget of %s", report.Plural(s.Settings, "setting"),
			report.Plural(s.Runs, "run"), s.Capped, report.Amount(table.Time, s.Spent), report.Amount(table.Time, s.Budget)),
		Opening: &report.Section{
			Figures: []report.Figure{chart}, Tables: []report.Table{ranking},
			Caveats: []string{"Training costs look better than they are, because those instances chose the settings. Quote the result of the test."},
		},
		Lead:  t.lead(s),
		Notes: s.Notes,
	}
	if len(s.Portfolio) > 0 {
		page.Lead = append(page.Lead, fmt.Sprintf("The sweep %s has %s, which you can run for isa and train.",
			t.request.Portfolio, report.Plural(len(s.Portfolio), "setting")))
	}
	if len(s.Effects) > 0 {
		title := "Which parameters made the gain"
		if !s.Proven {
			title += " in training"
		}
		page.Sections = append(page.Sections, report.Section{
			Title: title, Tables: []report.Table{effectsTable(s.Effects)},
			Caveats: []string{"The search's model estimated these shares from the training runs. They were not measured."},
		})
	}
	page.Sections = append(page.Sections, report.Section{Title: "The best setting as the search went on", Tables: []report.Table{t.trajectoryTable(s)}})
	if len(s.Wrong) > 0 {
		page.Notes = append(page.Notes, fmt.Sprintf("The search excluded %s for a wrong answer. The first was %s, on the instance %s: %s.",
			report.Plural(len(s.Wrong), "setting"), t.spell(s.Wrong[0].Setting), s.Wrong[0].Instance, s.Wrong[0].Reason))
		page.Sections = append(page.Sections, t.faultsSection("Settings that answered wrongly", "wrong", s.Wrong))
	}
	if len(s.Crashed) > 0 {
		page.Notes = append(page.Notes, "The solver crashed under "+report.Plural(len(s.Crashed), "setting")+". A crash costs as much as any run without an answer.")
		page.Sections = append(page.Sections, t.faultsSection("Settings that crashed", "crashed", s.Crashed))
	}
	writeBest := func(w io.Writer) error {
		_, err := io.WriteString(w, snippet)
		return err
	}
	return &report.Result[Summary]{
		Summary: s, Page: page, Files: []report.File{{Name: BestFile, Write: writeBest}},
		Figures: []report.FigureFile{{Stem: "trajectory", Build: func() report.Figure { return chart }}},
	}
}

func (t *Tuning) lead(s Summary) []string {
	if s.IsDefault {
		return []string{"There is no proven gain: the search found no setting that beats the default."}
	}
	verdict := "There is no proven gain on the instances that the search never saw."
	switch {
	case s.Proven:
		verdict = fmt.Sprintf("The best setting is %s than the default on instances that the search never saw.", s.Test.Verdict)
	case s.Test.Verdict.Lost():
		verdict += " Keep the default."
	}
	return []string{
		verdict, "A is the default and B the best setting. " + publish.ChangeVerdict(s.Test),
		"The best setting is " + t.spell(t.describe(t.search.incumbent)),
		"You can paste it into a sweep from " + BestFile + ".",
	}
}

// spell writes a setting as it would be typed.
func (t *Tuning) spell(setting Setting) string {
	words := slices.Clone(setting.Arguments)
	if !t.isCommand {
		words = nil
		for _, name := range slices.Sorted(maps.Keys(setting.Values)) {
			words = append(words, name+"="+setting.Values[name])
		}
	}
	if len(words) == 0 {
		return "(no switches)"
	}
	for i := range words {
		words[i] = plain.ShellWord(words[i])
	}
	return strings.Join(words, " ")
}

func (t *Tuning) costName() string {
	if t.search.byObjective {
		return "mean gap"
	}
	return "PAR10 (s)"
}

// chart puts times on the last incumbent's scale, since earlier incumbents ran on fewer instances.
func (t *Tuning) chart(s Summary) report.Chart {
	line := report.Line{Name: "best so far", Style: report.StyleOf(0), Steps: true}
	last := s.Trajectory[len(s.Trajectory)-1]
	for _, incumbent := range s.Trajectory {
		cost := incumbent.Ratio * last.Cost
		if t.search.byObjective { // The last gap may be 0.
			cost = incumbent.Cost
		}
		line.X, line.Y = append(line.X, incumbent.Spent), append(line.Y, cost)
	}
	line.X, line.Y = append(line.X, s.Spent), append(line.Y, last.Cost)
	return report.Chart{Title: "Best cost against the budget", XLabel: "budget spent (s)", YLabel: "training " + t.costName(), FromZero: true, Lines: []report.Line{line}}
}

func effectsTable(effects []Effect) report.Table {
	t := report.Table{Stem: "effects", Caption: "The parameters that differ from the default", Header: []string{"parameter", "default", "best", "share of the gain"}}
	for _, effect := range effects {
		share := report.Cell{Text: "unknown"}
		if effect.Share.Known() {
			share = report.ShareCell(float64(effect.Share))
		}
		t.Rows = append(t.Rows, append(report.Cells(effect.Parameter, cmp.Or(effect.Default, "not given"), effect.Best), share))
	}
	return t
}

func (t *Tuning) trajectoryTable(s Summary) report.Table {
	rows := report.Table{
		Stem: "trajectory", Caption: "Each setting that took the lead, with its training cost",
		Header: []string{"name", "setting", "from (s)", "instances", t.costName()}, Worded: true,
	}
	for _, i := range s.Trajectory {
		numbers := []report.Cell{report.NumberCell(i.Spent), report.CountCell(i.Instances), report.NumberCell(i.Cost)}
		rows.Rows = append(rows.Rows, append(report.Cells(i.Name, t.spell(i.Setting)), numbers...))
	}
	return rows
}

func (t *Tuning) faultsSection(title, stem string, faults []Fault) report.Section {
	const mostShown = 10
	rows := report.Table{
		Stem: stem, Caption: "The first such run of each setting",
		Header: []string{"setting", "reason", "instance"}, Worded: true, Folded: len(faults) > mostShown,
	}
	for _, fault := range faults {
		rows.Rows = append(rows.Rows, report.Cells(t.spell(fault.Setting), fault.Reason, fault.Instance))
	}
	return report.Section{Title: title, Tables: []report.Table{rows}}
}
