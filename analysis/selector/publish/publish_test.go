package publish

import (
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/solverfarm/solverfarm/analysis/learn"
	"github.com/solverfarm/solverfarm/analysis/portfolio"
	"github.com/solverfarm/solverfarm/analysis/report"
	"github.com/solverfarm/solverfarm/analysis/report/reporttest"
	"github.com/solverfarm/solverfarm/analysis/selector"
	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/results/table"
	"github.com/solverfarm/solverfarm/results/table/tabletest"
)

func train(t *testing.T, input *table.Table) *selector.Study {
	return testenv.Sure(selector.Train(t.Context(), input, selector.Options{Kinds: []selector.Kind{selector.Tree}, Seed: 1}, func(string) {}))
}

func trainDefault(t *testing.T, input *table.Table) *selector.Study {
	return testenv.Sure(selector.Train(t.Context(), input, selector.Options{Seed: 1}, func(string) {}))
}

func records(text string) [][]string {
	return testenv.Sure(csv.NewReader(strings.NewReader(text)).ReadAll())
}

func read(dir, name string) string {
	return string(testenv.Sure(os.ReadFile(filepath.Join(dir, name))))
}

func text(t *testing.T, page report.Page) string {
	t.Helper()
	var text strings.Builder
	if err := page.WriteText(&text); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func tableOf(t *testing.T, page report.Page, caption string) report.Table {
	t.Helper()
	for _, section := range page.Sections {
		for _, found := range section.Tables {
			if strings.HasPrefix(found.Caption, caption) {
				return found
			}
		}
	}
	t.Fatalf("no table is called %q", caption)
	return report.Table{}
}

// timed returns a table of seconds whose features cost so much.
func timed(cost float64) *table.Table {
	t := tabletest.Study(400, 3, 3, 1)
	t.Measure, t.TimeLimit, t.FeatureCosts = table.Time, 1000, slices.Repeat([]float64{cost}, t.Len())
	return t
}

// raced has s0 as its single best solver. On every fifth row, racing stops all solvers but the winner.
func raced(winner func(row int) int) *table.Table {
	t := timed(0)
	floats.Scale(0.5, t.Solvers[0].Values)
	for s := range t.Solvers {
		solver := &t.Solvers[s]
		solver.Bounds = table.Blank(t.Len())
		for i := 0; i < t.Len(); i += 5 {
			solver.Values[i] = 0.001
			if s != winner(i) {
				solver.Values[i], solver.Statuses[i], solver.Bounds[i] = math.NaN(), table.Cutoff, 0.002
			}
		}
	}
	return t
}

// solvedOrNot leaves each row one result, which is 1.
func solvedOrNot(t *table.Table) {
	for row, best := range portfolio.Label(t, selector.Goodness()).Best {
		for s, solver := range t.Solvers {
			solver.Values[row] = 1
			if s != best {
				solver.Values[row], solver.Statuses[row] = math.NaN(), table.Timeout
			}
		}
	}
}

func changed(t *table.Table, change func(*table.Table)) *table.Table {
	change(t)
	return t
}

func TestFindingsClaimNoMoreThanTheDataShow(t *testing.T) {
	for name, c := range map[string]struct {
		input       *table.Table
		want, never []string
	}{
		"cheap features":    {timed(1e-4), []string{"Yes: it beats s", "with the features' cost counted", "make up 100 µs of its mean", "fastest"}, []string{"at least", "at most", "remeasure"}},
		"costly features":   {timed(50), []string{"only if the time to compute the features is left out", "even a perfect choice saves only", "widens the gap"}, []string{"Yes"}},
		"unknown cost":      {tabletest.Study(400, 3, 3, 1), []string{"Yes, if the features are cheap enough", "cost is unknown"}, []string{"Yes:", "fastest"}},
		"raced picks":       {raced(func(int) int { return 0 }), []string{"unproven: racing stopped", "closes at most", "mean is at least", "Runs with no result make up", "remeasure DIR BUNDLE --out SWEEPS' writes"}, []string{"Yes"}},
		"everything raced":  {raced(func(row int) int { return row % 3 }), []string{"unproven: racing stopped", "it closes cannot be told", "may be the true single best"}, []string{"Yes", "% of the gap"}},
		"one source":        {changed(timed(0), func(t *table.Table) { t.Sources = nil }), []string{"That cannot be told"}, []string{"held out"}},
		"a misspelt source": {changed(timed(0), func(t *table.Table) { t.Sources[0] = "Family0." }), []string{`"family0" and "Family0." count as two`}, nil},
		"maximising": {changed(timed(50), func(t *table.Table) { t.Measure, t.Maximize = table.Objective, true }),
			[]string{"Yes: it beats s", "More is better", "not charged against an objective"}, []string{"fastest", "cheap", " s;"}},
		"one winner": {changed(timed(0), func(t *table.Table) { t.Solvers[1].Values = slices.Repeat([]float64{1e-6}, t.Len()) }),
			[]string{"No: s1 equals a perfect choice", "s1 for every instance"}, []string{"Yes"}},
		"results that all equal the penalty": {changed(tabletest.Study(400, 3, 3, 1), solvedOrNot),
			[]string{"it has a result more often than s"}, []string{"nothing to gain"}},
		"a solver with no result": {changed(tabletest.Study(400, 3, 2, 1), func(t *table.Table) {
			t.Solvers = []table.Solver{table.NewSolver("never", table.Blank(t.Len())), table.NewSolver("always", slices.Repeat([]float64{1}, t.Len()))}
		}), []string{"No: always equals a perfect choice"}, nil},
		"time-outs": {changed(tabletest.Study(400, 3, 3, 1), func(t *table.Table) { _ = t.SetTimeLimit(3) }),
			[]string{"given the penalty for runs with no result", "Runs with no result make up", "PAR10"}, []string{"at least", "remeasure"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := Study(train(t, c.input))
			got := text(t, r.Page)
			for _, phrase := range slices.Concat(c.want, c.never) {
				if want := slices.Contains(c.want, phrase); strings.Contains(got, phrase) != want {
					t.Errorf("%q is wanted: %t, in\n%s", phrase, want, got)
				}
			}
			if page := read(reporttest.Written(t, r), report.PageFile); strings.Contains(page, ">NaN") || strings.Contains(page, "%!") {
				t.Error("the page has a number that is none")
			}
		})
	}
}

func TestDoubtsNameTheirCause(t *testing.T) {
	unclear, sure := &learn.Estimate{Value: 0.2, Low: -0.1, High: 0.4}, &learn.Estimate{Value: 0.2, Low: 0.1, High: 0.4}
	for want, s := range map[string]selector.Score{
		"the lead may be chance. It closes 20.0% of": {Verdict: selector.Unproven, GapClosed: unclear},
		"on too few sources":                         {Verdict: selector.Unproven, GapClosed: sure},
		"racing stopped ns on 2 instances, so its mean is only a lower bound. It closes at least 20.0% of the gap to a perfect choice (95% interval from −10.0%)": {
			Verdict: selector.Unproven, GapClosed: unclear, Baseline: selector.Performance{Raced: 2},
		},
		"closes 20.0% of the gap to a perfect choice.": {Verdict: selector.Unproven, GapClosed: &learn.Estimate{Value: 0.2, Low: 0.2, High: 0.2}},
		"any time that it saves over ns":               {Verdict: selector.FeaturesTooCostly, GapClosed: sure, Selector: selector.Performance{Raced: 1}},
	} {
		w := words{measure: table.Objective}
		s.SingleBest, s.Instances, s.Groups = "ns", 50, 50
		if got := w.verdict(s, "sources") + " " + w.gapSentence(s); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q in it", got, want)
		}
	}
}

