package jobs

import (
	"errors"
	"fmt"
	"math"

	"github.com/solverfarm/solverfarm/jobs/answers"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
	"github.com/solverfarm/solverfarm/results/userfile"
)

// ErrNoAnswers means that a sweep's answers file is of no use to it, which is most likely a mistake in the names.
var ErrNoAnswers = errors.New("the answers file names none of the sweep's instances")

// knownAnswers returns what the sweep's answers file says of the plan's instances.
func (l *loader) knownAnswers(plan *Plan) ([]*farmpb.KnownAnswer, error) {
	if l.spec.Answers == "" {
		return nil, nil
	}
	file, matches, err := l.matchAnswers(plan)
	if err != nil {
		return nil, l.wrap("answers", err)
	}
	if len(matches) == 0 {
		example := l.sweep.InstanceName(plan.Instance(0))
		return nil, l.errorf("answers", "%w, such as %q", ErrNoAnswers, example)
	}
	var known []*farmpb.KnownAnswer
	for _, match := range matches {
		entry := match.Entry
		if l.beatsBound(entry) {
			return nil, l.wrap("answers", userfile.Error(file.Path, entry.Line, fmt.Errorf(
				"the best value of %q is better than its bound: is maximize = %v right for it?", entry.Name, l.sweep.Maximize)))
		}
		if entry.Answer != "" || entry.Best != nil || entry.Bound != nil {
			known = append(known, &farmpb.KnownAnswer{Instance: match.Instance, Answer: answerOf(entry), Best: entry.Best, Bound: entry.Bound})
		}
	}
	return known, nil
}

func (l *loader) matchAnswers(plan *Plan) (*answers.File, []answers.Match, error) {
	file, err := answers.Read(l.absolute(l.spec.Answers))
	if err != nil {
		return nil, nil, err
	}
	matcher := answers.NewMatcher(file)
	for job := range plan.Jobs() {
		instance := plan.Instance(job)
		named := answers.Instance{Name: l.sweep.InstanceName(instance)}
		if instance.File != nil {
			named.Path = l.absolute(named.Name)
		}
		err := matcher.Add(named)
		if err != nil {
			return nil, nil, err
		}
	}
	matches, err := matcher.Matches()
	return file, matches, err
}

// beatsBound finds an entry that is meant for the other direction. With it, every true optimum would be called wrong.
func (l *loader) beatsBound(entry *answers.Entry) bool {
	if entry.Best == nil || entry.Bound == nil {
		return false
	}
	lead := *entry.Bound - *entry.Best
	if l.sweep.Maximize {
		lead = -lead
	}
	const rounding = 1e-6
	return lead > max(l.sweep.Tolerance, rounding)*max(1, math.Abs(*entry.Best))
}

// countAnswers leaves out the instances of which only a best value or a bound is known.
func countAnswers(known []*farmpb.KnownAnswer) int {
	count := 0
	for _, entry := range known {
		if entry.Answer != nil {
			count++
		}
	}
	return count
}

func answerOf(entry *answers.Entry) *pluginpb.Answer {
	switch entry.Answer {
	case "":
		return nil
	case answers.Infeasible:
		return &pluginpb.Answer{Outcome: pluginpb.Outcome_INFEASIBLE}
	case answers.Unbounded:
		return &pluginpb.Answer{Outcome: pluginpb.Outcome_UNBOUNDED}
	}
	return &pluginpb.Answer{Objective: entry.Answer}
}
