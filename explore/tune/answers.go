package tune

import (
	"fmt"
	"slices"

	"github.com/solverfarm/solverfarm/results/table/runs"
)

// checkAnswer holds a run's answer against the others on its instance, and excludes the settings that are wrong.
func (e *evidence) checkAnswer(o outcome) {
	if e.agree == nil {
		return
	}
	answers := e.answers[o.instance]
	if o.is(runs.OK) {
		answers = append(answers, o)
		e.answers[o.instance] = answers
	}
	if !e.disputed[o.instance] && (!o.is(runs.OK) || e.agree(o.answer, answers[0].answer)) {
		return
	}
	answers = slices.DeleteFunc(answers, isDiscredited)
	e.answers[o.instance] = answers
	reasons := e.refuted(answers)
	// A vote could exclude an honest setting, so it is the last resort.
	initial := e.candidates[0]
	awaitsDefault := len(reasons) > 0 && initial.wrong == nil && !initial.hasFinished(o.instance) &&
		!slices.ContainsFunc(answers, func(other outcome) bool { return other.confirmed })
	if awaitsDefault {
		e.disputed[o.instance] = true
		return
	}
	if e.disputed[o.instance] {
		delete(e.disputed, o.instance)
		e.outdated = true
	}
	for c, reason := range reasons {
		e.exclude(c, mistake{o.instance, reason})
	}
	e.answers[o.instance] = slices.DeleteFunc(answers, isDiscredited)
}

func isDiscredited(o outcome) bool { return o.candidate.wrong != nil && !o.confirmed }

// isInDispute reports whether a candidate has answered on an instance that awaits the default.
func (e *evidence) isInDispute(c *candidate) bool {
	for instance := range e.disputed {
		if c.runs[instance].is(runs.OK) {
			return true
		}
	}
	return false
}

// refuted says, by candidate, why its answer on an instance is wrong. The farm cannot decide between two settings of one
// solver. Here a confirmed answer outranks the others, then comes the default's, and then that of most settings.
// If nothing decides, all are out.
func (g goal) refuted(answers []outcome) map[*candidate]string {
	if g.agree == nil || !slices.ContainsFunc(answers, func(o outcome) bool { return !g.agree(o.answer, answers[0].answer) }) {
		return nil
	}
	truth, authority := g.mostTrusted(answers)
	reasons := map[*candidate]string{}
	for _, o := range answers {
		switch {
		case authority == "":
			reasons[o.candidate] = fmt.Sprintf("it answered %s, but the settings' answers differ and none has a majority", o.answer)
		case !g.agree(o.answer, truth):
			reasons[o.candidate] = fmt.Sprintf("it answered %s, but %s %s", o.answer, authority, truth)
		}
	}
	return reasons
}

func (g goal) mostTrusted(answers []outcome) (answer, authority string) {
	voters, words := answers, "most settings answered"
	confirmed := slices.DeleteFunc(slices.Clone(answers), func(o outcome) bool { return !o.confirmed })
	if len(confirmed) > 0 {
		voters, words = confirmed, "the confirmed answer is"
	}
	for _, o := range voters {
		if o.candidate.number == 0 {
			return o.answer, "the default answered"
		}
	}
	for _, o := range voters {
		votes := 0
		for _, other := range voters {
			if g.agree(o.answer, other.answer) {
				votes++
			}
		}
		if 2*votes > len(voters) {
			return o.answer, words
		}
	}
	return "", ""
}
