// Package aslib reads and writes the scenarios of the algorithm selection library (Bischl et al. 2016).
package aslib

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/results/csvfile"
	"github.com/solverfarm/solverfarm/results/table"
	"github.com/solverfarm/solverfarm/results/userfile"
)

// The files of an ASlib scenario (Bischl et al. 2016).
const (
	descriptionFile = "description.txt"
	RunsFile        = "algorithm_runs.arff"
	featuresFile    = "feature_values.arff"
	statusFile      = "feature_runstatus.arff"
	costsFile       = "feature_costs.arff"
	foldsFile       = "cv.arff"
)

// Read reads the primary measure. Repetitions are averaged, and success is decided by runstatus alone.
// A scenario without feature_values.arff gives a table without features.
func Read(f *userfile.Folder) (*table.Table, error) {
	d, err := readDescription(f)
	if err != nil {
		return nil, err
	}
	t := &table.Table{Name: cmp.Or(d.ID, f.Name), FeatureSet: d.Extras.FeatureSet, FeatureVersion: d.Extras.FeatureVersion}
	t.Measure = map[string]table.Measure{"runtime": table.Time, "solution_quality": table.Objective}[strings.ToLower(d.Types.first())]
	maximize, known := map[string]bool{"true": true, "yes": true, "false": false, "no": false}[strings.ToLower(d.Maximize.first())]
	if t.Measure == "" || !known || d.Measures.first() == "" {
		return nil, usage.Errorf("%s needs performance_measures, maximize (true or false) and performance_type (runtime or solution_quality)", f.Path(descriptionFile))
	}
	t.Maximize = maximize
	t.TimeLimit, _ = csvfile.ParseFinite(d.Cutoff.first()) // '?' leaves it unknown

	var columns map[string][]string
	if f.Has(featuresFile) {
		columns, err = readFeatures(f, t)
	} else {
		err = readInstances(f, t)
	}
	if err != nil {
		return nil, err
	}
	rows := table.IndexByName(t.Instances)
	if err := errors.Join(readRuns(f, t, rows, d.Measures.first()), readSteps(f, t, d, columns, rows), readFolds(f, t, rows)); err != nil {
		return nil, err
	}
	for s := range t.Solvers {
		t.Solvers[s].Unchecked = slices.Contains(d.Extras.Unchecked, t.Solvers[s].Name)
	}
	return t, nil
}

// Every ARFF file of a scenario begins with the keyCount attributes of instanceKey.
const keyCount = 2

func instanceKey() []string { return []string{"instance_id", "repetition"} }

// readInstances takes the instances from the runs.
func readInstances(f *userfile.Folder, t *table.Table) error {
	seen := map[string]bool{}
	return eachARFFRow(f, RunsFile, instanceKey(), func(_ []declaration, cells []string) error {
		if !seen[cells[0]] {
			name := strings.Clone(cells[0])
			seen[name] = true
			t.Instances = append(t.Instances, name)
		}
		return t.CheckSize()
	})
}

// eachInstanceRow is eachARFFRow for a file whose instances must be those of the features.
func eachInstanceRow(f *userfile.Folder, name string, rows map[string]int, visit func(row int, attributes []declaration, cells []string) error) error {
	return eachARFFRow(f, name, instanceKey(), func(attributes []declaration, cells []string) error {
		row, ok := rows[cells[0]]
		if !ok {
			return fmt.Errorf("the instance %q is not in %s", cells[0], featuresFile)
		}
		return visit(row, attributes, cells)
	})
}

func readRuns(f *userfile.Folder, t *table.Table, rows map[string]int, measure string) error {
	solvers := map[string]int{}
	var sums [][]table.Mean
	var places []int
	err := eachInstanceRow(f, RunsFile, rows, func(row int, attributes []declaration, cells []string) error {
		for _, wanted := range []string{"algorithm", measure, "runstatus"}[len(places):] {
			place := slices.IndexFunc(attributes, func(a declaration) bool { return strings.EqualFold(a.name, wanted) })
			if place < 0 {
				return fmt.Errorf("no attribute %s", wanted)
			}
			places = append(places, place)
		}
		name := cells[places[0]]
		s, seen := solvers[name]
		if !seen {
			s, solvers[name] = len(sums), len(sums)
			sums = append(sums, make([]table.Mean, t.Len()))
			t.Solvers = append(t.Solvers, table.Solver{Column: table.Column{Name: name}, Statuses: make([]table.Status, t.Len())})
		}
		status, err := table.ParseStatus(strings.ToLower(cells[places[2]]))
		if status == table.Cutoff {
			status = table.Failed
		}
		t.Solvers[s].Statuses[row] = max(t.Solvers[s].Statuses[row], status)
		if err == nil && status == table.Measured {
			err = addCell(&sums[s][row], cells[places[1]])
		}
		return errors.Join(err, t.CheckSize())
	})
	for s := range sums {
		solver := &t.Solvers[s]
		solver.Values = table.Means(sums[s])
		for i, status := range solver.Statuses {
			if status != table.Measured {
				solver.Values[i] = math.NaN()
			} else if math.IsNaN(solver.Values[i]) {
				solver.Statuses[i] = table.Missing
			}
		}
	}
	return err
}

// readFolds reads the first repetition of the cross-validation.
func readFolds(f *userfile.Folder, t *table.Table, rows map[string]int) error {
	if !f.Has(foldsFile) {
		return nil
	}
	t.Folds = slices.Repeat([]int{-1}, t.Len())
	err := eachInstanceRow(f, foldsFile, rows, func(row int, _ []declaration, cells []string) error {
		fold, err := strconv.ParseFloat(cells[len(cells)-1], 64)
		if err != nil || fold < 1 || fold > table.MaxRows || fold != math.Trunc(fold) {
			return fmt.Errorf("the fold %q is not a whole number from 1", cells[len(cells)-1])
		}
		if repetition, _ := csvfile.ParseFinite(cells[1]); repetition == 1 {
			t.Folds[row] = int(fold) - 1
		}
		return nil
	})
	if row := slices.Index(t.Folds, -1); err == nil && row >= 0 {
		t.Folds = nil
		t.Notes = append(t.Notes, fmt.Sprintf("%s is ignored, since it gives %q no fold.", foldsFile, t.Instances[row]))
	}
	return err
}
