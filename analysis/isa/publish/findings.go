package publish

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/solverfarm/solverfarm/analysis/isa"
	"github.com/solverfarm/solverfarm/analysis/learn"
	"github.com/solverfarm/solverfarm/analysis/plane"
	"github.com/solverfarm/solverfarm/analysis/portfolio"
	"github.com/solverfarm/solverfarm/analysis/report"
	"github.com/solverfarm/solverfarm/results/table"
)

func (v view) subtitle() string {
	return fmt.Sprintf("%s, %s, %d of %d features. %s Good means %s.", report.Plural(v.Table.Len(), "instance"), report.Plural(len(v.solvers), "solver"),
		len(v.Features), len(v.Table.Features), v.Table.Direction(), v.Space.Goodness.Describe(v.Space.Maximize))
}

func inPoints(e learn.Estimate) string {
	return strings.ReplaceAll(fmt.Sprintf("%.1f points (95%% interval %.1f to %.1f)", 100*e.Value, 100*e.Low, 100*e.High), "-", "−")
}

// ranked returns the measured solvers, most often good first.
func (v view) ranked() []solver {
	solvers := v.measured()
	slices.SortStableFunc(solvers, func(a, b solver) int { return cmp.Compare(v.score(b).GoodCount, v.score(a).GoodCount) })
	return solvers
}

// goodShare is the share of the rows on which a solver is good.
func (v view) goodShare(s solver, rows []int) float64 {
	return float64(len(table.Where(len(rows), func(i int) bool { return v.Labels.Good[s.column][rows[i]] }))) / float64(len(rows))
}

func (v view) leaderSentence() string {
	leader := v.named(v.Scores.Leader)
	share := report.Percent(v.score(leader).Good.Value)
	switch {
	case v.Scores.RunnerUp == "":
		return fmt.Sprintf("%s, the only solver, is good on %s of the instances.", leader.label, share)
	case !v.leadIsClear():
		second := v.named(v.Scores.RunnerUp)
		return fmt.Sprintf("No solver clearly leads: %s is good on %s of the instances and %s on %s.",
			leader.label, share, second.label, report.Percent(v.score(second).Good.Value))
	}
	return fmt.Sprintf("%s is good most often, on %s of the instances.", leader.label, share)
}

func whoWins(v view, a *isa.Analysis) report.Finding {
	const mostSolvers = 6
	answer := []string{v.leaderSentence() + " " + v.Table.Direction()}
	led := v.sourcesLed()
	for _, s := range v.ranked()[:min(len(v.solvers), mostSolvers)] {
		var clauses []string
		if sources := led[s.name]; sources != nil && len(v.solvers) > 1 && len(v.sources) > 1 {
			clauses = append(clauses, "leads on "+report.List(sources, 4))
		}
		if test, ok := clearestTest(a.Statistics.FeatureTests, s.name); ok {
			clauses = append(clauses, fmt.Sprintf("tends to be good where %s is %s (median %s, against %s elsewhere)", test.Feature,
				map[bool]string{true: "high", false: "low"}[test.Larger > 0.5], report.Number(test.GoodQuartiles[1]), report.Number(test.BadQuartiles[1])))
		}
		if clauses != nil {
			answer = append(answer, fmt.Sprintf("%s is good on %s. It %s.", s.label, report.Percent(v.score(s).Good.Value), strings.Join(clauses, ". It ")))
		} else if s.name != v.Scores.Leader && len(v.solvers) > 2 {
			answer = append(answer, fmt.Sprintf("%s is good on %s.", s.label, report.Percent(v.score(s).Good.Value)))
		}
	}
	return report.Finding{Question: "Who wins where", Answer: answer}
}

// sourcesLed lists by solver the sources on which it is good most often, by two standard errors over parameter sets.
func (v view) sourcesLed() map[string][]string {
	led, groups := map[string][]string{}, v.Table.Groups()
	for _, source := range v.sources {
		rows, solvers := v.sourceRows(source), v.measured()
		if len(solvers) < 2 {
			break
		}
		slices.SortStableFunc(solvers, func(a, b solver) int { return cmp.Compare(v.goodShare(b, rows), v.goodShare(a, rows)) })
		if clearlyDiffer(v.Labels.Good[solvers[0].column], v.Labels.Good[solvers[1].column], rows, groups) {
			led[solvers[0].name] = append(led[solvers[0].name], report.SourceLabel(source))
		}
	}
	return led
}

// clearlyDiffer reports whether one of two flags holds more often on the rows, by two standard errors over parameter
// sets. A bootstrap interval cannot tell that alone: with a few sets that agree by chance, it has no width.
func clearlyDiffer(first, second []bool, rows, groups []int) bool {
	leads := map[int]int{}
	for _, row := range rows {
		if first[row] && !second[row] {
			leads[groups[row]]++
		} else if second[row] && !first[row] {
			leads[groups[row]]--
		}
	}
	sum, squares := 0, 0
	for _, lead := range leads {
		sum, squares = sum+lead, squares+lead*lead
	}
	return sum*sum > 4*squares
}

