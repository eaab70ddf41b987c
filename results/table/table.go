// Package table holds what the analysis works on: one row per instance, with its features and each solver's result.
// Each outside format has a subpackage, and package load reads any of them.
package table

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
)

// Larger input is refused while it is read.
const (
	MaxRows     = 1_000_000
	MaxFeatures = 1000
	MaxSolvers  = 200
	MaxCells    = 50_000_000
)

// Penalty is the multiple of the time limit that a run which timed out or failed is charged (PAR10).
const Penalty = 10

// A Table is stored by column. Every slice that runs over instances is as long as Instances, or nil where so stated.
// Readers never change a table, and tables may share columns.
type Table struct {
	Name      string // of the sweep, scenario or file
	Instances []string
	Sources   []string // nil if the input names none
	Features  []Column
	Solvers   []Solver // none in a table of features alone

	Problem    string // "" if unknown
	Measure    Measure
	Maximize   bool
	FeatureSet string // "" if unknown
	// FeatureVersion changes with the program that computes the features. It is "" if unknown.
	FeatureVersion string
	TimeLimit      float64 // seconds for one run; 0 if unknown

	ParameterSets []string  // equal for repetitions of one parameter set; nil if unknown. See Groups.
	FeatureCosts  []float64 // seconds; nil if unknown
	Steps         []Step    // in which a scenario computes its features; nil for other input
	Folds         []int     // a scenario's own folds, from 0; nil if it has none

	// Notes are what a reader of any result should know about the input, such as rows that were left out.
	Notes []string
}

// A Measure says what the solvers' columns hold. A plain table does not say, and has the zero value.
type Measure string

// The measures that bundles and scenarios record.
const (
	Time      Measure = "time"
	Objective Measure = "objective"
)

// A Column holds a number per instance, or NaN where it is missing.
type Column struct {
	Name   string
	Values []float64
}

// A Solver is one solver's results. A value is NaN unless its status is Measured.
type Solver struct {
	Column
	Statuses  []Status
	Bounds    []float64 // where racing stopped the solver, the time that it had used; nil if it never did
	Counters  []Column  // mean operation counts
	Unchecked bool      // nothing verified its answers
}

// A Status says why a cell holds a value or none.
type Status uint8

// The statuses of a cell.
const (
	Measured Status = iota
	Missing         // empty, for no stated reason
	Timeout
	Cutoff // stopped by racing
	Memout
	Failed // crashed or answered wrongly
)

// NewSolver returns a solver whose cells are Measured, or Missing where values holds NaN.
func NewSolver(name string, values []float64) Solver {
	statuses := make([]Status, len(values))
	for i, value := range values {
		if math.IsNaN(value) {
			statuses[i] = Missing
		}
	}
	return Solver{Column: Column{name, values}, Statuses: statuses}
}

// Blank returns n missing values.
func Blank(n int) []float64 { return slices.Repeat([]float64{math.NaN()}, n) }

// Len returns the number of instances.
func (t *Table) Len() int { return len(t.Instances) }

// FeatureNames returns the features' names, without prefix.
func (t *Table) FeatureNames() []string {
	names := make([]string, len(t.Features))
	for i, feature := range t.Features {
		names[i] = feature.Name
	}
	return names
}

// SolverNames returns the solvers' names, without prefix.
func (t *Table) SolverNames() []string {
	names := make([]string, len(t.Solvers))
	for i, solver := range t.Solvers {
		names[i] = solver.Name
	}
	return names
}

// UncheckedSolvers names the solvers whose answers nothing verified.
func (t *Table) UncheckedSolvers() []string {
	unchecked := Where(len(t.Solvers), func(s int) bool { return t.Solvers[s].Unchecked })
	if unchecked == nil {
		return nil
	}
	return Pick(t.SolverNames(), unchecked)
}

// Title is the name without a file's folder, so that results do not depend on where the input lay.
func (t *Table) Title() string { return filepath.Base(t.Name) }

// Rows returns a table of the given rows, in that order.
func (t *Table) Rows(rows []int) *Table {
	part := *t
	part.Instances = Pick(t.Instances, rows)
	part.Sources = Pick(t.Sources, rows)
	part.ParameterSets = Pick(t.ParameterSets, rows)
	part.FeatureCosts = Pick(t.FeatureCosts, rows)
	part.Steps = pickStepRows(t.Steps, rows)
	part.Folds = Pick(t.Folds, rows)
	part.Notes = slices.Clone(t.Notes)
	part.Features = pickRows(t.Features, rows)
	part.Solvers = slices.Clone(t.Solvers)
	for i := range part.Solvers {
		s := &part.Solvers[i]
		s.Values, s.Statuses, s.Bounds = Pick(s.Values, rows), Pick(s.Statuses, rows), Pick(s.Bounds, rows)
		s.Counters = pickRows(s.Counters, rows)
	}
	return &part
}

func pickRows(columns []Column, rows []int) []Column {
	columns = slices.Clone(columns)
	for i := range columns {
		columns[i].Values = Pick(columns[i].Values, rows)
	}
	return columns
}

// Pick returns the values at the given indices. It keeps nil.
func Pick[T any](values []T, indices []int) []T {
	if values == nil {
		return nil
	}
	picked := make([]T, len(indices))
	for i, index := range indices {
		picked[i] = values[index]
	}
	return picked
}

// Where returns the indices below n that pass the test.
func Where(n int, test func(i int) bool) []int {
	var indices []int
	for i := range n {
		if test(i) {
			indices = append(indices, i)
		}
	}
	return indices
}

// UpTo returns all indices below n.
func UpTo(n int) []int { return Where(n, func(int) bool { return true }) }

// CheckSize refuses a table that is past a limit.
func (t *Table) CheckSize() error {
	switch {
	case t.Len() > MaxRows:
		return fmt.Errorf("more than the limit of %d instances", MaxRows)
	case len(t.Features) > MaxFeatures:
		return fmt.Errorf("more than the limit of %d features", MaxFeatures)
	case len(t.Solvers) > MaxSolvers:
		return fmt.Errorf("more than the limit of %d solvers", MaxSolvers)
	case t.Len()*(len(t.Features)+len(t.Solvers)) > MaxCells:
		return fmt.Errorf("more than the limit of %d cells", MaxCells)
	}
	return nil
}

// ParseStatus reads a run's status. Statuses rise in gravity, and a cell has the gravest of its runs'.
func ParseStatus(word string) (Status, error) {
	switch word {
	case "ok":
		return Measured, nil
	case "timeout":
		return Timeout, nil
	case "cutoff":
		return Cutoff, nil
	case "memout":
		return Memout, nil
	case "crash", "unsolved", "wrong", "other", "not_applicable":
		return Failed, nil
	}
	return 0, fmt.Errorf("unknown run status %q", word)
}

// Has reports whether any cell has the status.
func (t *Table) Has(status Status) bool {
	return slices.ContainsFunc(t.Solvers, func(s Solver) bool { return slices.Contains(s.Statuses, status) })
}
