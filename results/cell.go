package results

import (
	"math"

	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

// worstRun returns the first run with the gravest status, which the contract numbers in rising order.
func worstRun(cell *farmpb.Cell) (worst *pluginpb.RunResult) {
	for _, run := range cell.GetRuns() {
		if worst == nil || run.Status > worst.Status {
			worst = run
		}
	}
	return worst
}

// StatusOf is OK if all of a cell's runs are, and otherwise the gravest status among them.
func StatusOf(cell *farmpb.Cell) pluginpb.Status { return worstRun(cell).GetStatus() }

// Flawed reports whether a status is the solver's fault rather than a limit's.
func Flawed(status pluginpb.Status) bool {
	return status == pluginpb.Status_CRASH || status == pluginpb.Status_WRONG
}

// MeanNanos is the mean CPU time of a cell's runs.
func MeanNanos(cell *farmpb.Cell) float64 {
	var total int64
	for _, run := range cell.Runs {
		total += run.CpuNanos
	}
	return float64(total) / float64(max(1, len(cell.Runs)))
}

// Better returns the lesser of two times, of which best is 0 if there is none yet.
func Better(best, nanos int64) int64 {
	if nanos = max(nanos, 1); best == 0 || nanos < best {
		return nanos
	}
	return best
}

// CutStands reports whether a solver that racing stopped is still clearly beaten. The leader of
// the time may since have crashed, been removed or become slower. Half of the cutoff, on a
// logarithmic scale, is left for noise.
func CutStands(sweep *farmpb.Sweep, cell *farmpb.Cell, bestNanos int64) bool {
	return bestNanos > 0 && float64(bestNanos) <= float64(cell.BeatenByNanos)*math.Sqrt(sweep.Cutoff)
}
