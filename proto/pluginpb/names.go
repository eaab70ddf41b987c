// Package pluginpb is the gRPC contract between workers and plugins.
package pluginpb

import "strings"

var statusWords = [...]string{"ok", "timeout", "cutoff", "memout", "crash", "wrong"}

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

// Limit returns the CPU time at which the run is stopped, and the status that it then gets.
func (r *Run) Limit() (nanos int64, status Status) {
	if cutoff := r.GetCutoffNanos(); cutoff > 0 && cutoff < r.GetTimeoutNanos() {
		return cutoff, Status_CUTOFF
	}
	return r.GetTimeoutNanos(), Status_TIMEOUT
}
