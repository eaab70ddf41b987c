package results

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/solverfarm/solverfarm/results/bundle"
)

// driftTolerance is the change in a column's speed from which a user should know.
const driftTolerance = 1.1

func warningsOf(m *bundle.Manifest) []string {
	var warnings []string
	warn := func(format string, args ...any) { warnings = append(warnings, fmt.Sprintf(format, args...)) }
	if !m.Complete {
		warn("The bundle is incomplete: %d of %d instances are still to be measured.", m.Instances[bundle.StatusPending], m.Jobs)
	}
	var unchecked, unconfirmed, nearFloor, waited []string
	for _, solver := range m.Solvers {
		if solver.Unchecked {
			unchecked = append(unchecked, solver.Name)
		}
		if solver.Unconfirmed > 0 {
			unconfirmed = append(unconfirmed, fmt.Sprintf("%s on %d", solver.Name, solver.Unconfirmed))
		}
		if solver.NearFloor > 0 {
			nearFloor = append(nearFloor, fmt.Sprintf("%s on %d", solver.Name, solver.NearFloor))
		}
		if solver.WaitedRuns > 0 {
			waited = append(waited, fmt.Sprintf("%s in %d", solver.Name, solver.WaitedRuns))
		}
		if solver.DriftCells >= 3 && max(solver.Drift, 1/solver.Drift) > driftTolerance {
			warn("Drift: %s now takes %.2f times as long as when its reused runs were measured (it was timed again on %d instances). "+
				"To measure every solver again, give the sweep a new name.", solver.Name, solver.Drift, solver.DriftCells)
		}
	}
	if len(unchecked) > 0 {
		warn("Unchecked: nothing verifies the answers of %s.", strings.Join(unchecked, ", "))
	}
	if len(unconfirmed) > 0 {
		warn("On some instances one solver alone answered, so nothing confirms that it is right (%s).", strings.Join(unconfirmed, ", "))
	}
	memouts := m.RunCounts["memout"]
	if memouts > 0 && m.MemoryLimit == 0 {
		warn("%s needed more memory than the largest worker had at the time. Set memory_limit to make that a fixed rule, or retry on a larger one.", english.Plural(memouts, "run", ""))
	}
	if len(nearFloor) > 0 {
		warn("Some instances are too small to time well (%[2]s), since they take under %[1]d times as long as a solver that does nothing. Use larger ones.", floorFactor, strings.Join(nearFloor, ", "))
	}
	if len(waited) > 0 {
		warn("Some runs mostly waited, perhaps for a server that did their work (%s). Their waiting counts as time.", strings.Join(waited, ", "))
	}
	if m.Trust.StalledRuns > 0 {
		warn("%s took over twice as long on the wall clock as on the CPU clock, by waiting or by sharing a core.", english.Plural(m.Trust.StalledRuns, "run", ""))
	}
	models := m.CPUModels()
	if len(models) > 1 {
		warn("The instances were measured on %d CPU models, so times can be compared only on the same instance.", len(models))
	}
	governors := slices.DeleteFunc(m.Governors(), func(g string) bool { return g == "performance" })
	if len(governors) > 0 {
		warn("The CPU governor is %s, so the clock rate varies with load.", strings.Join(governors, ", "))
	}
	return warnings
}
