package publish

import (
	"fmt"
	"slices"
	"strings"

	"github.com/solverfarm/solverfarm/analysis/learn"
	"github.com/solverfarm/solverfarm/analysis/report"
	"github.com/solverfarm/solverfarm/analysis/selector"
)

func (v view) kindLabel(k int) string {
	if k == v.Chosen && len(v.Contenders) > 1 {
		return string(v.Contenders[k].Kind) + " (chosen)"
	}
	return string(v.Contenders[k].Kind)
}

// tested names the instances on which the kinds are compared.
func (v view) tested() string {
	if v.Searched() {
		return report.Plural(len(v.Test), "test instance")
	}
	return report.Plural(v.Table.Len(), "instance")
}

func (v view) kindColour(k int) report.Colour {
	if k == v.Chosen {
		return report.Orange
	}
	return report.Sky
}

func estimateBar(name string, e learn.Estimate, colour report.Colour) report.Bar {
	return report.Bar{
		Name: name, Label: report.Percent(e.Value), Parts: []report.Part{{Value: 100 * e.Value, Colour: colour}}, Interval: &[2]float64{100 * e.Low, 100 * e.High},
	}
}

// shareFigure is Figure 3 of Herrmann et al. (2022), with intervals.
func (v view) shareFigure(stem, title, xLabel string, share func(selector.Performance) learn.Estimate) figure {
	bars := report.Bars{Title: title + " on " + v.tested(), XLabel: xLabel, High: 100}
	for k, c := range v.Contenders {
		bars.Bars = append(bars.Bars, estimateBar(v.kindLabel(k), share(c.Test.Selector), v.kindColour(k)))
	}
	test := v.chosen().Test
	bars.Bars = append(bars.Bars, estimateBar("always "+v.baseline(test), share(test.Baseline), report.Grey))
	return figure{stem, bars}
}

// settingsTable is the paper's Table 4.
func (v view) settingsTable() report.Table {
	t := report.Table{
		Caption: "Best hyperparameters", Worded: true,
		Header: []string{"Kind", "Best setting", "Settings tried", "Trained on", "Validation accuracy", "Test accuracy", "95% interval", "Good picks", "95% interval"},
	}
	shares := func(p selector.Performance) []report.Cell {
		return []report.Cell{report.ShareCell(p.Accuracy.Value), {Text: report.Interval(p.Accuracy)}, report.ShareCell(p.Good.Value), {Text: report.Interval(p.Good)}}
	}
	for k, c := range v.Contenders {
		row := report.Cells(v.kindLabel(k), c.Settings, fmt.Sprint(c.Tried), fmt.Sprint(c.Rows), report.Percent(c.ValidationAccuracy))
		row[0].Strong = k == v.Chosen
		t.Rows = append(t.Rows, append(row, shares(c.Test.Selector)...))
	}
	test := v.chosen().Test
	t.Rows = append(t.Rows, append(report.Cells("always "+v.baseline(test), "", "", "", ""), shares(test.Baseline)...))
	return t
}

func (v view) modelSection() section {
	search := "Each kind of model was tuned by five-fold cross-validation on the training instances, with poor settings dropped early."
	if v.Options.Exhaustive {
		search = "Every setting of each kind of model was cross-validated on all training instances, in five folds."
	}
	if len(v.Contenders) > 1 {
		search += " The kind was chosen there too, before any look at the test instances, so it need not come first on those."
	}
	search += " The score above is that of the chosen setting, trained again for each fold. It was chosen on four fifths of the same instances, so the score may be slightly too high."
	if !v.Searched() {
		search = "The model was trained on all instances. 'solverfarm train --model all' compares it with seven other kinds."
	}
	if slices.Contains(v.Options.Kinds, selector.Runtime) {
		search += " The kind runtime minimises what a pick is expected to lose, while the other kinds learn which solver is " + v.best() + "."
	}
	return section{
		report.Section{Title: "The models", Tables: []report.Table{v.settingsTable()}, Text: []string{search,
			"Accuracy is the share of picks that are the " + v.best() + " solver or tie with it. Whiskers are 95% intervals. " +
				"Repetitions of one parameter set are resampled together, and stay on one side of every split but a scenario's own."}},
		[]figure{
			v.shareFigure("accuracy", "Accuracy", "picks that are "+v.best()+" (%)", func(p selector.Performance) learn.Estimate { return p.Accuracy }),
			v.shareFigure("good_picks", "Good picks", "picks "+selector.Goodness().Describe(v.maximize)+" (%)", func(p selector.Performance) learn.Estimate { return p.Good }),
		},
	}
}

// gapBar draws a bound in grey, without whiskers.
func gapBar(name string, s selector.Score, closed *learn.Estimate, colour report.Colour) report.Bar {
	bar := report.Bar{Name: name}
	if closed != nil {
		bar = estimateBar(name, *closed, colour)
		if isBound(s) {
			bar.Parts[0].Colour, bar.Interval = report.Grey, nil
		} else if !hasInterval(s, *closed) {
			bar.Interval = nil
		}
	}
	bar.Label, _ = gap(s, closed)
	return bar
}

// gapFigure stops at −100%, since one bad model would otherwise flatten the rest.
func gapFigure(stem, title, xLabel string, bars []report.Bar) figure {
	f := figure{stem, report.Bars{Title: title, XLabel: xLabel, High: 100, Bars: bars}}
	for _, bar := range bars {
		if bar.Interval != nil && bar.Interval[0] < 0 || bar.Parts != nil && bar.Parts[0].Value < 0 {
			f.Low = -100
		}
	}
	return f
}

