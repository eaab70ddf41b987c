package publish

import (
	"fmt"
	"slices"

	"github.com/solverfarm/solverfarm/analysis/report"
	"github.com/solverfarm/solverfarm/analysis/selector"
)

const (
	winQuestion = "Whether the selector beats the single best solver"
	// parameterSets is what an interval resamples, unless whole sources are held out.
	parameterSets = "parameter sets"
)

func (v view) whetherItWins() report.Finding {
	s := v.Score
	charged := map[bool]string{true: ", once the runs with no result are charged"}[v.hasStopped]
	answer := []string{v.verdict(s, parameterSets), fmt.Sprintf("%s has the best mean%s. The selector is judged on all %d instances, %s. %s",
		v.baseline(s), charged, s.Instances, v.foldsPhrase(), v.pickSentence(s))}
	if s.Baseline.Raced > 0 {
		answer = append(answer, fmt.Sprintf("Racing stopped %s on some instances, so another solver may be the true single best.", v.baseline(s)))
	}
	picks := selector.Picks(v.Decisions)
	if only := slices.Min(picks); only == slices.Max(picks) {
		answer = append(answer, fmt.Sprintf("It picks %s for every instance.", v.solver(v.Table.Solvers[only].Name)))
	}
	if s.Selector.Raced > 0 {
		answer = append(answer, "To learn how long the stopped picks really take, run the sweeps that 'solverfarm remeasure DIR BUNDLE --out SWEEPS' writes.")
	} else if s.Baseline.Raced > 0 && s.Verdict == selector.Unproven {
		answer = append(answer, fmt.Sprintf("To settle it, name %s under never_cut and run the sweep again.", s.SingleBest))
	}
	return report.Finding{Question: winQuestion, Answer: answer}
}

func (v view) foldsPhrase() string {
	if v.OwnFolds != nil {
		return fmt.Sprintf("by the scenario's own %d folds", v.Folds)
	}
	return fmt.Sprintf("by cross-validation in %d folds", v.Folds)
}

func (w words) byHowMuch(s selector.Score) report.Finding {
	return report.Finding{Question: "By how much", Answer: []string{w.gapSentence(s), w.meanSentence(s), w.costSentence(s)}}
}

func (v view) whetherItHolds() report.Finding {
	const mostNamed = 4
	finding := report.Finding{Question: "Whether it wins on unseen families"}
	if v.Families == nil {
		finding.Answer = []string{"That cannot be told: the input has fewer than two sources."}
		if len(v.sources) > 1 {
			finding.Answer = []string{"That cannot be told: the sources share their parameter sets, so none can be held out."}
		}
		return finding
	}
	pooled := v.Families.Pooled
	finding.Answer = []string{v.verdict(pooled, "sources"),
		fmt.Sprintf("The model was judged on each of the %d sources after training without that source. %s", len(v.sources), v.gapAndStops(pooled))}
	var wins, losses, open []string
	for _, family := range v.Families.Each {
		switch name := sourceLabel(family.Name); family.Verdict {
		case selector.Beats:
			wins = append(wins, name)
		case selector.Unproven:
			open = append(open, name)
		default:
			losses = append(losses, name)
		}
	}
	each := "Source by source"
	if len(v.Families.Each) < len(v.sources) {
		each = fmt.Sprintf("Among the %d largest sources", len(v.Families.Each))
	}
	if pooled.FeatureCost == nil && v.mayBeTime() {
		each += ", before the features' cost"
	}
	separator := ", it "
	for _, group := range []struct {
		verb  string
		names []string
	}{{"wins", wins}, {"does not win", losses}, {"is unproven", open}} {
		if group.names != nil {
			each, separator = fmt.Sprintf("%s%s%s on %s", each, separator, group.verb, report.List(group.names, mostNamed)), "; it "
		}
	}
	finding.Answer = append(finding.Answer, each+".")
	if pooled.Verdict == selector.Unproven && isBound(pooled) {
		finding.Answer = append(finding.Answer, "A sweep without a cutoff would show how long the stopped runs really take.")
	}
	return finding
}

func sourceLabel(source string) string {
	return report.Shorten(report.SourceLabel(source), longestName)
}
