package publish

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/solverfarm/solverfarm/analysis/compare"
	"github.com/solverfarm/solverfarm/analysis/report"
	"github.com/solverfarm/solverfarm/results/table"
	"github.com/solverfarm/solverfarm/results/table/runs"
)

// mostSentences keeps the answer short enough to be read.
const mostSentences = 3

// ratioText keeps three decimals near 1, where a percent matters.
func ratioText(ratio compare.Number) string {
	switch {
	case ratio >= 0.1 && ratio < 2:
		return fmt.Sprintf("%.3f", ratio)
	case ratio >= 2 && ratio < 100:
		return fmt.Sprintf("%#.3g", ratio)
	}
	return report.Number(float64(ratio))
}

// boundSigns go before a number that rests on raced runs.
var boundSigns = map[compare.Bound]string{compare.AtLeast: "≥ ", compare.AtMost: "≤ "}

func boundedRatio(c compare.Comparison) string { return boundSigns[c.Bound] + ratioText(c.Ratio) }

func intervalText(c compare.Comparison) string {
	if c.Groups < compare.LeastGroups {
		return "none"
	}
	return ratioText(c.Low) + " to " + ratioText(c.High)
}

func pText(p compare.Number) string {
	switch {
	case p < 0.0001:
		return "<0.0001"
	case p < 0.01:
		return fmt.Sprintf("%.4f", p)
	}
	return fmt.Sprintf("%.3f", p)
}

// advantage says how B did against A, with the interval: "1.50 times as fast as A (95% interval 1.4 to 1.6)".
func advantage(measure table.Measure, c compare.Comparison) string {
	gain := c.Reversed()
	if !gain.Ratio.Known() {
		return "of unknown speed against " + c.A
	}
	size := map[compare.Bound]string{compare.AtLeast: "at least ", compare.AtMost: "at most "}[gain.Bound] + ratioText(gain.Ratio)
	text := fmt.Sprintf("%s times as fast as %s", size, c.A)
	if measure == table.Objective {
		text = fmt.Sprintf("%s times as good as %s", size, c.A)
	}
	if c.Groups < compare.LeastGroups {
		return text
	}
	return fmt.Sprintf("%s (95%% interval %s)", text, intervalText(gain))
}

// Verdict says in one sentence which solver is the best, or why none can be named.
func Verdict(study *compare.Study, ranking compare.Ranking) string {
	first := ranking.Solvers[0]
	superlative, score := "fastest", "PAR2"
	if study.Measure == table.Objective {
		superlative, score = "best", "mean gap"
	}
	pairs := ranking.OfFirst()
	if len(pairs) == 0 {
		return fmt.Sprintf("%s solves %s of %s.", first.Name, report.CountCell(first.Solved).Text, report.Plural(study.Len(), "instance"))
	}
	if ranking.VirtualBest.Solved == 0 {
		return "No solver has solved any instance."
	}
	if ranking.Winner != "" {
		nearest := slices.MaxFunc(pairs, func(a, b compare.Corrected) int { return cmp.Compare(a.Ratio, b.Ratio) })
		if len(pairs) > 1 {
			nearest.A = "the next, " + nearest.A
		}
		return fmt.Sprintf("%s is the %s: it is %s.", first.Name, superlative, advantage(study.Measure, nearest.Comparison))
	}
	opening := fmt.Sprintf("No solver is proven the %s: ", superlative)
	if first.AtLeast != nil {
		return opening + "racing stopped runs of " + first.Name + ", which may be first, so its scores are only bounds."
	}
	opening += fmt.Sprintf("%s has the best %s, but ", first.Name, score)
	if wrong := first.Unsolved[runs.Wrong]; wrong > 0 {
		return opening + "it answered wrongly on " + report.Plural(wrong, "instance") + "."
	}
	if at := slices.IndexFunc(pairs, func(c compare.Corrected) bool { return c.Verdict.Lost() }); at >= 0 {
		return opening + fmt.Sprintf("on the typical instance %s is %s.", pairs[at].A, advantage(study.Measure, pairs[at].Reversed()))
	}
	open := pairs[slices.IndexFunc(pairs, func(c compare.Corrected) bool { return !c.Verdict.Gained() })]
	if open.Doubt != "" {
		return opening + fmt.Sprintf("its lead over %s is not proven, since %s", open.A, lowerFirst(open.Doubt))
	}
	chance := "chance"
	if open.P < compare.Level {
		chance = "chance among " + report.Plural(len(ranking.Pairs), "pair")
	}
	return opening + fmt.Sprintf("it is %s, which may be %s.", advantage(study.Measure, open.Comparison), chance)
}

