package results

import (
	"slices"

	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

// Cell is one column's runs on one instance, in order. It has a place for each of the sweep's runs, up to the
// first that ends the cell.
type Cell []Run

// byGravity orders the statuses. A cell has the gravest status of its runs.
var byGravity = []pluginpb.Status{
	pluginpb.Status_OK, pluginpb.Status_UNSOLVED, pluginpb.Status_TIMEOUT, pluginpb.Status_CUTOFF,
	pluginpb.Status_MEMOUT, pluginpb.Status_CRASH, pluginpb.Status_WRONG,
}

// gravest returns the first measured run with the gravest status, or nil.
func (c Cell) gravest() *Run {
	var gravest *Run
	for i := range c {
		run := &c[i]
		if !run.Measured() {
			continue
		}
		if gravest == nil || slices.Index(byGravity, run.Status) > slices.Index(byGravity, gravest.Status) {
			gravest = run
		}
	}
	return gravest
}

// Status is OK if all of the measured runs are, and otherwise the gravest status among them.
func (c Cell) Status() pluginpb.Status {
	gravest := c.gravest()
	if gravest == nil {
		return pluginpb.Status_OK
	}
	return gravest.Status
}

// Complete reports whether no run is left to measure or to read.
func (c Cell) Complete() bool {
	for i := range c {
		if !c[i].Measured() {
			return false
		}
	}
	return true
}

// explainGaps gives a cause to the gaps that have none.
func (c Cell) explainGaps(cause Cause) {
	for i := range c {
		if c[i].Result == nil && c[i].Cause == NeverMeasured {
			c[i].Cause = cause
		}
	}
}

// Total counts the measured runs and adds up their times.
func (c Cell) Total(sweep *farmpb.Sweep) (runs int, nanos int64) {
	for i := range c {
		if c[i].Measured() {
			runs++
			nanos += c[i].Nanos(sweep)
		}
	}
	return runs, nanos
}

// MeanNanos is the mean time of the measured runs.
func (c Cell) MeanNanos(sweep *farmpb.Sweep) float64 {
	runs, nanos := c.Total(sweep)
	return float64(nanos) / float64(max(1, runs))
}