func TestTheHeadlineRestsOnAllInstances(t *testing.T) {
	input := timed(0.25)
	for i := range input.Len() {
		input.Folds = append(input.Folds, i/5%4)
	}
	r := Study(train(t, input))
	own := r.Summary.OwnFolds
	opening := r.Page.Opening.Tables[0]
	if !strings.HasSuffix(opening.Caption, "all 400 instances, by the scenario's own 4 folds") || len(r.Page.Lead) != 3 {
		t.Errorf("the page opens with %q and %q", opening.Caption, r.Page.Lead)
	}
	if got, want := opening.Rows[1][2].Text, report.Amount(table.Time, own.Selector.Average.Mean+0.25); got != want {
		t.Errorf("with the features, the mean is %s, want %s", got, want)
	}
	if !reflect.DeepEqual(r.Summary.Model.Test, own.Score) {
		t.Errorf("the model scores %+v, and by its folds %+v", r.Summary.Model.Test, own.Score)
	}
}

func TestSchedulesAreShown(t *testing.T) {
	input := tabletest.Study(200, 3, 3, 1)
	testenv.Must(t, input.SetTimeLimit(1.5))
	s := trainDefault(t, input)
	r := Study(s)
	tableOf(t, r.Page, "What the model does with an instance")
	fresh := tabletest.Study(5, 3, 3, 2)
	prediction := testenv.Sure(Predict(s.Model, fresh))
	var out strings.Builder
	testenv.Must(t, prediction.WriteCSV(&out, false))
	rows, runs := records(out.String()), prediction.Picks[0].Schedule
	if rows[0][2] != "schedule" || !strings.HasPrefix(rows[1][2], "features; "+runs[0].String()) || len(r.Summary.Schedule.Fallback) < 2 {
		t.Errorf("got %q, %v and %+v", rows, runs, r.Summary.Schedule)
	}
}

