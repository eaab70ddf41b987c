package publish

import (
	"fmt"
	"slices"
	"strings"

	"github.com/solverfarm/solverfarm/analysis/isa"
	"github.com/solverfarm/solverfarm/analysis/learn"
	"github.com/solverfarm/solverfarm/analysis/portfolio"
	"github.com/solverfarm/solverfarm/analysis/report"
)

func spaceSection(explorer *report.Explorer) report.Section {
	text := "Each point is an instance, placed by its features so that solvers' performance changes as steadily as it can across the plane. " +
		"A footprint is a region where a solver is expected to be good, or the one to choose. The boundary holds every mix of feature values " +
		"within the ranges seen; the likely one, in red, also respects strong correlations."
	if explorer.Backdrop != nil {
		text += " The pale points are instances that the space was made from."
	}
	return report.Section{Title: "The space", Text: []string{text}, Explorer: explorer}
}

func rate(share *float64) string { return report.Percent(orNaN(share)) }

// resultRow is a row of resultTable.
func (v view) resultRow(label string, good learn.Estimate, wins string, a portfolio.Average) []report.Cell {
	row := report.Cells(label, "", report.Interval(good), wins, report.Number(a.Mean), report.Number(a.Deviation))
	row[1] = report.ShareCell(good.Value)
	if v.hasStopped() {
		row = append(row, report.Cells(report.Percent(a.Stopped), report.Percent(a.StoppedWeight))...)
	}
	return row
}

func (v view) resultTable(caption string) report.Table {
	t := report.Table{Caption: caption, Header: []string{"Solver", "Good", "95% interval", "Outright wins", "Mean " + report.Unit(v.Table.Measure), "Deviation"}}
	if v.hasStopped() {
		t.Header = append(t.Header, "Cells with no result", "Their share of the mean")
	}
	for _, s := range v.ranked() {
		score := v.score(s)
		t.Rows = append(t.Rows, v.resultRow(s.label, score.Good, fmt.Sprint(score.Wins), score.All))
	}
	if s := v.Scores.Selector; s != nil {
		t.Rows = append(t.Rows, v.resultRow("The selector", s.Good, "", s.All))
	}
	oracle := v.resultRow("A perfect choice", learn.Estimate{Value: v.Scores.Solvable}, "", v.Scores.Oracle)
	oracle[2].Text = ""
	t.Rows = append(t.Rows, oracle)
	return t
}

