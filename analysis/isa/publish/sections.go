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
		t.Rows = append(t.Rows, v.resultRow("The recommended choice", s.Good, "", s.All))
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

// solverSection begins with the given paragraphs.
func (v view) solverSection(answers []string) report.Section {
	section := report.Section{
		Title: "Solvers", Figures: []report.Figure{v.profile()}, Tables: []report.Table{v.resultTable("On " + report.Plural(v.Scores.Oracle.Instances, "instance"))},
		Text: answers, Caveats: []string{"The profile shows on what share of the instances each solver comes within some distance of the best one. A higher curve is better."},
	}
	if v.hasStopped() {
		section.Caveats[0] += " A run with no result never counts, and a curve ends where racing leaves it unknown."
	}
	if len(v.sources) > 1 {
		section.Tables = append(section.Tables, v.sourceTable())
	}
	return section
}

func (v view) candidateFigure(c isa.Candidate) report.Figure {
	return report.Scatter{Points: c.Points, Frame: c.Points, Layer: v.bestLayer().With(fmt.Sprintf("Best solver, in the projection %s", c.Space.Method))}
}

func (v view) candidateSection(a *isa.Analysis) report.Section {
	section := report.Section{Title: "Projections"}
	t := report.Table{Caption: "Choosing by place, out of sample", Header: []string{"Projection", "Features", "Good picks", "95% interval"}}
	add := func(name, features string, good learn.Estimate) {
		t.Rows = append(t.Rows, append(report.Cells(name, features), report.ShareCell(good.Value), report.Cell{Text: report.Interval(good)}))
	}
	var sentences []string
	for _, c := range a.Candidates {
		add(string(c.Space.Method), fmt.Sprint(len(c.Space.Features)), c.Selector.Good)
		sentences = append(sentences, fmt.Sprintf("In the projection %s, %s.", c.Space.Method, describe(c.Space.Method)))
		if len(a.Candidates) > 1 {
			section.Figures = append(section.Figures, v.candidateFigure(c))
		}
	}
	measured := v.part(a.Measured)
	leader := measured.named(measured.Scores.Leader)
	add("always "+leader.label, "", measured.score(leader).Good)
	if len(a.Candidates) > 1 {
		sentences = append(sentences, "This report uses the projection that picks a good solver more often. If the two are close, taking the better one makes its score slightly too high. "+
			"The pictures show the instances to which the projections were fitted, so the table is the better guide.")
	}
	section.Text, section.Tables = []string{strings.Join(sentences, " ")}, []report.Table{t}
	return section
}

func heldOutText(a *isa.Analysis) string {
	classifier := map[isa.Kind]string{
		isa.KNN: "A vote of the nearest instances", isa.SVM: "A support vector machine", isa.Tree: "A decision tree",
		isa.NaiveBayes: "A naive Bayes classifier", isa.Linear: "A logistic regression", isa.Ensemble: "A random forest",
	}[a.Options.Classifier]
	return fmt.Sprintf("%s predicts from an instance's place whether a solver is good. Scores are out of sample: for each of %d folds, "+
		"thinning, normalisation, feature selection, projection and tuning were done again without it, and repetitions of one parameter set share a fold. "+
		"Footprints and the map of predictions come from these same instances. A footprint is drawn only if the solver was measured to be good, or best, on %.4g%% of all instances inside it.",
		classifier, a.Folds, 100*a.Options.MinPurity)
}

// predictionSection begins with the given paragraphs, and ends with the method.
func (v view) predictionSection(answers []string, method string) report.Section {
	return report.Section{Title: "Predictions", Text: answers, Tables: []report.Table{v.classifierTable(), v.footprintTable()}, Caveats: []string{method}}
}

// predicted returns the solvers that have both results and a classifier.
func (v view) predicted() []solver {
	return slices.DeleteFunc(v.ranked(), func(s solver) bool { return s.model == portfolio.None })
}

func (v view) classifierTable() report.Table {
	t := report.Table{Caption: "Classifiers", Header: []string{"Solver", "Good", "Accuracy", "Precision", "Recall", "Balanced accuracy", "Picked"}}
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
	projection := report.Table{
		Caption: "Projection", Folded: len(v.Features) > mostFeatures,
		Header: slices.Concat([]string{"Feature"}, []string{"z₁", "z₂", "z₃"}[:v.Space.Dims()], []string{"R² from the place"}),
	}
	for f, coefficients := range v.Space.Coefficients() {
		texts := []string{v.Features[f].Name}
		for _, coefficient := range coefficients {
			texts = append(texts, fmt.Sprintf("%.4f", coefficient))
		}
		projection.Rows = append(projection.Rows, report.Cells(append(texts, fmt.Sprintf("%.3f", stats.FeatureR2[f]))...))
	}
	tables := []report.Table{
		projection, v.regressionTable("Performance on features", stats.OnFeatures), v.regressionTable("Performance on size alone", stats.OnSize),
		v.regressionTable("Performance on operation counts", stats.OnCounters), v.testTable(stats.FeatureTests),
	}
	return report.Section{
		Title: "Features", Tables: slices.DeleteFunc(tables, func(t report.Table) bool { return t.Rows == nil }),
		Text: []string{"Regressions are on Box-Cox-transformed, z-scored values, and use the measured cells of the instances that thinning kept. The tests count all instances. They compare a raw feature where a solver " +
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
