package publish

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/solverfarm/solverfarm/analysis/compare"
	"github.com/solverfarm/solverfarm/analysis/report"
	"github.com/solverfarm/solverfarm/results/table"
	"github.com/solverfarm/solverfarm/results/table/runs"
)

// These keep a comparison on about one screen. JSON has everything.
const (
	mostFamilyRows = 20
	mostStatusRows = 10
)

// ChangeVerdict says in a line or two how B did against A.
func ChangeVerdict(c compare.Changes) string {
	verdict := fmt.Sprintf("B is %s.", c.Verdict)
	if c.Verdict == compare.Unclear {
		verdict = "The difference is unclear."
	}
	quantity := "time"
	if c.Measure == table.Objective {
		quantity = "cost"
	}
	evidence := report.Plural(c.Instances, "instance")
	if c.Groups < c.Instances {
		evidence += " in " + report.Plural(c.Groups, "parameter set")
	}
	p := "p = " + pText(c.P)
	text := fmt.Sprintf("%s B's %s over A's: %s (95%% interval %s, %s; %s).",
		verdict, quantity, boundedRatio(c.Comparison), intervalText(c.Comparison), strings.Replace(p, "= <", "< ", 1), evidence)
	if c.Doubt != "" {
		text += "\n" + c.Doubt
	}
	if wrong := c.Scores[1].Unsolved[runs.Wrong]; wrong > 0 {
		text += fmt.Sprintf("\nB answered wrongly on %s.", report.Plural(wrong, "instance"))
	}
	return text
}

// WriteChanges writes a comparison for a terminal.
func WriteChanges(w io.Writer, c compare.Changes) error {
	const longestName = 200
	var text strings.Builder
	fmt.Fprintf(&text, "A: %s\nB: %s\n\n%s\n", report.Abridge(c.A, longestName), report.Abridge(c.B, longestName), ChangeVerdict(c))

	scores := c.Scores
	scores[0].Name, scores[1].Name = "A", "B"
	totals := ShortRanking(&compare.Study{Measure: c.Measure}, scores[:])
	totals.Header[0] = ""
	for _, t := range []report.Table{
		totals, familyChanges(c), instanceChanges("gained most", c.Measure, c.Gained), instanceChanges("lost most", c.Measure, c.Lost),
		instanceChanges("changed status", c.Measure, c.Statuses),
	} {
		if len(t.Rows) == 0 {
			continue
		}
		fmt.Fprintln(&text)
		if err := t.WriteText(&text, ""); err != nil {
			return err
		}
		if t.Caption != "" {
			fmt.Fprintln(&text, t.Caption)
		}
	}
	notes := c.Notes
	if c.Bound != "" {
		notes = append([]string{RacingCaveat}, notes...)
	}
	if c.Measure == table.Time && min(scores[0].Solved, scores[1].Solved) < c.Instances {
		notes = append([]string{"In a ratio, an unsolved run counts as the limit of " + report.Amount(table.Time, c.Limit) + "."}, notes...)
	}
	if len(notes) > 0 {
		fmt.Fprintf(&text, "\n%s\n", strings.Join(notes, "\n"))
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// familyChanges shows those with a verdict first, if not all fit.
func familyChanges(c compare.Changes) report.Table {
	t := report.Table{Header: []string{"family", "instances", "B / A", "95% interval", "p (Holm)", "verdict"}}
	families := slices.Clone(c.Families)
	if len(families) > mostFamilyRows {
		slices.SortStableFunc(families, func(a, b compare.FamilyChange) int { return cmp.Compare(a.P, b.P) })
		t.Caption = fmt.Sprintf("and %d more", len(families)-mostFamilyRows)
		families = families[:mostFamilyRows]
	}
	for _, family := range families {
		t.Rows = append(t.Rows, report.Cells(report.SourceLabel(family.Family), report.CountCell(family.Instances).Text,
			boundedRatio(family.Comparison), intervalText(family.Comparison), pText(family.HolmP), string(family.Verdict)))
	}
	return t
}

func instanceChanges(title string, measure table.Measure, changes []compare.InstanceChange) report.Table {
	t := report.Table{Header: []string{title, "A", "B", "B / A"}}
	if len(changes) > mostStatusRows {
		t.Caption = fmt.Sprintf("and %d more", len(changes)-mostStatusRows)
		changes = changes[:mostStatusRows]
	}
	result := func(status runs.Status, value compare.Number) string {
		switch {
		case status != runs.OK:
			return status.String()
		case measure == table.Time:
			return seconds(value)
		}
		return objectiveText(float64(value))
	}
	for _, change := range changes {
		t.Rows = append(t.Rows, report.Cells(change.Instance, result(change.StatusA, change.A), result(change.StatusB, change.B), ratioText(change.Ratio)))
	}
	return t
}
