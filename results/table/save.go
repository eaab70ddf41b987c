package table

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/results"
)

// Save writes the table as a CSV file. It replaces only an empty file or another table, and never the inputs that this
// one came from, or a bundle's.
func (t *Table) Save(path string, inputs ...string) error {
	existing, err := os.Stat(path)
	if err == nil && existing.Mode().IsRegular() && existing.Size() > 0 {
		if err := checkReplaceable(path, existing, inputs); err != nil {
			return err
		}
	}
	file, err := os.Create(path)
	if err != nil {
		return usage.Mark(err)
	}
	return errors.Join(t.WriteCSV(file), file.Close())
}

func checkReplaceable(path string, existing os.FileInfo, inputs []string) error {
	for _, input := range inputs {
		for _, source := range []string{input, filepath.Join(input, results.MetadataFile)} {
			if info, err := os.Stat(source); err == nil && os.SameFile(info, existing) {
				return usage.Errorf("%s is the input: choose another file", path)
			}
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
	if t.penalised() && (t.has(Timeout) || t.has(Memout) || t.has(Failed)) {
		lost = append(lost, fmt.Sprintf("the time limit (give --timeout %g)", t.TimeLimit))
	}
	if t.has(Cutoff) {
		lost = append(lost, "where racing stopped a run, whose cell is left empty")
	}
	if unchecked := t.UncheckedSolvers(); unchecked != nil {
		lost = append(lost, "which solvers are unchecked ("+strings.Join(unchecked, ", ")+")")
	}
	if lost == nil {
		return nil
	}
	return []string{fmt.Sprintf("A plain table does not record %s.", strings.Join(lost, ", nor "))}
}
