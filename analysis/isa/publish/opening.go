package publish

import (
	"fmt"
	"strings"

	"github.com/solverfarm/solverfarm/analysis/isa"
	"github.com/solverfarm/solverfarm/analysis/report"
)

// describe completes the phrase "placed by its features so that ...".
func describe(method isa.Method) string {
	return map[isa.Method]string{
		isa.Pilot:      "features and results change as steadily as they can across the space",
		isa.PLS:        "each axis varies with the results as much as it can",
		isa.Separating: "the instances on which a solver is good lie apart from those on which it is not",
	}[method]
}

// opening is the picture of the space, and what is needed to read it.
func (v view) opening(explorer *report.Explorer) *report.Section {
	legend := "Each point is an instance, placed by its features so that " + describe(v.Space.Method) + ". " +
		"A footprint is a region where a solver is mostly good, or best. The boundary holds every mix of feature values " +
		"within the ranges seen. The red boundary leaves out the mixes that go against strong correlations."
	if explorer.Backdrop != nil {
		legend += " The pale points are instances that the space was made from."
	}
	return &report.Section{Explorer: explorer, Caveats: []string{legend}}
}

// lead says who wins, where others do, and whether the space can tell.
func (v view) lead() []string {
	lead := []string{v.leaderSentence()}
	if exceptions := v.exceptionSentence(); exceptions != "" {
		lead = append(lead, exceptions)
	}
	if v.Scores.Selector != nil && len(v.solvers) > 1 {
		lead = append(lead, v.choiceSentence())
	}
	return lead
}

// exceptionSentence names the sources on which a solver other than the leader clearly leads, if there are any.
func (v view) exceptionSentence() string {
	const mostSolvers, mostSources = 3, 3
	led := v.sourcesLed()
	var clauses []string
	for _, s := range v.ranked() {
		if sources := led[s.name]; sources != nil && s.name != v.Scores.Leader && len(clauses) < mostSolvers {
			clauses = append(clauses, s.label+" leads on "+report.List(sources, mostSources))
		}
	}
	if clauses == nil {
		return ""
	}
	return strings.Join(clauses, "; ") + "."
}

func (v view) choiceSentence() string {
	s, leader := v.Scores.Selector, v.named(v.Scores.Leader)
	share := report.Percent(s.Good.Value)
	differs := v.gainIsClear()
	switch {
	case v.Space.Selector.AlwaysFallback:
		return fmt.Sprintf("The space shows no better choice than always running %s.", v.solvers[v.Space.Selector.Fallback].label)
	case differs && s.Gain.Value > 0:
		return fmt.Sprintf("Choosing by place in the space does better than always running %s: it picks a good solver for %s of the instances.", leader.label, share)
	case differs:
		return fmt.Sprintf("Choosing by place in the space does worse than always running %s: it picks a good solver for %s of the instances.", leader.label, share)
	}
	return fmt.Sprintf("Choosing by place in the space picks a good solver for %s of the instances, which is not clearly better than always running %s.", share, leader.label)
}
