package table

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/results"
)

// readBundle takes the values from metadata.csv, and from the other files what that leaves out.
func (f folder) readBundle() (*Table, error) {
	manifest, err := f.readManifest()
	if err != nil {
		return nil, err
	}
	t, err := f.readMetadata()
	if err != nil {
		return nil, err
	}
	t.Name, t.Measure, t.Maximize = manifest.Sweep, Measure(manifest.Measure), manifest.Maximize
	t.Problem, t.FeatureSet, t.TimeLimit = manifest.Problem, manifest.FeatureSet, manifest.TimeoutSeconds
	t.addManifest(manifest)
	rows := indexByName(t.Instances)
	if err := errors.Join(f.readInstances(t, rows), f.readRuns(t, rows, slices.DeleteFunc(manifest.Counters, isClock))); err != nil {
		return nil, err
	}
	for _, solver := range t.Solvers {
		measured := slices.ContainsFunc(manifest.Solvers, func(summary results.SolverSummary) bool { return summary.Name == solver.Name })
		if row := slices.Index(solver.Outcomes, Missing); measured && row >= 0 {
			return nil, usage.Errorf("%s: %s does not say why %s has no result on %q: the bundle is damaged", f.name, results.RunsFile, solver.Name, t.Instances[row])
		}
	}
	return t, nil
}

// isClock reports whether a counter holds a time. That is no operation count, and would explain the run's time by itself.
func isClock(counter string) bool { return strings.HasSuffix(strings.ToLower(counter), "seconds") }

func (t *Table) addManifest(manifest *results.Manifest) {
	for s := range t.Solvers {
		solver := &t.Solvers[s]
		i := slices.IndexFunc(manifest.Solvers, func(summary results.SolverSummary) bool { return summary.Name == solver.Name })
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

// eachRecord calls visit with the cells of the named columns, for every row of one of the bundle's CSV files.
func (f folder) eachRecord(name string, columns []string, visit func(cells []string) error) error {
	file, err := f.open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	records := csv.NewReader(Text(file))
	records.ReuseRecord = true
	header, err := records.Read()
	if err != nil {
		return inputError(f.path(name), 1, err)
	}
	places := make([]int, len(columns))
	for c, column := range columns {
		if places[c] = slices.Index(header, results.CellText(column)); places[c] < 0 {
			return inputError(f.path(name), 1, fmt.Errorf("no column %s: the file is not as solverfarm wrote it", column))
		}
	}
	for {
		record, err := records.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return inputError(f.path(name), 0, err)
		}
		if err := visit(Pick(record, places)); err != nil {
			line, _ := records.FieldPos(0)
			return inputError(f.path(name), line, err)
		}
	}
}

// readInstances groups files, which have no parameters, by their names.
func (f folder) readInstances(t *Table, rows map[string]int) error {
	t.ParameterSets, t.FeatureCosts = guessParameterSets(t.Instances), make([]float64, t.Len())
	return f.eachRecord(results.InstancesFile, []string{"instance", "parameters", "feature_seconds"}, func(cells []string) (err error) {
		row, ok := rows[readText(cells[0])]
		if ok && cells[1] != "" {
			t.ParameterSets[row] = withoutRepetition(t.Instances[row])
		}
		if ok && cells[2] != "" {
			t.FeatureCosts[row], err = parseFinite(cells[2])
		}
		return err
	})
}

func parseFinite(cell string) (float64, error) {
	value, err := strconv.ParseFloat(cell, 64)
	if err != nil || !(math.Abs(value) <= largest) {
		return 0, fmt.Errorf("%.40q is not a usable number", cell)
	}
	return value, nil
}

// outcomeOf reads a run's status. Outcomes rise in gravity, and a cell has the gravest of its runs'.
func outcomeOf(status string) (Outcome, error) {
	switch status {
	case "ok":
		return Measured, nil
	case "timeout":
		return Timeout, nil
	case "cutoff":
		return Cutoff, nil
	case "memout":
		return Memout, nil
	case "crash", "wrong", "other", "not_applicable":
		return Failed, nil
	}
	return 0, fmt.Errorf("unknown run status %q", status)
}

func (f folder) readRuns(t *Table, rows map[string]int, counters []string) error {
	solvers := indexByName(t.SolverNames())
	// Each solver's seconds, and then its counters. A column is made when its first number comes.
	numbers := make([][][]mean, len(t.Solvers))
	for s := range numbers {
		numbers[s] = make([][]mean, 1+len(counters))
	}
	err := f.eachRecord(results.RunsFile, append([]string{"instance", "solver", "status", "cpu_seconds"}, counters...), func(cells []string) error {
		row, hasRow := rows[readText(cells[0])]
		s, hasSolver := solvers[cells[1]]
		outcome, err := outcomeOf(cells[2])
		if !hasRow || !hasSolver || err != nil {
			return err
		}
		if solver := t.Solvers[s]; outcome != Measured {
			solver.Values[row], solver.Outcomes[row] = math.NaN(), max(solver.Outcomes[row], outcome)
		}
		for c, cell := range cells[3:] {
			if cell == "" && c > 0 {
				continue
			}
			value, err := parseFinite(cell)
			if err != nil {
				return err
			}
			if numbers[s][c] == nil {
				numbers[s][c] = make([]mean, t.Len())
			}
			numbers[s][c][row].add(value)
		}
		return nil
	})
	for s := range t.Solvers {
		solver := &t.Solvers[s]
		if slices.Contains(solver.Outcomes, Cutoff) {
			solver.Bounds = means(numbers[s][0])
		}
		for c, counts := range numbers[s][1:] {
			if counts != nil {
				solver.Counters = append(solver.Counters, Column{counters[c], means(counts)})
			}
		}
	}
	return err
}