func lowerFirst(sentence string) string { return strings.ToLower(sentence[:1]) + sentence[1:] }

func (v *view) lead() []string {
	sentences := []string{Verdict(v.study, v.Ranking), v.wrongAnswers(), v.familyUpsets(), v.virtualBestGain()}
	sentences = slices.DeleteFunc(sentences, func(sentence string) bool { return sentence == "" })
	return sentences[:min(len(sentences), mostSentences)]
}

func (v *view) wrongAnswers() string {
	var culprits []string
	for _, score := range v.Solvers {
		if wrong := score.Unsolved[runs.Wrong]; wrong > 0 {
			culprits = append(culprits, fmt.Sprintf("%s on %s", score.Name, report.Plural(wrong, "instance")))
		}
	}
	if culprits == nil {
		return ""
	}
	return "Wrong answers, which count as unsolved, came from " + report.List(culprits, 3) + "."
}

// familyUpsets names the families on which another solver is proven ahead of the first. Since it picks each family's
// best, it corrects for every comparison that it could have picked.
func (v *view) familyUpsets() string {
	couldPick := float64(len(v.Families) * (len(v.Solvers) - 1))
	var upsets []string
	for f, family := range v.Families {
		best := compare.Order(family.Solvers)[0]
		if best == 0 {
			continue
		}
		c := v.families[f].Compare(v.Order[0], v.Order[best])
		if c.Verdict.Gained() && couldPick*float64(c.P) < compare.Level {
			upsets = append(upsets, c.B+" on "+report.SourceLabel(family.Name))
		}
	}
	if upsets == nil {
		return ""
	}
	return fmt.Sprintf("%s is beaten by %s.", v.Solvers[0].Name, report.List(upsets, 3))
}

func (v *view) virtualBestGain() string {
	first, best := v.Solvers[0], v.VirtualBest
	if !(best.PAR2 < 0.95*first.PAR2) {
		return ""
	}
	gain := fmt.Sprintf("cut PAR2 from %s to %s", seconds(first.PAR2), seconds(best.PAR2))
	if best.Solved > first.Solved {
		gain = fmt.Sprintf("solve %s more and %s", report.CountCell(best.Solved-first.Solved).Text, gain)
	}
	return fmt.Sprintf("Compared with %s, taking the best solver for each instance would %s.", first.Name, gain)
}

func seconds(value compare.Number) string { return report.Amount(table.Time, float64(value)) }

// unsolvedText spells out counts by status, such as "3 timeout, 1 crash".
func unsolvedText(score compare.Score) string {
	var parts []string
	for _, status := range slices.Sorted(maps.Keys(score.Unsolved)) {
		parts = append(parts, report.CountCell(score.Unsolved[status]).Text+" "+status.String())
	}
	return cmp.Or(strings.Join(parts, ", "), "none")
}

// RacingCaveat explains the signs that racing puts into a table of scores.
const RacingCaveat = "A score with ≥ includes runs that racing stopped. It is only a lower bound, so the solver's true rank may be worse."

func (v *view) rankingCaveats() []string {
	var caveats []string
	if v.raced() {
		caveats = append(caveats, RacingCaveat+" Such a solver's curve ends at the time of its shortest stopped run.")
	}
	if v.isTime() && !v.set.AllSolved() {
		caveats = append(caveats, "An instance is solved only if all of its runs are. An unsolved one costs twice the limit in PAR2, ten times in PAR10, and the limit in the SGM.")
	}
	if v.isTime() && v.Limit == 0 {
		caveats = append(caveats, "Shapley values need the time limit. Give it with --timeout.")
	}
	if !v.isTime() {
		caveats = append(caveats, "The gap is the relative distance from the best objective that any solver reached, and 100% for an unsolved instance.")
	}
	if len(v.Solvers) > 1 {
		caveats = append(caveats, "Wins and the virtual best count even the smallest difference, so noise inflates them. The verdict comes from the tests of pairs.")
	}
	if len(v.Solvers) > mostLines {
		caveats = append(caveats, fmt.Sprintf("The figures show the first %d solvers.", mostLines))
	}
	for _, host := range v.Hosts {
		if host.Slow {
			caveats = append(caveats, fmt.Sprintf("The host %s takes %s times as long as its peers.", host.Name, ratioText(host.Ratio)))
		}
	}
	return append(caveats, v.Notes...)
}
