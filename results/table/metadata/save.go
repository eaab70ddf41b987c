package metadata

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/results/bundle"
	"github.com/solverfarm/solverfarm/results/table"
)

// Save writes the table as a CSV file. It replaces only an empty file or another table, and never the inputs that this
// one came from, or a bundle's.
func Save(t *table.Table, path string, inputs ...string) error {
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
	return errors.Join(Write(file, t), file.Close())
}

func checkReplaceable(path string, existing os.FileInfo, inputs []string) error {
	for _, input := range inputs {
		for _, source := range []string{input, filepath.Join(input, bundle.MetadataFile)} {
			if info, err := os.Stat(source); err == nil && os.SameFile(info, existing) {
				return usage.Errorf("%s is the input: choose another file", path)
			}
		}
	}
	provenance, bundleErr := bundle.ReadProvenance(path)
	_, tableErr := ReadFile(path)
	if provenance != nil || bundleErr != nil || tableErr != nil {
		return usage.Errorf("%s exists and is not a plain table: choose another file", path)
	}
	return nil
}

// Lost returns a note on what the table knows and a CSV file cannot hold, if that could change an analysis.
func Lost(t *table.Table) []string {
	var lost []string
	if t.Maximize {
		lost = append(lost, "that more is better (set perf.MaxPerf in --options)")
	}
	if t.Penalised() && (t.Has(table.Timeout) || t.Has(table.Memout) || t.Has(table.Failed)) {
		lost = append(lost, fmt.Sprintf("the time limit (give --timeout %g)", t.TimeLimit))
	}
	if t.Has(table.Cutoff) {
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
