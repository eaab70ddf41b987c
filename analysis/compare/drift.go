package compare

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/solverfarm/solverfarm/results/table/runs"
)

const (
	// unmeasuredDrift is allowed for between two sittings when no unchanged solver shows what the machine did.
	unmeasuredDrift = 1.25
	// driftMargin is added to a drift that was measured, since it was measured roughly and on another program.
	driftMargin = 1.1
)

// A Drift is the factor by which the machine alone may have made two solvers' times differ.
type Drift struct {
	Factor float64 // 1 for runs that were interleaved
	Cause  string  // a sentence; "" if the factor is 1
}

// DriftBetween allows for the machine's part in a comparison of two solvers. Each control is a set of two measurements
// of one unchanged solver, from the two solvers' sittings.
func DriftBetween(a, b runs.Solver, controls []*runs.Set) Drift {
	switch {
	case len(a.CPUModels) > 0 && len(b.CPUModels) > 0 && !slices.Equal(a.CPUModels, b.CPUModels):
		return Drift{math.Inf(1), fmt.Sprintf("They ran on different CPU models (%s against %s), which may explain any difference.",
			strings.Join(a.CPUModels, ", "), strings.Join(b.CPUModels, ", "))}
	case a.Sitting == "" || b.Sitting == "":
		return Drift{Factor: 1}
	case a.Sitting == b.Sitting:
		return driftOfReuse(a, b)
	case a.Version == b.Version && a.Column == b.Column:
		return Drift{math.Inf(1), "They are the same program with the same settings, so any difference comes from the machine."}
	}
	measured := 0.0
	for _, control := range controls {
		measured = max(measured, driftOf(control))
	}
	if measured == 0 {
		return Drift{unmeasuredDrift, fmt.Sprintf("They were measured at different times, and a machine's drift can explain a factor of %g.", unmeasuredDrift)}
	}
	return measuredDrift(measured)
}

// driftOfReuse is for one bundle, in which the times of some solvers may be older than those of others.
func driftOfReuse(a, b runs.Solver) Drift {
	switch {
	case a.Drift == 0 && b.Drift == 0:
		return Drift{Factor: 1}
	case a.Drift == 0 || b.Drift == 0:
		return measuredDrift(eitherWay(max(a.Drift, b.Drift)))
	}
	factor := eitherWay(a.Drift / b.Drift)
	return Drift{factor, fmt.Sprintf("The times of both are reused, and have since drifted apart by a factor of %.2f.", factor)}
}

func measuredDrift(factor float64) Drift {
	return Drift{factor * driftMargin, fmt.Sprintf(
		"They were measured at different times, and an unchanged solver drifted by %.1f%% in between, so drift can explain a factor of %.2f.",
		100*(factor-1), factor*driftMargin)}
}

// driftOf returns how much an unchanged solver's time moved, or 0 if it was not measured twice.
func driftOf(control *runs.Set) float64 {
	ratio := NewStudy(control).compareCells(0, 1).Ratio
	if ratio.Known() && ratio != 1 {
		return eitherWay(float64(ratio))
	}
	// The later bundle reuses the earlier one's runs, but a few were timed again.
	if drift := max(control.Solvers[0].Drift, control.Solvers[1].Drift); drift > 0 {
		return eitherWay(drift)
	}
	return 0
}

func eitherWay(ratio float64) float64 { return max(ratio, 1/ratio) }

// AllowFor takes back a verdict on time that the drift could explain. The interval stays that of the measured times.
func (c *Comparison) AllowFor(drift Drift) {
	explained := c.Verdict == Slower && float64(c.Low) <= drift.Factor || c.Verdict == Faster && float64(c.High) >= 1/drift.Factor
	if explained && drift.Factor > 1 {
		c.Verdict, c.Doubt = Unclear, drift.Cause
	}
}