func (v view) sourceTable() report.Table {
	t := report.Table{Caption: "Share of all of a source's instances on which a solver is good", Header: []string{"Source", "Instances"}}
	solvers := v.ranked()
	for _, s := range solvers {
		t.Header = append(t.Header, s.label)
	}
	for _, source := range v.sources {
		rows := slices.DeleteFunc(v.sourceRows(source), func(row int) bool { return !v.Table.HasResult(row) })
		if len(rows) == 0 {
			continue
		}
		row, most := report.Cells(report.SourceLabel(source), fmt.Sprint(len(rows))), 0.0
		for _, s := range solvers {
			row = append(row, report.ShareCell(v.goodShare(s, rows)))
			most = max(most, row[len(row)-1].Bar)
		}
		for c := range row {
			row[c].Strong = most > 0 && row[c].Bar == most
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

func solverSection(v, whole view) report.Section {
	section := report.Section{
		Title: "Solvers", Figures: []report.Figure{v.profile()}, Tables: []report.Table{v.resultTable("On " + report.Plural(v.Scores.Oracle.Instances, "instance"))},
		Text: []string{"The profile shows on what share of the instances each solver comes within some distance of the best one. Higher is better."},
	}
	if v.hasStopped() {
		section.Text[0] += " A stopped run never counts, so past the point where runs were stopped, a curve is a lower bound."
	}
	if whole.Table.Len() > v.Table.Len() {
		section.Tables = append(section.Tables, whole.resultTable(fmt.Sprintf("On all %d instances, before thinning", whole.Table.Len())))
	}
	if len(v.sources) > 1 {
		section.Tables = append(section.Tables, whole.sourceTable())
	}
	return section
}

func heldOutText(a *isa.Analysis) string {
	return fmt.Sprintf("A support vector machine predicts from an instance's place whether a solver is good. Scores are out of sample: for each of %d folds, "+
		"thinning, normalisation, feature selection, projection and tuning were done again without it, and repetitions of one parameter set share a fold. "+
		"Footprints and the map of predictions come from classifiers trained on these same instances.", a.Folds)
}

func predictionSection(v, whole view, text string) report.Section {
	tables := []report.Table{v.classifierTable("Classifiers")}
	if whole.Table.Len() > v.Table.Len() {
		tables = []report.Table{
			whole.classifierTable(fmt.Sprintf("Classifiers, on all %d instances", whole.Table.Len())),
			v.classifierTable(fmt.Sprintf("On the %d that thinning kept, where the hard cases gather", v.Table.Len())),
		}
	}
	return report.Section{Title: "Predictions", Text: []string{text}, Tables: append(tables, v.footprintTable())}
}

// predicted returns the solvers that have both results and a classifier.
func (v view) predicted() []solver {
	return slices.DeleteFunc(v.ranked(), func(s solver) bool { return s.model == portfolio.None })
}

func (v view) classifierTable(caption string) report.Table {
	t := report.Table{Caption: caption, Header: []string{"Solver", "Good", "Accuracy", "Precision", "Recall", "Balanced accuracy", "Picked"}}
	for _, s := range v.predicted() {
		score := v.score(s)
		t.Rows = append(t.Rows, report.Cells(s.label, report.Percent(score.Good.Value),
			rate(score.Accuracy), rate(score.Precision), rate(score.Recall), rate(score.BalancedAccuracy), fmt.Sprint(score.Picks)))
	}
	return t
}

func (v view) footprintTable() report.Table {
	t := report.Table{
		Caption: "Footprints: area and density relative to the whole space, and purity by measured values",
		Header:  []string{"Solver", "Good: area", "Density", "Purity", "Best: area", "Density", "Purity"},
	}
	for _, s := range v.predicted() {
		row := report.Cells(s.label)
		for _, c := range []isa.Coverage{v.score(s).GoodFootprint, v.score(s).BestFootprint} {
			rest := report.Cells("–", "–")
			if c.Instances > 0 {
				rest = report.Cells(report.Number(c.RelativeDensity), report.Percent(c.Purity))
			}
			row = append(append(row, report.ShareCell(c.RelativeArea)), rest...)
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

func featureSection(v view, a *isa.Analysis) report.Section {
	stats := a.Statistics
	projection := report.Table{Caption: "Projection", Header: []string{"Feature", "z₁", "z₂", "R² from the plane"}}
	for f, feature := range v.Features {
		arm := a.Space.Projection[f]
		projection.Rows = append(projection.Rows, report.Cells(feature.Name, fmt.Sprintf("%.4f", arm[0]), fmt.Sprintf("%.4f", arm[1]), fmt.Sprintf("%.3f", stats.FeatureR2[f])))
	}
	tables := []report.Table{
		projection, v.regressionTable("Performance on features", stats.OnFeatures), v.regressionTable("Performance on size alone", stats.OnSize),
		v.regressionTable("Performance on operation counts", stats.OnCounters), v.testTable(stats.FeatureTests),
	}
	return report.Section{
		Title: "Features", Tables: slices.DeleteFunc(tables, func(t report.Table) bool { return t.Rows == nil }),
		Text: []string{"Regressions are on Box-Cox-transformed, z-scored values, and use measured cells only. The tests compare a raw feature where a solver " +
			"is good with the same feature elsewhere, and take instances as independent. Features are heavy-tailed, so trust the rank test over the " +
			"t-tests, and read the quartiles, not the interval of the mean, as where a solver is good."},
	}
}

func (v view) regressionTable(caption string, regressions []isa.Regression) report.Table {
	t := report.Table{Caption: caption, Header: []string{"Solver", "Instances", "Adjusted R²"}}
	var terms []string
	for _, r := range regressions {
		for _, term := range r.Terms {
			if !slices.Contains(terms, term) {
				terms = append(terms, term)
			}
		}
	}
	t.Header = append(t.Header, terms...)
	for _, r := range regressions {
		row := report.Cells(v.named(r.Solver).label, fmt.Sprint(r.Instances), fmt.Sprintf("%.3f", r.AdjustedR2))
		row[2].Bar = max(0, r.AdjustedR2)
		for _, term := range terms {
			cell := report.Cell{Text: "–"}
			if i := slices.Index(r.Terms, term); i >= 0 {
				cell.Text = fmt.Sprintf("%.3f", r.Coefficients[i])
			}
			row = append(row, cell)
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

func (v view) testTable(tests []isa.FeatureTest) report.Table {
	t := report.Table{
		Caption: "Tests by feature and solver", Folded: len(tests) > 40,
		Header: []string{"Feature", "Solver", "Quartiles where good", "Quartiles elsewhere", "Rank p (Holm)", "Pooled t p", "Welch p", "Mean where good (95%)"},
	}
	numbers := func(separator string, values ...float64) string {
		texts := make([]string, len(values))
		for i, value := range values {
			texts[i] = report.Number(value)
		}
		return strings.Join(texts, separator)
	}
	p := func(p float64) string {
		if p < 1e-300 {
			return "<1e-300"
		}
		return fmt.Sprintf("%.2g", p)
	}
	for _, test := range tests {
		row := report.Cells(test.Feature, v.named(test.Solver).label, numbers(" · ", test.GoodQuartiles[:]...), numbers(" · ", test.BadQuartiles[:]...),
			p(test.RankP), p(test.PooledP), p(test.WelchP), numbers(" to ", test.MeanLow, test.MeanHigh))
		row[4].Strong = test.RankP < 0.05
		t.Rows = append(t.Rows, row)
	}
	return t
}
