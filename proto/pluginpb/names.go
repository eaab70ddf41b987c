// Package pluginpb is the gRPC contract between workers and plugins.
package pluginpb

import (
	"slices"
	"strings"
)

var statusWords = [...]string{"ok", "timeout", "cutoff", "memout", "crash", "wrong", "unsolved"}

// Word is the status as bundles and reports spell it. One outside the contract is a crash.
func (s Status) Word() string {
	if s < 0 || int(s) >= len(statusWords) {
		s = Status_CRASH
	}
	return statusWords[s]
}

// Word is the outcome as bundles and reports spell it.
func (o Outcome) Word() string { return strings.ToLower(o.String()) }

// Text is the objective, or the outcome if there is none.
func (a *Answer) Text() string {
	if a.GetOutcome() != Outcome_OPTIMAL {
		return a.GetOutcome().Word()
	}
	return a.GetObjective()
}

// nonAnswers are the words with which programs say that they have no answer.
var nonAnswers = []string{
	"unknown", "indeterminate", "indet", "undecided", "undefined", "unsolved", "timeout", "timelimit", "memout", "interrupted",
	"error", "none", "null", "nil", "na", "n/a", "?", "-", "nan", "-nan", "+nan", "inf", "-inf", "+inf", "infinity", "-infinity", "+infinity",
}

// GivesUp reports whether the objective only says that the solver has no answer, as "unknown" and "nan" do.
func (a *Answer) GivesUp() bool {
	word := strings.Trim(a.GetObjective(), " .!=")
	return slices.ContainsFunc(nonAnswers, func(nonAnswer string) bool { return strings.EqualFold(word, nonAnswer) })
}

// Limit returns the time at which the run is stopped, and the status that it then gets.
func (r *Run) Limit() (nanos int64, status Status) {
	if cutoff := r.GetCutoffNanos(); cutoff > 0 && cutoff < r.GetTimeoutNanos() {
		return cutoff, Status_CUTOFF
	}
	return r.GetTimeoutNanos(), Status_TIMEOUT
}

// Spent returns a result's time on the clock that the run's limits apply to.
func (r *Run) Spent(result *RunResult) int64 {
	if r.GetWallClock() {
		return result.GetWallNanos()
	}
	return result.GetCpuNanos()
}

// ClockName names that clock in messages.
func (r *Run) ClockName() string {
	if r.GetWallClock() {
		return "wall time"
	}
	return "CPU time"
}

// TimeLimit is the limit that a run reaches at its time-out.
func (r *Run) TimeLimit() Limit {
	if r.GetWallClock() {
		return Limit_WALL_TIME
	}
	return Limit_CPU_TIME
}
