package publish

import (
	"fmt"
	"math"

	"github.com/solverfarm/solverfarm/analysis/report"
	"github.com/solverfarm/solverfarm/analysis/selector"
	"github.com/solverfarm/solverfarm/results/table"
)

// meanName is PAR10 where that is what a mean is.
func (v view) meanName() string {
	if v.Table.Penalised() {
		return fmt.Sprint("PAR", table.Penalty)
	}
	return "Mean"
}

// opening sets the selector between the single best solver and a perfect choice.
func (v view) opening() section {
	s := v.Score
	t := report.Table{Caption: fmt.Sprintf("On all %d instances, %s", s.Instances, v.foldsPhrase()), Header: []string{"Choice", "Good picks", v.meanName()}}
	if v.hasStopped {
		t.Header = append(t.Header, "Solved")
	}
	unit, scale := report.Unit(v.measure), 1.0
	if v.measure == table.Time {
		unit, scale = report.TimeUnit(s.Baseline.Average.Mean)
	}
	bars := report.Bars{Title: "The selector and its rivals", XLabel: fmt.Sprintf("%s (%s)", v.meanName(), unit)}
	add := func(name string, good float64, p selector.Performance, colour report.Colour) {
		mean, solved := scale*p.Average.Mean, math.Round((1-p.Average.Stopped)*float64(s.Instances))
		text := v.mean(p)
		row := []report.Cell{{Text: name, Strong: colour == report.Orange}, report.ShareCell(good), {Text: text}, {Text: report.Number(solved)}}
		t.Rows = append(t.Rows, row[:len(t.Header)])
		bars.Bars = append(bars.Bars, report.Bar{Name: name, Label: text, Parts: []report.Part{{Value: mean, Colour: colour}}})
		bars.Low, bars.High = min(bars.Low, mean), max(bars.High, mean)
	}
	add("always "+v.baseline(s), s.Baseline.Good.Value, s.Baseline, report.Grey)
	add("the selector", s.Selector.Good.Value, withFeatures(s), report.Orange)
	add("a perfect choice", 1-float64(v.wins.Unsolved)/float64(s.Instances), unraced(s.Oracle), report.Sky)
	if bars.Low == bars.High {
		bars.High++
	}
	var caveats []string
	if rule := v.Table.ChargeRule(); rule != "" {
		caveats = []string{rule}
	}
	return section{report.Section{Tables: []report.Table{t}, Caveats: caveats}, []figure{{"score", bars}}}
}

// lead says whether the selector wins, by how much, and whether that holds on families that it has not seen.
func (v view) lead() []string {
	s, rival := v.Score, v.baseline(v.Score)
	verdict := map[selector.Verdict]string{
		selector.Beats:             "The selector beats %s, the single best solver.",
		selector.FeaturesTooCostly: "The selector does not beat %s, the single best solver, once its features are paid for.",
		selector.Unproven:          "It is not proven that the selector beats %s, the single best solver.",
		selector.DoesNotBeat:       "The selector does not beat %s, the single best solver.",
	}[s.Verdict]
	if s.Verdict == selector.Beats && s.FeatureCost == nil && v.mayBeTime() {
		verdict = "If its features are cheap enough, the selector beats %s, the single best solver."
	}
	lead := []string{fmt.Sprintf(verdict, rival), v.gapSentence(s)}
	if v.Families == nil {
		return lead
	}
	switch v.Families.Pooled.Verdict {
	case selector.Beats:
		return append(lead, "It wins on families of instances that it has never seen.")
	case selector.Unproven:
		return append(lead, "On families of instances that it has never seen, no win is proven.")
	}
	return append(lead, "On families of instances that it has never seen, it does not win.")
}