// gapLabel says whether the features are charged.
func (w words) gapLabel(charged bool) string {
	switch {
	case charged:
		return "gap closed, with the features charged (%)"
	case w.mayBeTime():
		return "gap closed, before the features' cost (%)"
	}
	return "gap closed (%)"
}

// gapHeader and gapCells are the columns that compare a selector with the baseline.
func (w words) gapHeader(s selector.Score) []string {
	header := []string{"Gap closed", "95% interval"}
	if s.FeatureCost != nil {
		header = append(header, "With the features charged", "95% interval")
	} else if w.mayBeTime() {
		return append(header, "Wins, before the features' cost")
	}
	return append(header, "Wins")
}

func gapCells(s selector.Score) []report.Cell {
	cells := report.Cells(gap(s, s.GapClosed))
	if s.FeatureCost != nil {
		cells = append(cells, report.Cells(gap(s, s.NetGapClosed))...)
	}
	return append(cells, report.Cell{Text: shortVerdict(s), Strong: s.Verdict == selector.Beats})
}

func (v view) gapSection() section {
	test := v.chosen().Test
	title := "On " + v.tested()
	t := report.Table{Caption: title, Header: slices.Concat([]string{"Kind"}, v.meanHeader("Mean"), v.gapHeader(test))}
	var free, charged []report.Bar
	for k, c := range v.Contenders {
		free = append(free, gapBar(v.kindLabel(k), c.Test, c.Test.GapClosed, v.kindColour(k)))
		charged = append(charged, gapBar(v.kindLabel(k), c.Test, c.Test.NetGapClosed, v.kindColour(k)))
		t.Rows = append(t.Rows, slices.Concat([]report.Cell{{Text: v.kindLabel(k), Strong: k == v.Chosen}}, v.meanCells(c.Test.Selector), gapCells(c.Test)))
	}
	t.Rows = append(t.Rows, v.meanRow("always "+v.baseline(test), test.Baseline), v.meanRow("a perfect choice", unraced(test.Oracle)))
	text := []string{"The gap lies between the mean of the single best solver, at 0%, and that of a perfect choice, at 100%. " +
		"A few instances can make up most of it, so its intervals are wide, and an accurate model can still lose. Bars are cut off at −100%."}
	figures := []figure{gapFigure("gap_closed", title, v.gapLabel(false), free)}
	if test.FeatureCost != nil {
		text = append(text, fmt.Sprintf("The means leave out the features, which add %s an instance.", v.amount(*test.FeatureCost)))
		figures = append(figures, gapFigure("gap_closed_net", title, v.gapLabel(true), charged))
	}
	if slices.ContainsFunc(v.Contenders, func(c selector.Contender) bool { return isBound(c.Test) }) {
		text = append(text, "Where racing stopped a pick, the share closed is at most what is shown, and where it stopped the single best solver, at least that. "+
			"If it stopped both, the share is unknown. Such bounds are grey, and cannot be used to rank the models.")
	}
	answers := []string{strings.Join(v.whetherItWins().Answer, " "), strings.Join(v.byHowMuch(v.Score).Answer, " ")}
	return section{report.Section{Title: "Whether it wins", Text: answers, Tables: []report.Table{padded(t)}, Caveats: text}, figures}
}

func (w words) meanRow(name string, p selector.Performance) []report.Cell {
	return append(report.Cells(name), w.meanCells(p)...)
}

func (v view) familySections() []section {
	if v.Families == nil {
		return nil
	}
	const mostBars = 20
	pooled := v.Families.Pooled
	gaps := report.Table{Caption: "Each source, by a model that saw none of it", Header: append([]string{"Source", "Instances"}, v.gapHeader(pooled)...)}
	if len(v.Families.Each) < len(v.sources) {
		gaps.Folded = true
		gaps.Caption = fmt.Sprintf("The %d largest of %d sources, each by a model that saw none of it", len(v.Families.Each), len(v.sources))
	}
	means := report.Table{Caption: "The means behind those shares", Worded: true, Folded: gaps.Folded, Header: slices.Concat(
		[]string{"Source", "Single best", "Good picks", "Single best: good"}, v.meanHeader("Mean of the picks"), v.meanHeader("Single best: mean"))}
	var bars []report.Bar
	add := func(name string, s selector.Score, colour report.Colour) {
		single := "varies"
		if s.SingleBest != "" {
			single = v.solver(s.SingleBest)
		}
		gaps.Rows = append(gaps.Rows, append(report.Cells(name, fmt.Sprint(s.Instances)), gapCells(s)...))
		means.Rows = append(means.Rows, slices.Concat(report.Cells(name, single),
			[]report.Cell{report.ShareCell(s.Selector.Good.Value), report.ShareCell(s.Baseline.Good.Value)}, v.meanCells(s.Selector), v.meanCells(s.Baseline)))
		bars = append(bars, gapBar(name, s, decisiveGap(s), colour))
	}
	add("all sources", pooled, report.Orange)
	gaps.Rows[0][0].Strong, means.Rows[0][0].Strong = true, true
	for _, family := range v.Families.Each {
		add(sourceLabel(family.Name), family.Score, report.Sky)
	}
	title := "Unseen sources"
	if len(v.sources) > mostBars {
		title = fmt.Sprintf("Unseen sources: the %d largest", mostBars)
	}
	return []section{{
		report.Section{Title: "Unseen families", Tables: []report.Table{gaps, means}, Text: []string{
			strings.Join(v.whetherItHolds().Answer[1:], " "),
			"The instances of one fold resemble those of the others, and your next ones may not. So here the chosen setting is trained again without " +
				"a whole source, and judged on that source against the single best solver of the others. The interval for all sources resamples whole sources."}},
		[]figure{gapFigure("families", title, v.gapLabel(pooled.FeatureCost != nil), bars[:min(len(bars), 1+mostBars)])},
	}}
}
