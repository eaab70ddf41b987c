package measure

import (
	"slices"
	"time"

	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// A job is spread only once it has run for spreadAfter, and only if its runs take spreadRun on average.
// Shorter runs are better measured side by side on one core.
const (
	spreadAfter = 150 * time.Millisecond
	spreadRun   = 100 * time.Millisecond
)

// offerRuns leaves a long job's remaining runs to slots that would otherwise idle. underWay lists the runs of the
// present call that have started.
func (g *group) offerRuns(underWay []plannedRun) {
	j := underWay[len(underWay)-1].cell.job
	if !g.worthSpreading(j) || !g.farm.WouldSpread() {
		return
	}
	var started, others []*farmpb.RunName
	for _, c := range j.cells {
		for _, run := range c.runs[c.recorded:] {
			started = append(started, g.sweep.RunName(c.position, run.number))
		}
		for _, number := range c.wanted {
			name := g.sweep.RunName(c.position, number)
			if slices.ContainsFunc(underWay, func(run plannedRun) bool { return run.cell == c && run.number == number }) {
				started = append(started, name)
			} else {
				others = append(others, name)
			}
		}
	}
	if len(others) > 0 {
		j.spread = true
		g.farm.Spread(j.position, started, others)
	}
}

// worthSpreading also weighs that every slot has to make the instance again.
func (g *group) worthSpreading(j *job) bool {
	if j.spread || len(j.Rechecks) > 0 || len(g.active()) > 1 {
		return false
	}
	runs := 1
	for _, c := range j.cells {
		runs += len(c.runs)
	}
	running := time.Since(g.prepared)
	return running >= spreadAfter && running/time.Duration(runs) >= max(spreadRun, g.prepared.Sub(g.started))
}
