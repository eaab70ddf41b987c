package table

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/results"
)

// Save writes the table as a CSV file. It replaces only an empty file or another table, and never the input that this
// one came from, or a bundle's.
func (t *Table) Save(path, input string) error {
	existing, err := os.Stat(path)
	if err == nil && existing.Mode().IsRegular() && existing.Size() > 0 {
		if err := checkReplaceable(path, existing, input); err != nil {
			return err
		}
	}
	file, err := os.Create(path)
	if err != nil {
		return usage.Mark(err)
	}
	return errors.Join(t.WriteCSV(file), file.Close())
}

func checkReplaceable(path string, existing os.FileInfo, input string) error {
	for _, source := range []string{input, filepath.Join(input, results.MetadataFile)} {
		if info, err := os.Stat(source); err == nil && os.SameFile(info, existing) {
			return usage.Errorf("%s is the input: choose another file", path)
		}
	}
	if old, err := Read(path); err != nil || old.Measure != "" {
		return usage.Errorf("%s exists and is not a plain table: choose another file", path)
	}
	return nil
}

// LostInCSV returns a note on what the table knows and a CSV file cannot hold, if that could change an analysis.
func (t *Table) LostInCSV() []string {
	var lost []string
	if t.Maximize {
		lost = append(lost, "that more is better (set perf.MaxPerf in --options)")
	}
	stopped := func(s Solver) bool { return slices.Max(s.Outcomes) > Missing }
	if slices.ContainsFunc(t.Solvers, stopped) {
		lost = append(lost, "why a cell is empty")
	}
	if unchecked := t.UncheckedSolvers(); unchecked != nil {
		lost = append(lost, "which solvers are unchecked ("+strings.Join(unchecked, ", ")+")")
	}
	if lost == nil {
		return nil
	}
	return []string{fmt.Sprintf("A plain table does not record %s.", strings.Join(lost, ", nor "))}
}
