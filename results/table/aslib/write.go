package aslib

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/results/csvfile"
	"github.com/solverfarm/solverfarm/results/table"
)

// Write writes the table as an ASlib scenario with the given folds, which count from 0.
// It calls create for each file.
func Write(t *table.Table, folds []int, create func(name string, write func(io.Writer) error) error) error {
	if len(t.Features) == 0 || len(t.Solvers) == 0 || math.IsNaN(t.Worst()) && t.TimeLimit == 0 {
		return usage.Errorf("%s: a scenario needs features, solvers and results", t.Name)
	}
	byInstance := func(name string, attributes ...attribute) error {
		return create(name, func(w io.Writer) error {
			return writeARFF(w, relationOf(t, name), t.Len(), append(keyAttributes(t, 1), attributes...))
		})
	}
	var features []attribute
	for _, feature := range t.Features {
		features = append(features, numericAttribute(feature))
	}
	steps := stepsToWrite(t)
	statuses, costs := stepAttributes(t, steps)
	err := errors.Join(
		create(descriptionFile, func(w io.Writer) error { return writeDescription(t, steps, w) }),
		create("readme.txt", func(w io.Writer) error { return writeReadme(t, w) }),
		create(RunsFile, func(w io.Writer) error { return writeRuns(t, w) }),
		byInstance(featuresFile, features...),
		byInstance(statusFile, statuses...),
		byInstance(foldsFile, attribute{"fold", "NUMERIC", func(row int) string { return strconv.Itoa(folds[row] + 1) }}),
	)
	if err != nil || t.FeatureCosts == nil {
		return err
	}
	return byInstance(costsFile, costs...)
}

func relationOf(t *table.Table, file string) string {
	return strings.ToUpper(strings.TrimSuffix(file, ".arff")) + "_" + t.Title()
}

func keyAttributes(t *table.Table, linesPerInstance int) []attribute {
	return []attribute{
		{"instance_id", "STRING", func(line int) string { return quoteARFF(t.Instances[line/linesPerInstance]) }},
		{"repetition", "NUMERIC", func(int) string { return "1" }},
	}
}

func numericAttribute(column table.Column) attribute {
	return attribute{column.Name, "NUMERIC", func(row int) string { return cmp.Or(csvfile.FormatNumber(column.Values[row]), "?") }}
}

// scenarioMeasure returns the measure's name and type.
func scenarioMeasure(t *table.Table) (name, kind string) {
	if t.Measure == table.Time {
		return "runtime", "runtime"
	}
	return "objective", "solution_quality"
}

func writeRuns(t *table.Table, w io.Writer) error {
	charges, n := t.Charges(), len(t.Solvers)
	measure, _ := scenarioMeasure(t)
	status := func(line int) table.Status { return t.Solvers[line%n].Statuses[line/n] }
	words := [...]string{table.Measured: "ok", table.Missing: "other", table.Timeout: "timeout", table.Cutoff: "other", table.Memout: "memout", table.Failed: "crash"}
	return writeARFF(w, relationOf(t, RunsFile), n*t.Len(), append(keyAttributes(t, n),
		attribute{"algorithm", "STRING", func(line int) string { return quoteARFF(t.Solvers[line%n].Name) }},
		attribute{measure, "NUMERIC", func(line int) string {
			if t.Penalised() && status(line) != table.Measured && status(line) != table.Cutoff {
				return csvfile.FormatNumber(t.TimeLimit) // the penalty is for the reader to apply
			}
			return csvfile.FormatNumber(charges[line%n][line/n])
		}},
		attribute{"runstatus", "{ok, timeout, memout, not_applicable, crash, other}", func(line int) string { return words[status(line)] }},
	))
}

// seconds is written as '?' if it is unknown.
type seconds float64

func (s seconds) MarshalYAML() (any, error) {
	if s == 0 {
		return "?", nil
	}
	return float64(s), nil
}

func writeDescription(t *table.Table, steps []table.Step, w io.Writer) error {
	type algorithm struct {
		Configuration string `yaml:"configuration"`
		Deterministic bool   `yaml:"deterministic"`
	}
	measure, kind := scenarioMeasure(t)
	algorithms := map[string]algorithm{}
	for _, solver := range t.Solvers {
		algorithms[solver.Name] = algorithm{Deterministic: true}
	}
	keys := map[string]stepKeys{}
	var defaults []string
	for _, step := range steps {
		keys[step.Name] = stepKeys{Provides: step.Features, Requires: step.Requires}
		if step.Default {
			defaults = append(defaults, step.Name)
		}
	}
	return yaml.NewEncoder(w).Encode(struct {
		ID             string               `yaml:"scenario_id"`
		Measures       []string             `yaml:"performance_measures"`
		Maximize       []bool               `yaml:"maximize"`
		Types          []string             `yaml:"performance_type"`
		Cutoff         seconds              `yaml:"algorithm_cutoff_time"`
		Memory         string               `yaml:"algorithm_cutoff_memory"`
		FeaturesCutoff string               `yaml:"features_cutoff_time"`
		FeaturesMemory string               `yaml:"features_cutoff_memory"`
		StepCount      int                  `yaml:"number_of_feature_steps"`
		Steps          map[string]stepKeys  `yaml:"feature_steps"`
		DefaultSteps   []string             `yaml:"default_steps"`
		Deterministic  []string             `yaml:"features_deterministic"`
		Stochastic     []string             `yaml:"features_stochastic"`
		Algorithms     map[string]algorithm `yaml:"metainfo_algorithms"`
		Extras         extras               `yaml:",inline"`
	}{
		ID: t.Title(), Measures: []string{measure}, Maximize: []bool{t.Maximize}, Types: []string{kind},
		Cutoff: seconds(t.TimeLimit), Memory: "?", FeaturesCutoff: "?", FeaturesMemory: "?",
		StepCount: len(steps), Steps: keys, DefaultSteps: defaults,
		Deterministic: t.FeatureNames(), Algorithms: algorithms, Extras: extras{t.FeatureSet, t.FeatureVersion, t.UncheckedSolvers()},
	})
}

func writeReadme(t *table.Table, w io.Writer) error {
	lines := []string{
		fmt.Sprintf("%s: %d instances, exported by solverfarm.", t.Title(), t.Len()),
		"Each value is the mean of a solver's runs, and is given as its one deterministic repetition.",
		"A run that is not ok holds the time limit or, without one, the worst value in the table. A crash may be a wrong answer.",
		"The status other stands for an empty cell, or for a run that racing stopped, which holds the time it had used.",
		"A missing feature is one that is undefined for the instance. It has a step of its own, which costs nothing, so that the others stay available.",
	}
	if unchecked := t.UncheckedSolvers(); unchecked != nil {
		lines = append(lines, "Unchecked solvers: "+strings.Join(unchecked, ", ")+".")
	}
	_, err := fmt.Fprintln(w, strings.Join(append(lines, t.Notes...), "\n"))
	return err
}
