package publish

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/solverfarm/solverfarm/analysis/report"
	"github.com/solverfarm/solverfarm/analysis/selector"
	"github.com/solverfarm/solverfarm/results/csvfile"
	"github.com/solverfarm/solverfarm/results/table"
)

// confusionGroups returns the solvers that are most often best or picked, and the others as one.
func (v view) confusionGroups() (labels []string, groups [][]int, named int) {
	const most = 12
	counts := make([]int, len(v.Confusion))
	for best, row := range v.Confusion {
		for pick, n := range row {
			counts[best] += n
			counts[pick] += n
		}
	}
	involved := table.Where(len(counts), func(s int) bool { return counts[s] > 0 })
	slices.SortStableFunc(involved, func(a, b int) int { return cmp.Compare(counts[b], counts[a]) })
	first, rest := leading(involved, most)
	for _, s := range first {
		labels, groups = append(labels, v.solver(v.Table.Solvers[s].Name)), append(groups, []int{s})
	}
	if rest != nil {
		labels, groups = append(labels, fmt.Sprintf("%d others", len(rest))), append(groups, rest)
	}
	return labels, groups, len(first)
}

func (v view) confusionSection() section {
	labels, groups, named := v.confusionGroups()
	t := report.Table{Caption: "Confusion matrix", Header: slices.Concat([]string{"The " + v.best() + " ↓ and the pick →"}, labels, []string{"total"})}
	for g, bests := range groups {
		counts, total := make([]int, len(groups)), 0
		for p, picks := range groups {
			for _, best := range bests {
				for _, n := range table.Pick(v.Confusion[best], picks) {
					counts[p], total = counts[p]+n, total+n
				}
			}
		}
		row := report.Cells(labels[g])
		for _, n := range counts {
			row = append(row, countCell(n, total))
		}
		row[1+g].Strong = g < named
		t.Rows = append(t.Rows, append(row, report.Cell{Text: fmt.Sprint(total)}))
	}
	return section{Section: report.Section{Title: "Mistakes", Tables: []report.Table{t}, Text: []string{
		"All instances, by their " + v.best() + " solver and the pick that cross-validation made. Right picks are bold. Instances that no solver finished are left out, " +
			"as are solvers that are neither " + v.best() + " nor picked. " + TestFile + " lists each instance."}}}
}

func (v view) importanceSection() section {
	const mostBars = 15
	bars := report.Bars{Title: "Feature importance", XLabel: "good picks lost (% of the instances)", High: 1}
	t := report.Table{Caption: "All features", Header: []string{"Feature", "Good picks lost"}, Folded: true}
	for i, feature := range v.Importance {
		t.Rows = append(t.Rows, report.Cells(feature.Feature, report.Percent(feature.GoodLost)))
		if points := 100 * feature.GoodLost; i < mostBars {
			bars.Low, bars.High = min(bars.Low, points), max(bars.High, points)
			bars.Bars = append(bars.Bars, report.Bar{
				Name: feature.Feature, Label: report.Percent(feature.GoodLost), Parts: []report.Part{{Value: points, Colour: report.Sky}},
			})
		}
	}
	if len(v.Importance) > mostBars {
		bars.Title = fmt.Sprintf("The %d most important of %d features", mostBars, len(v.Importance))
	}
	return section{report.Section{Title: "Features", Tables: []report.Table{t}, Text: []string{
		"A feature matters if the model makes fewer good picks once its values are shuffled among instances that did not train it. " +
			"Features that carry the same information can replace each other, so a low value does not show that one is useless."}}, []figure{{"importance", bars}}}
}

func conditions(rule selector.Rule) string {
	var texts []string
	for _, c := range rule.Conditions {
		texts = append(texts, fmt.Sprintf("%s %s %s", c.Feature, map[bool]string{true: ">", false: "≤"}[c.Above], csvfile.FormatNumber(c.Threshold)))
	}
	return cmp.Or(strings.Join(texts, " and "), "always")
}

func (v view) ruleSection() section {
	t := report.Table{Caption: "Rules", Header: []string{"If", "Pick", "Test instances", "Good picks"}, Worded: true}
	for _, rule := range v.Rules.Rules {
		good := report.Cell{Text: "–"}
		if rule.Rows > 0 {
			good = report.ShareCell(float64(rule.Good) / float64(rule.Rows))
		}
		t.Rows = append(t.Rows, append(report.Cells(conditions(rule), v.solver(rule.Solver), fmt.Sprint(rule.Rows)), good))
	}
	s := v.Rules.Test
	return section{Section: report.Section{Title: "Rules of thumb", Tables: []report.Table{t}, Text: []string{
		"This small tree is for reading, and is not the model. Exactly one rule applies to any instance. A missing value counts as the training instances' median.",
		fmt.Sprintf("The tree learned from four fifths of the instances, and is judged on the other %d. %s %s", s.Instances, v.pickSentence(s), v.gapAndStops(s)),
	}}}
}
