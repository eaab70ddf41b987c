package load

import (
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/results/bundle"
	"github.com/solverfarm/solverfarm/results/table"
	"github.com/solverfarm/solverfarm/results/table/runs"
)

// Cells returns the cells of the set that [Runs] makes of a bundle. It holds one run at a time, so the set that it
// returns has no runs, and tells of an instance only its name, family and parameter set.
func Cells(path string) (*runs.Set, [][]runs.Cell, error) {
	b, err := bundle.Open(path)
	if err != nil {
		return nil, nil, err
	}
	if b == nil {
		return nil, nil, usage.Errorf("%s is not a bundle", path)
	}
	defer b.Close()

	sums := runs.CellSums{Measure: measureOf(b.Manifest), Limit: b.Manifest.TimeoutSeconds}
	set, err := readRunsCSV(b, path, runs.Format{Visit: func(run runs.Run) { sums.Add(withinLimit(run, sums.Limit)) }})
	if err != nil {
		return nil, nil, err
	}
	finished, err := describeInstances(set, b, false)
	if err != nil {
		return nil, nil, err
	}
	if len(finished) == 0 {
		return nil, nil, noRuns(path)
	}
	set, cells := keepCells(set, sums.Cells(len(set.Solvers), len(set.Instances)), finished)
	set.ReadNames()
	set, cells = keepCells(set, cells, runs.RunByAll(cells, len(set.Instances)))
	if len(set.Instances) == 0 {
		return nil, nil, noSharedInstance(set)
	}
	return set, cells, nil
}

func keepCells(set *runs.Set, cells [][]runs.Cell, instances []int) (*runs.Set, [][]runs.Cell) {
	if len(instances) == len(set.Instances) {
		return set, cells
	}
	kept := make([][]runs.Cell, len(cells))
	for solver, column := range cells {
		kept[solver] = table.Pick(column, instances)
	}
	return set.Keep(instances, table.UpTo(len(set.Solvers))), kept
}
