// Package aslib reads and writes the scenarios of the algorithm selection library (Bischl et al. 2016).
package aslib

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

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

// firstOf reads a YAML list's first entry. Real scenarios also put a lone value where a list belongs.
type firstOf string

func (f *firstOf) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.SequenceNode && len(node.Content) > 0 {
		node = node.Content[0]
	}
	*f = firstOf(strings.TrimSpace(node.Value))
	return nil
}

// scenarioExtras are keys of description.txt that only this program writes.
type scenarioExtras struct {
	FeatureSet string   `yaml:"solverfarm_feature_set,omitempty"`
	Unchecked  []string `yaml:"solverfarm_unchecked,omitempty"`
}

// Read reads the primary measure. Repetitions are averaged, and success is decided by runstatus alone.
func Read(f *userfile.Folder) (*table.Table, error) {
	var description struct {
		ID       string         `yaml:"scenario_id"`
		Measure  firstOf        `yaml:"performance_measures"`
		Maximize firstOf        `yaml:"maximize"`
		Type     firstOf        `yaml:"performance_type"`
		Cutoff   firstOf        `yaml:"algorithm_cutoff_time"`
		Extras   scenarioExtras `yaml:",inline"`
	}
	file, err := f.Open(descriptionFile)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if err := yaml.NewDecoder(userfile.Text(file)).Decode(&description); err != nil && !errors.Is(err, io.EOF) {
		return nil, userfile.Error(f.Path(descriptionFile), 0, err)
	}
	t := &table.Table{Name: cmp.Or(description.ID, f.Name), FeatureSet: description.Extras.FeatureSet}
	t.Measure = map[string]table.Measure{"runtime": table.Time, "solution_quality": table.Objective}[strings.ToLower(string(description.Type))]
	direction, known := map[string]bool{"true": true, "yes": true, "false": false, "no": false}[strings.ToLower(string(description.Maximize))]
	if t.Maximize = direction; t.Measure == "" || !known || description.Measure == "" {
		return nil, usage.Errorf("%s needs performance_measures, maximize (true or false) and performance_type (runtime or solution_quality)", f.Path(descriptionFile))
	}
	t.TimeLimit, _ = csvfile.ParseFinite(string(description.Cutoff)) // '?' leaves it unknown
	if err := readFeatures(f, t); err != nil {
		return nil, err
	}
	rows := table.IndexByName(t.Instances)
	if err := errors.Join(readRuns(f, t, rows, string(description.Measure)), readCosts(f, t, rows), readFolds(f, t, rows)); err != nil {
		return nil, err
	}
	for s := range t.Solvers {
		t.Solvers[s].Unchecked = slices.Contains(description.Extras.Unchecked, t.Solvers[s].Name)
	}
	return t, nil
}

func instanceKey() []string { return []string{"instance_id", "repetition"} }

// addCell adds a number to the mean, and skips ARFF's mark for a missing one.
func addCell(m *table.Mean, cell string) error {
	if cell == "?" || strings.EqualFold(cell, "nan") || cell == "NA" {
		return nil
	}
	value, err := csvfile.ParseFinite(cell)
	m.Add(value)
	return err
}

func readFeatures(f *userfile.Folder, t *table.Table) error {
	rows := map[string]int{}
	var sums [][]table.Mean
	err := eachARFFRow(f, featuresFile, instanceKey(), func(attributes, cells []string) error {
		if sums == nil {
			sums = make([][]table.Mean, len(attributes)-2)
			for _, name := range attributes[2:] {
				t.Features = append(t.Features, table.Column{Name: name})
			}
			if len(table.IndexByName(attributes)) < len(attributes) {
				return errors.New("two attributes have the same name")
			}
		}
		row, seen := rows[cells[0]]
		if !seen {
			name := strings.Clone(cells[0])
			row, rows[name], t.Instances = t.Len(), t.Len(), append(t.Instances, name)
		}
		for c, cell := range cells[2:] {
			if !seen {
				sums[c] = append(sums[c], table.Mean{})
			}
			if err := addCell(&sums[c][row], cell); err != nil {
				return err
			}
		}
		return t.CheckSize()
	})
	for c := range sums {
		t.Features[c].Values = table.Means(sums[c])
	}
	if err == nil && t.Len() == 0 {
		return usage.Errorf("%s has no rows", f.Path(featuresFile))
	}
	return err
}

// eachInstanceRow is eachARFFRow for a file whose instances must be those of the features.
func eachInstanceRow(f *userfile.Folder, name string, rows map[string]int, visit func(row int, attributes, cells []string) error) error {
	return eachARFFRow(f, name, instanceKey(), func(attributes, cells []string) error {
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
	err := eachInstanceRow(f, RunsFile, rows, func(row int, attributes, cells []string) error {
		for _, wanted := range []string{"algorithm", measure, "runstatus"}[len(places):] {
			place := slices.IndexFunc(attributes, func(name string) bool { return strings.EqualFold(name, wanted) })
			if places = append(places, place); place < 0 {
				return fmt.Errorf("no attribute %s", wanted)
			}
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
		if t.Solvers[s].Statuses[row] = max(t.Solvers[s].Statuses[row], status); err == nil && status == table.Measured {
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

// readCosts adds up all feature steps, since the table holds all features.
func readCosts(f *userfile.Folder, t *table.Table, rows map[string]int) error {
	if !f.Has(costsFile) {
		return nil
	}
	costs := make([]table.Mean, t.Len())
	err := eachInstanceRow(f, costsFile, rows, func(row int, _, cells []string) (err error) {
		var steps table.Mean
		for _, cell := range cells[2:] {
			err = errors.Join(err, addCell(&steps, cell))
		}
		costs[row].Add(steps.Sum)
		return err
	})
	t.FeatureCosts = make([]float64, t.Len())
	for i, cost := range costs {
		t.FeatureCosts[i] = cost.Sum / max(1, cost.Count)
	}
	return err
}

// readFolds reads the first repetition of the cross-validation.
func readFolds(f *userfile.Folder, t *table.Table, rows map[string]int) error {
	if !f.Has(foldsFile) {
		return nil
	}
	t.Folds = slices.Repeat([]int{-1}, t.Len())
	err := eachInstanceRow(f, foldsFile, rows, func(row int, _, cells []string) error {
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