// differsFromLeader reports whether a choice that is good on the flagged rows is clearly better or worse than the leader.
func (v view) differsFromLeader(good []bool) bool {
	rows := table.UpTo(len(good))
	return clearlyDiffer(v.Labels.Good[v.named(v.Scores.Leader).column], good, rows, v.Table.Groups())
}

func (v view) leadIsClear() bool {
	return v.Scores.Lead.Low > 0 && v.differsFromLeader(v.Labels.Good[v.named(v.Scores.RunnerUp).column])
}

// clearestTest returns the feature that best separates a solver's good rows, if one does so significantly and sizeably.
func clearestTest(tests []isa.FeatureTest, solver string) (clearest isa.FeatureTest, ok bool) {
	most := 0.1
	for _, test := range tests {
		if effect := math.Abs(test.Larger - 0.5); test.Solver == solver && test.RankP < 0.05 && effect > most {
			clearest, most, ok = test, effect, true
		}
	}
	return clearest, ok
}

func (v view) meanSentence() string {
	best := v.named(v.Scores.SingleBest)
	mean := v.meanWithStops(v.score(best).All)
	switch {
	case v.Scores.SingleBestProven:
		return fmt.Sprintf("%s has the best mean on these %d instances (%s).", best.label, v.Scores.Oracle.Instances, mean)
	case v.hasStopped():
		return fmt.Sprintf("Some runs have no result, so it is not certain which solver has the best mean. With the values that those runs are charged, it is %s (%s).", best.label, mean)
	}
	return fmt.Sprintf("%s shares the best mean (%s).", best.label, mean)
}

func howSure(v view) report.Finding {
	scores, n := v.Scores, float64(v.Table.Len())
	leader := v.named(scores.Leader)
	answer := []string{fmt.Sprintf("The 95%% interval for the share on which it is good is %s.", report.Interval(v.score(leader).Good))}
	if scores.RunnerUp != "" {
		verdict := "The lead is clear, for instances like these."
		if !v.leadIsClear() {
			verdict = "The lead may be chance."
		}
		answer = []string{verdict, fmt.Sprintf("%s is ahead of %s by %s. The interval treats repetitions of one parameter set as one observation.",
			leader.label, v.named(scores.RunnerUp).label, inPoints(scores.Lead)), v.meanSentence()}
	}
	if scores.Ties > 0 {
		answer = append(answer, fmt.Sprintf("On %s of the instances, several solvers tie for best.", report.Percent(float64(scores.Ties)/n)))
	}
	if scores.Solvable < 1 {
		answer = append(answer, fmt.Sprintf("On %s of the instances, no solver is good.", report.Percent(1-scores.Solvable)))
	}
	return report.Finding{Question: "How certain the lead is", Answer: answer}
}

// gainIsClear reports whether the selector's good picks differ from the leader's by more than chance, either way.
func (v view) gainIsClear() bool {
	good := make([]bool, v.Table.Len())
	for row, pick := range v.HeldOut.Final {
		good[row] = v.Labels.Good[pick][row]
	}
	gain := v.Scores.Selector.Gain
	return v.differsFromLeader(good) && (gain.Low > 0 || gain.High < 0)
}

// selectorSentences compare the selector with the two simple choices: the solver most often good, and the best on average.
func (v view) selectorSentences() []string {
	s, leader := v.Scores.Selector, v.named(v.Scores.Leader)
	if selector := v.Space.Selector; selector.AlwaysFallback {
		return []string{fmt.Sprintf("The recommendation is always to run %s, which is good on %s of the instances.", v.solvers[selector.Fallback].label, report.Percent(s.Good.Value))}
	}
	comparison := "may be chance"
	if v.gainIsClear() {
		comparison = map[bool]string{true: "is a clear gain", false: "is a clear loss"}[s.Gain.Value > 0]
	}
	sentences := []string{fmt.Sprintf("Choosing by place in the space picks a good solver for %s of the instances, against %s for always running %s. The difference of %s %s.",
		report.Percent(s.Good.Value), report.Percent(v.score(leader).Good.Value), leader.label, inPoints(s.Gain), comparison)}
	single, its := v.named(v.Scores.SingleBest), "The picks'"
	if !v.Scores.SingleBestProven && v.hasStopped() {
		its = "With the charges for runs that have no result, the picks'"
	}
	switch gap := s.GapClosed; {
	case gap == nil && v.hasStopped():
		sentences = append(sentences, "How much of the gap to a perfect choice it closes cannot be told: either there is no gap, or racing stopped some of the runs that decide it.")
	case gap != nil && gap.Value <= 0:
		sentences = append(sentences, fmt.Sprintf("%s mean (%s) does not beat that of the single best solver, %s (%s).",
			its, v.meanWithStops(s.All), single.label, v.meanWithStops(v.score(single).All)))
	case gap != nil:
		sentences = append(sentences, fmt.Sprintf("%s mean (%s) closes %s of the gap from %s (%s) to a perfect choice (%s), not counting the features' cost. The 95%% interval is %s.",
			its, v.meanWithStops(s.All), report.Percent(gap.Value), single.label, v.meanWithStops(v.score(single).All), v.meanWithStops(v.Scores.Oracle), report.Interval(*gap)))
	}
	return sentences
}

