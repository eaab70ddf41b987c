package command

import (
	"time"

	"github.com/solverfarm/solverfarm/internal/proc"
	"github.com/solverfarm/solverfarm/results/runlog"
)

// waitedFor describes the children that a tree's living processes have waited for.
type waitedFor struct {
	// parents counts those processes. faults adds up the children's page faults, and so changes whenever one more ends.
	parents int
	faults  int64
}

// rounding bounds what a look misses because Linux rounds such children's CPU time down until their parent ends.
// Output is dated by that bound, since a script's values would otherwise look earlier than they were, or pass the budget.
type rounding struct {
	waited waitedFor
	missed time.Duration
	// latest is the most that the time can have been at the last look.
	latest runlog.Time
}

// note uses that the missed time changes only when a child ends, and that CPU time grows no faster than the wall clock on each core.
func (r *rounding) note(look runlog.Time, waited waitedFor, cores int) {
	if waited != r.waited {
		reachable := r.latest.CPU + time.Duration(max(1, cores))*(look.Wall-r.latest.Wall)
		r.missed = min(time.Duration(waited.parents)*proc.MostRounding, max(0, reachable-look.CPU))
	}
	r.waited, r.latest = waited, runlog.Time{Wall: look.Wall, CPU: look.CPU + r.missed}
}
