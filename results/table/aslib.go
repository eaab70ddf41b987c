package table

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
)

// The files of an ASlib scenario (Bischl et al. 2016).
const (
	scenarioDescriptionFile = "description.txt"
	scenarioRunsFile        = "algorithm_runs.arff"
	scenarioFeaturesFile    = "feature_values.arff"
	scenarioStatusFile      = "feature_runstatus.arff"
	scenarioCostsFile       = "feature_costs.arff"
	scenarioFoldsFile       = "cv.arff"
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

// readScenario reads the primary measure. Repetitions are averaged, and success is decided by runstatus alone.
func (f folder) readScenario() (*Table, error) {
	var description struct {
		ID       string         `yaml:"scenario_id"`
		Measure  firstOf        `yaml:"performance_measures"`
		Maximize firstOf        `yaml:"maximize"`
		Type     firstOf        `yaml:"performance_type"`
		Cutoff   firstOf        `yaml:"algorithm_cutoff_time"`
		Extras   scenarioExtras `yaml:",inline"`
	}
	file, err := f.open(scenarioDescriptionFile)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if err := yaml.NewDecoder(Text(file)).Decode(&description); err != nil && !errors.Is(err, io.EOF) {
		return nil, inputError(f.path(scenarioDescriptionFile), 0, err)
	}
	t := &Table{Name: cmp.Or(description.ID, f.name), FeatureSet: description.Extras.FeatureSet}
	t.Measure = map[string]Measure{"runtime": Time, "solution_quality": Objective}[strings.ToLower(string(description.Type))]
	direction, known := map[string]bool{"true": true, "yes": true, "false": false, "no": false}[strings.ToLower(string(description.Maximize))]
	if t.Maximize = direction; t.Measure == "" || !known || description.Measure == "" {
		return nil, usage.Errorf("%s needs performance_measures, maximize (true or false) and performance_type (runtime or solution_quality)", f.path(scenarioDescriptionFile))
	}
	t.TimeLimit, _ = parseFinite(string(description.Cutoff)) // '?' leaves it unknown
	if err := f.readScenarioFeatures(t); err != nil {
		return nil, err
	}
	rows := indexByName(t.Instances)
	if err := errors.Join(f.readScenarioRuns(t, rows, string(description.Measure)), f.readScenarioCosts(t, rows), f.readScenarioFolds(t, rows)); err != nil {
		return nil, err
	}
	for s := range t.Solvers {
		t.Solvers[s].Unchecked = slices.Contains(description.Extras.Unchecked, t.Solvers[s].Name)
	}
	return t, nil
}

func instanceKey() []string { return []string{"instance_id", "repetition"} }

// addCell adds a number to the mean, and skips ARFF's mark for a missing one.
func (m *mean) addCell(cell string) error {
	if cell == "?" || strings.EqualFold(cell, "nan") || cell == "NA" {
		return nil
	}
	value, err := parseFinite(cell)
	m.add(value)
	return err
}

func (f folder) readScenarioFeatures(t *Table) error {
	rows := map[string]int{}
	var sums [][]mean
	err := f.eachARFFRow(scenarioFeaturesFile, instanceKey(), func(attributes, cells []string) error {
		if sums == nil {
			sums = make([][]mean, len(attributes)-2)
			for _, name := range attributes[2:] {
				t.Features = append(t.Features, Column{Name: name})
			}
			if len(indexByName(attributes)) < len(attributes) {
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
				sums[c] = append(sums[c], mean{})
			}
			if err := sums[c][row].addCell(cell); err != nil {
				return err
			}
		}
		return t.checkSize()
	})
	for c := range sums {
		t.Features[c].Values = means(sums[c])
	}
	if err == nil && t.Len() == 0 {
		return usage.Errorf("%s has no rows", f.path(scenarioFeaturesFile))
	}
	return err
}

// eachInstanceRow is eachARFFRow for a file whose instances must be those of the features.
func (f folder) eachInstanceRow(name string, rows map[string]int, visit func(row int, attributes, cells []string) error) error {
	return f.eachARFFRow(name, instanceKey(), func(attributes, cells []string) error {
		row, ok := rows[cells[0]]
		if !ok {
			return fmt.Errorf("the instance %q is not in %s", cells[0], scenarioFeaturesFile)
		}
		return visit(row, attributes, cells)
	})
}

func (f folder) readScenarioRuns(t *Table, rows map[string]int, measure string) error {
	solvers := map[string]int{}
	var sums [][]mean
	var places []int
	err := f.eachInstanceRow(scenarioRunsFile, rows, func(row int, attributes, cells []string) error {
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
			sums = append(sums, make([]mean, t.Len()))
			t.Solvers = append(t.Solvers, Solver{Column: Column{Name: name}, Outcomes: make([]Outcome, t.Len())})
		}
		outcome, err := outcomeOf(strings.ToLower(cells[places[2]]))
		if outcome == Cutoff {
			outcome = Failed
		}
		if t.Solvers[s].Outcomes[row] = max(t.Solvers[s].Outcomes[row], outcome); err == nil && outcome == Measured {
			err = sums[s][row].addCell(cells[places[1]])
		}
		return errors.Join(err, t.checkSize())
	})
	for s := range sums {
		solver := &t.Solvers[s]
		solver.Values = means(sums[s])
		for i, outcome := range solver.Outcomes {
			if outcome != Measured {
				solver.Values[i] = math.NaN()
			} else if math.IsNaN(solver.Values[i]) {
				solver.Outcomes[i] = Missing
			}
		}
	}
	return err
}

// readScenarioCosts adds up all feature steps, since the table holds all features.
func (f folder) readScenarioCosts(t *Table, rows map[string]int) error {
	if !f.has(scenarioCostsFile) {
		return nil
	}
	costs := make([]mean, t.Len())
	err := f.eachInstanceRow(scenarioCostsFile, rows, func(row int, _, cells []string) (err error) {
		var steps mean
		for _, cell := range cells[2:] {
			err = errors.Join(err, steps.addCell(cell))
		}
		costs[row].add(steps.sum)
		return err
	})
	t.FeatureCosts = make([]float64, t.Len())
	for i, cost := range costs {
		t.FeatureCosts[i] = cost.sum / max(1, cost.count)
	}
	return err
}

// readScenarioFolds reads the first repetition of the cross-validation.
func (f folder) readScenarioFolds(t *Table, rows map[string]int) error {
	if !f.has(scenarioFoldsFile) {
		return nil
	}
	t.Folds = slices.Repeat([]int{-1}, t.Len())
	err := f.eachInstanceRow(scenarioFoldsFile, rows, func(row int, _, cells []string) error {
		fold, err := strconv.ParseFloat(cells[len(cells)-1], 64)
		if err != nil || fold < 1 || fold > MaxRows || fold != math.Trunc(fold) {
			return fmt.Errorf("the fold %q is not a whole number from 1", cells[len(cells)-1])
		}
		if repetition, _ := parseFinite(cells[1]); repetition == 1 {
			t.Folds[row] = int(fold) - 1
		}
		return nil
	})
	if row := slices.Index(t.Folds, -1); err == nil && row >= 0 {
		t.Folds = nil
		t.Notes = append(t.Notes, fmt.Sprintf("%s is ignored, since it gives %q no fold.", scenarioFoldsFile, t.Instances[row]))
	}
	return err
}