func whetherExplained(v view, a *isa.Analysis) report.Finding {
	finding := report.Finding{Question: "Whether the features explain who wins"}
	var accuracies []float64
	for _, score := range v.Scores.Solvers {
		// A classifier that has seen only a few examples of one class has a score that is mostly chance.
		if score.BalancedAccuracy != nil && min(score.GoodCount, v.Table.Len()-score.GoodCount) >= 10 {
			accuracies = append(accuracies, *score.BalancedAccuracy)
		}
	}
	if accuracies == nil {
		finding.Answer = []string{"That cannot be told: no solver has ten instances on which it is good and ten on which it is not."}
		return finding
	}
	slices.Sort(accuracies)
	const largely = 0.85
	verdict, median := "Hardly: an instance's place in the space says little about which solvers are good on it.", accuracies[(len(accuracies)-1)/2]
	if median >= largely {
		verdict = "Largely: an instance's place in the space tells which solvers are good on it."
	} else if median >= 0.65 {
		verdict = "Partly: an instance's place in the space says something about which solvers are good on it."
	}
	spread := report.Percent(accuracies[0])
	if len(accuracies) > 1 {
		spread += " to " + report.Percent(accuracies[len(accuracies)-1])
	}
	finding.Answer = []string{verdict, fmt.Sprintf("In cross-validation on all %d instances, the solvers' classifiers have a balanced accuracy of %s. Guessing would give 50%%.",
		v.Table.Len(), spread)}
	if len(v.solvers) > 1 {
		if v.Space.Selector.AlwaysFallback {
			finding.Answer = append(finding.Answer, fmt.Sprintf("Choosing by place picks a good solver for %s of the instances, and shows no reliable gain.", report.Percent(a.Candidates[0].Selector.Good.Value)))
		}
		finding.Answer = append(finding.Answer, v.selectorSentences()...)
	}
	if t := (thinning{a.Selections}); t.applied() && t.final().ViSA > 0 {
		finding.Answer = append(finding.Answer, fmt.Sprintf("Of the instances that thinning kept, %s have other good solvers than a very similar instance (ViSA). The cause may be timing noise or a missing feature.",
			report.Percent(t.final().ViSARatio)))
	}
	if median < largely && len(v.solvers) > 1 {
		finding.Answer = append(finding.Answer, "The classifiers see only the place, so the features may tell more. 'solverfarm train' uses them directly.")
	}
	return finding
}

func projectionFindings(v view) []report.Finding {
	outside := portfolio.Count(v.Outside)
	var picks []string
	for _, s := range v.modelled() {
		n := len(table.Where(v.Table.Len(), func(i int) bool { return v.Predicted.Final[i] == s.model }))
		if n > 0 {
			picks = append(picks, fmt.Sprintf("%s for %d", s.label, n))
		}
	}
	findings := []report.Finding{{Question: "Where the instances lie", Answer: []string{
		fmt.Sprintf("The range that the space was made from holds %d of the %s.", v.Table.Len()-outside, report.Plural(v.Table.Len(), "instance")),
		"The selector picks " + report.List(picks, 12) + ".",
	}}}
	if v.Scores == nil {
		return findings
	}
	findings = append(findings, report.Finding{Question: "Who wins", Answer: []string{v.leaderSentence() + " " + v.Table.Direction(), v.meanSentence()}})
	if v.Scores.Selector != nil && len(v.solvers) > 1 {
		answer := v.selectorSentences()
		if n := v.seenBefore(); n > 0 {
			answer = slices.Insert(answer, 0, fmt.Sprintf("That cannot be told: at least %d of these instances lie exactly on one that the space was made from. "+
				"The scores here are therefore not out of sample, and are too high.", n))
		}
		findings = append(findings, report.Finding{Question: "Whether the space predicted it", Answer: answer})
	}
	return findings
}

// seenBefore counts the instances that lie exactly on one of the space's landmarks.
func (v view) seenBefore() int {
	landmarks := map[plane.Point]bool{}
	for _, p := range v.Space.Landmarks {
		landmarks[p] = true
	}
	return len(table.Where(len(v.Points), func(i int) bool { return landmarks[v.Points[i]] && !v.Outside[i] }))
}
