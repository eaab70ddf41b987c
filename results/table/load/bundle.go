package load

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/results/bundle"
	"github.com/solverfarm/solverfarm/results/csvfile"
	"github.com/solverfarm/solverfarm/results/table"
	"github.com/solverfarm/solverfarm/results/table/metadata"
)

// readBundle takes the values from metadata.csv, and from the other files what that leaves out.
func readBundle(f *bundle.Reader) (*table.Table, error) {
	manifest := f.Manifest
	t, err := metadata.ReadBundle(f.Folder)
	if err != nil {
		return nil, err
	}
	t.Name, t.Measure, t.Maximize = manifest.Sweep, measureOf(manifest), manifest.Maximize
	t.Problem, t.FeatureSet, t.TimeLimit = manifest.Problem, manifest.FeatureSet, manifest.TimeoutSeconds
	t.FeatureVersion = manifest.FeatureVersion
	addManifest(t, manifest)
	rows := table.IndexByName(t.Instances)
	if err := errors.Join(readInstances(f, t, rows), readRuns(f, t, rows, slices.DeleteFunc(manifest.Counters, isClock))); err != nil {
		return nil, err
	}
	for _, solver := range t.Solvers {
		measured := slices.ContainsFunc(manifest.Solvers, func(summary bundle.SolverSummary) bool { return summary.Name == solver.Name })
		if row := slices.Index(solver.Statuses, table.Missing); measured && row >= 0 {
			return nil, usage.Errorf("%s: %s does not say why %s has no result on %q: the bundle is damaged", f.Name, bundle.RunsFile, solver.Name, t.Instances[row])
		}
	}
	return t, nil
}

// isClock reports whether a counter holds a time. That is no operation count, and would explain the run's time by itself.
func isClock(counter string) bool { return strings.HasSuffix(strings.ToLower(counter), "seconds") }

func addManifest(t *table.Table, manifest *bundle.Manifest) {
	for s := range t.Solvers {
		solver := &t.Solvers[s]
		i := slices.IndexFunc(manifest.Solvers, func(summary bundle.SolverSummary) bool { return summary.Name == solver.Name })
		// A column that somebody added to the table was not checked by the farm.
		solver.Unchecked = i < 0 || manifest.Solvers[i].Unchecked
	}
	t.Notes = append(t.Notes, manifest.Warnings...)
	if t.Len() < manifest.Jobs {
		t.Notes = append(t.Notes, fmt.Sprintf("The table holds %d of the sweep's %d instances; instances.csv says what became of the others.", t.Len(), manifest.Jobs))
	}
	if noisy := manifest.Trust.WinnerWithinNoise; noisy != nil && *noisy > 0 {
		t.Notes = append(t.Notes, fmt.Sprintf("On %.1f%% of the instances, the winner's runs overlap the runner-up's.", 100**noisy))
	}
}

// readInstances groups files, which have no parameters, by their names.
func readInstances(f *bundle.Reader, t *table.Table, rows map[string]int) error {
	t.ParameterSets, t.FeatureCosts = table.GuessParameterSets(t.Instances), make([]float64, t.Len())
	return f.EachRecord(bundle.InstancesFile, []string{"instance", "parameters", "feature_seconds"}, func(cells []string) (err error) {
		row, ok := rows[csvfile.Unescape(cells[0])]
		if ok && cells[1] != "" {
			t.ParameterSets[row] = bundle.WithoutRepetition(t.Instances[row])
		}
		if ok && cells[2] != "" {
			t.FeatureCosts[row], err = csvfile.ParseFinite(cells[2])
		}
		return err
	})
}

func readRuns(f *bundle.Reader, t *table.Table, rows map[string]int, counters []string) error {
	solvers := table.IndexByName(t.SolverNames())
	// Each solver's seconds, and then its counters. A column is made when its first number comes.
	numbers := make([][][]table.Mean, len(t.Solvers))
	for s := range numbers {
		numbers[s] = make([][]table.Mean, 1+len(counters))
	}
	err := f.EachRecord(bundle.RunsFile, append([]string{"instance", "solver", "status", clockColumn(f.Manifest)}, counters...), func(cells []string) error {
		row, hasRow := rows[csvfile.Unescape(cells[0])]
		s, hasSolver := solvers[cells[1]]
		status, err := table.ParseStatus(cells[2])
		if !hasRow || !hasSolver || err != nil {
			return err
		}
		if solver := t.Solvers[s]; status != table.Measured {
			solver.Values[row], solver.Statuses[row] = math.NaN(), max(solver.Statuses[row], status)
		}
		for c, cell := range cells[3:] {
			if cell == "" && c > 0 {
				continue
			}
			value, err := csvfile.ParseFinite(cell)
			if err != nil {
				return err
			}
			if numbers[s][c] == nil {
				numbers[s][c] = make([]table.Mean, t.Len())
			}
			numbers[s][c][row].Add(value)
		}
		return nil
	})
	for s := range t.Solvers {
		solver := &t.Solvers[s]
		if slices.Contains(solver.Statuses, table.Cutoff) {
			solver.Bounds = table.Means(numbers[s][0])
		}
		for c, counts := range numbers[s][1:] {
			if counts != nil {
				solver.Counters = append(solver.Counters, table.Column{Name: counters[c], Values: table.Means(counts)})
			}
		}
	}
	return err
}

// measureOf takes seconds on either clock for a time.
func measureOf(manifest *bundle.Manifest) table.Measure {
	if manifest.Measure == bundle.MeasureObjective {
		return table.Objective
	}
	return table.Time
}

// clockColumn names the column of runs.csv that holds the times to compare.
func clockColumn(manifest *bundle.Manifest) string {
	if manifest.Measure == bundle.MeasureWall {
		return "wall_seconds"
	}
	return "cpu_seconds"
}