func TestPicksAgreeEverywhere(t *testing.T) {
	input := timed(0)
	for i := 0; i < input.Len(); i += 7 {
		input.Solvers[1].Values[i] = input.Solvers[0].Values[i]
	}
	r := Study(trainDefault(t, input))
	dir := reporttest.Written(t, r)
	prediction := testenv.Sure(Predict(testenv.Sure(selector.Load(dir)), input))
	test, right := records(read(dir, TestFile))[1:], 0
	for _, record := range test {
		if pick := prediction.Picks[slices.Index(input.Instances, record[0])]; pick.Solver != record[1] {
			t.Errorf("%s has %v, and the model picks %s", TestFile, record, pick.Solver)
		}
		if record[1] == record[2] {
			right++
		}
	}
	want := r.Summary.Model.Test.Selector
	if got := float64(right) / float64(len(test)); got != want.Accuracy.Value {
		t.Errorf("%s has an accuracy of %g, and the summary %g", TestFile, got, want.Accuracy.Value)
	}
	if got := prediction.Score.Selector.Average; got != want.Average {
		t.Errorf("out of sample, the model has %+v, want %+v", got, want.Average)
	}
}

// crowded has more solvers and sources than a page shows, and a row that none solved.
func crowded() *table.Table {
	t := tabletest.Study(300, 3, 40, 1)
	for i := range t.Sources {
		t.Sources[i] = fmt.Sprint("source", i/5)
	}
	for _, solver := range t.Solvers {
		solver.Values[0], solver.Statuses[0] = math.NaN(), table.Timeout
	}
	return t
}

func TestShortenedTablesStillAddUp(t *testing.T) {
	s := train(t, crowded())
	page := Study(s).Page
	count := func(cell report.Cell) int {
		n, _ := strconv.Atoi(cell.Text) // a dash is none
		return n
	}
	wins := tableOf(t, page, "Instances on which")
	sums, total := make([]int, len(wins.Header)), wins.Rows[len(wins.Rows)-1]
	for _, row := range wins.Rows[:len(wins.Rows)-1] {
		across := 0
		for c, cell := range row[:len(row)-1] {
			sums[c], across = sums[c]+count(cell), across+count(cell)
		}
		if across != count(row[len(row)-1]) {
			t.Errorf("the row %v does not add up", row)
		}
	}
	for c, cell := range total[:len(total)-1] {
		if sums[c] != count(cell) {
			t.Errorf("%s adds up to %d, and its total is %s", wins.Header[c], sums[c], cell.Text)
		}
	}
	confusion, tested := tableOf(t, page, "Confusion"), 0
	for _, row := range confusion.Rows {
		tested += count(row[len(row)-1])
	}
	if tested != 299 || count(total[len(total)-1]) != 300 {
		t.Errorf("the tables hold %d of the 299 solved rows, and %v of 300 rows", tested, total)
	}
	if len(wins.Rows) > 32 || len(wins.Header) > 22 || len(confusion.Header) > 14 {
		t.Errorf("too large to read: wins of %d × %d, and a confusion matrix of %d", len(wins.Rows), len(wins.Header), len(confusion.Header))
	}
}

const markup = `</script><img src=x onerror="document.title='run'">`

// awkward has names that look like markup and formulas, or steer a terminal.
func awkward() *table.Table {
	t := timed(1e-4)
	t.Name, t.Features[1].Name, t.Features[2].Name = "<i>study\x1b[2J", "=1+1", markup
	t.Solvers[0].Name, t.Solvers[1].Name, t.Solvers[1].Unchecked = "=cmd()", markup, true
	for i := range t.Instances {
		t.Instances[i], t.Sources[i] = "="+markup+t.Instances[i], markup+t.Sources[i]
	}
	return t
}

func TestAwkwardNamesStayText(t *testing.T) {
	s, beyond := train(t, awkward()), awkward()
	beyond.Features[1].Values[0], beyond.Solvers = 1e9, nil
	r, prediction := Study(s), testenv.Sure(Predict(s.Model, beyond))
	dir := reporttest.Written(t, r, report.SVG)
	for _, entry := range testenv.Sure(os.ReadDir(dir)) {
		if ext, text := filepath.Ext(entry.Name()), read(dir, entry.Name()); ext == ".html" || ext == ".svg" {
			if strings.Contains(text, "<img src=x") || strings.Contains(text, "<i>") {
				t.Errorf("%s holds a name as markup", entry.Name())
			}
		}
	}
	var picks strings.Builder
	if err := prediction.WriteCSV(&picks, true); err != nil {
		t.Fatal(err)
	}
	for _, sheet := range []string{read(dir, TestFile), picks.String()} {
		cells := slices.Concat(records(sheet)...)
		if slices.ContainsFunc(cells, func(cell string) bool { return strings.HasPrefix(cell, "=") }) || !slices.Contains(cells, markup) {
			t.Errorf("a formula, or a changed name, in %.300s", sheet)
		}
	}
	if got := text(t, r.Page) + text(t, prediction.Page); strings.Contains(got, "\x1b") || !strings.Contains(got, markup+" (unchecked) for") {
		t.Errorf("a control code, or no mark, in\n%s", got)
	}
	if !strings.Contains(read(dir, "best_solver.svg"), " (unchecked)") {
		t.Error("a figure has lost the mark of an unchecked solver")
	}
}
