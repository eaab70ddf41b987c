package command

import (
	"cmp"
	"strings"

	"github.com/solverfarm/solverfarm/proto/pluginpb"
	"github.com/solverfarm/solverfarm/results/runlog"
)

// mostIncumbents bounds the series that a result keeps.
const mostIncumbents = 100

// objectiveValues is what the objective pattern finds in a log. For a heuristic, that is only what came within its budget.
type objectiveValues struct {
	// last is nil if there is no match.
	last   *match
	series []*pluginpb.Incumbent
}

// best returns the last match unless it is a word such as "unknown", which takes back all values before it.
func (v objectiveValues) best() *match {
	if v.last == nil || givesUp(v.last.value) {
		return nil
	}
	return v.last
}

// captureObjective returns nil for a line without a value.
func (r *reading) captureObjective(line []byte) *match {
	found := r.objective.capture(line)
	if found != nil {
		found.value = cmp.Or(r.words[found.value], found.value)
	}
	return found
}

// readObjective takes the value from the first source that has any, and the series from the one that has most.
func (r *reading) readObjective() objectiveValues {
	var all objectiveValues
	for _, source := range r.sources {
		if !r.objective.mayMatch(source.Text) {
			continue
		}
		values := r.valuesIn(source)
		if all.last == nil {
			all.last = values.last
		}
		if len(values.series) > len(all.series) {
			all.series = values.series
		}
	}
	return all
}

func (r *reading) valuesIn(source *source) objectiveValues {
	var values objectiveValues
	for line := range source.Lines() {
		if !r.timely(source, line.Time) {
			break
		}
		found := r.captureObjective(line.Text)
		if found == nil {
			continue
		}
		found.source, found.start = source, line.Start
		values.last = found
		if givesUp(found.value) {
			values.series = nil
		}
		values.series = r.extend(values.series, found, line.Time)
	}
	return values
}

// timely reports whether what was printed by a time counts. Only a heuristic has a budget for that.
func (r *reading) timely(source *source, printed runlog.Time) bool {
	e := r.ending
	switch {
	case !e.Limits.Anytime:
		return true
	case printed.Wall > e.Wall: // It came after the solver was told to stop.
		return false
	case source.isFile && e.Stopped == runlog.AtTimeLimit:
		return true
	}
	return e.Limits.Clock(printed) <= e.Limits.Timeout+lateness
}

// extend adds a number that differs from the one before. A long series keeps only the last of those at one time.
func (r *reading) extend(series []*pluginpb.Incumbent, found *match, printed runlog.Time) []*pluginpb.Incumbent {
	value, isNumber := parseNumber(found.value)
	if !isNumber || found.err != nil {
		return series
	}
	next := &pluginpb.Incumbent{Nanos: r.ending.Limits.Clock(printed).Nanoseconds(), Objective: value}
	if len(series) == 0 {
		return append(series, next)
	}
	switch last := series[len(series)-1]; {
	case last.Objective == value:
		return series
	case last.Nanos == next.Nanos && len(series) >= mostIncumbents:
		series[len(series)-1] = next
		return series
	}
	return append(series, next)
}

// keepIncumbents gives a run that did not finish its last value, and any run its series.
func (r *reading) keepIncumbents() {
	result, best := r.result, r.values.best()
	if best == nil || best.err != nil || result.Status == pluginpb.Status_CRASH || result.Status == pluginpb.Status_WRONG {
		return
	}
	if answer := answerOf(best.value); result.Status != pluginpb.Status_OK && answer.Outcome == pluginpb.Outcome_OPTIMAL {
		result.Answer = answer
	}
	series := r.values.series
	if best.source.isFile {
		series = r.extend(series, best, runlog.Time{Wall: r.ending.Wall, CPU: r.ending.CPU})
	}
	// The one value of an exact solver's finished run is its answer, and need not be stored twice.
	if len(series) > 1 || result.Status != pluginpb.Status_OK || r.ending.Limits.Anytime {
		result.Incumbents = thinned(series)
	}
}

// thinned keeps the first, the last, and evenly many between them.
func thinned(series []*pluginpb.Incumbent) []*pluginpb.Incumbent {
	if len(series) <= mostIncumbents {
		return series
	}
	kept := make([]*pluginpb.Incumbent, mostIncumbents)
	for i := range kept {
		kept[i] = series[i*(len(series)-1)/(mostIncumbents-1)]
	}
	return kept
}

func answerOf(value string) *pluginpb.Answer {
	for _, outcome := range []pluginpb.Outcome{pluginpb.Outcome_INFEASIBLE, pluginpb.Outcome_UNBOUNDED} {
		if strings.EqualFold(value, outcome.Word()) {
			return &pluginpb.Answer{Outcome: outcome}
		}
	}
	return &pluginpb.Answer{Objective: value}
}

// solution returns standard output. A heuristic's goes on past the budget, where its solution may be,
// but not as far as another value.
func (r *reading) solution() []byte {
	stdout := &source{Output: r.log.Stdout}
	if !r.ending.Limits.Anytime || r.values.best() == nil {
		return stdout.Text
	}
	for line := range stdout.Lines() {
		if r.timely(stdout, line.Time) {
			continue
		}
		if found := r.captureObjective(line.Text); found != nil && found.value != r.values.last.value {
			return stdout.Text[:line.Start]
		}
	}
	return stdout.Text
}
