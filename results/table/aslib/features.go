package aslib

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/results/csvfile"
	"github.com/solverfarm/solverfarm/results/table"
	"github.com/solverfarm/solverfarm/results/userfile"
)

// A featureReader turns the attributes of feature_values.arff into columns. A categorical attribute becomes a column
// "name=value" for each of its values, which holds 1 or 0.
type featureReader struct {
	table   *table.Table
	rows    map[string]int      // by instance
	columns map[string][]string // by attribute
	sums    [][]table.Mean      // by column and row
}

// readFeatures sets the table's instances and features, and returns the names of each attribute's columns.
func readFeatures(f *userfile.Folder, t *table.Table) (map[string][]string, error) {
	r := featureReader{table: t, rows: map[string]int{}}
	if err := eachARFFRow(f, featuresFile, instanceKey(), r.addRow); err != nil {
		return nil, err
	}
	if t.Len() == 0 {
		return nil, usage.Errorf("%s has no rows", f.Path(featuresFile))
	}
	for c, sums := range r.sums {
		t.Features[c].Values = table.Means(sums)
	}
	return r.columns, nil
}

func (r *featureReader) addColumns(attributes []declaration) error {
	r.columns = map[string][]string{}
	for _, a := range attributes {
		names := []string{a.name}
		if a.categories != nil {
			names = nil
			for _, category := range a.categories {
				names = append(names, a.name+"="+category)
			}
		}
		r.columns[a.name] = names
		for _, name := range names {
			r.table.Features = append(r.table.Features, table.Column{Name: name})
		}
	}
	r.sums = make([][]table.Mean, len(r.table.Features))
	if len(table.IndexByName(r.table.FeatureNames())) < len(r.sums) || len(r.columns) < len(attributes) {
		return errors.New("two attributes have the same name")
	}
	return r.table.CheckSize()
}

func (r *featureReader) addRow(attributes []declaration, cells []string) error {
	t := r.table
	if r.columns == nil {
		if err := r.addColumns(attributes[keyCount:]); err != nil {
			return err
		}
	}
	row, seen := r.rows[cells[0]]
	if !seen {
		row = t.Len()
		t.Instances = append(t.Instances, strings.Clone(cells[0]))
		r.rows[t.Instances[row]] = row
		for c := range r.sums {
			r.sums[c] = append(r.sums[c], table.Mean{})
		}
	}
	sums := r.sums
	for i, a := range attributes[keyCount:] {
		if err := addFeature(sums, row, a, cells[keyCount+i]); err != nil {
			return fmt.Errorf("%s: %w", a.name, err)
		}
		sums = sums[max(1, len(a.categories)):]
	}
	return t.CheckSize()
}

// addFeature adds a cell to the attribute's columns, with which sums begins.
func addFeature(sums [][]table.Mean, row int, a declaration, cell string) error {
	if a.categories == nil {
		return addCell(&sums[0][row], cell)
	}
	given := slices.Index(a.categories, cell)
	switch {
	case given < 0 && isMissing(cell):
		return nil
	case given < 0:
		return fmt.Errorf("%.40q is not one of the values that the attribute declares", cell)
	}
	for c := range a.categories {
		if c == given {
			sums[c][row].Add(1)
		} else {
			sums[c][row].Add(0)
		}
	}
	return nil
}

func isMissing(cell string) bool {
	return cell == "?" || strings.EqualFold(cell, "nan") || cell == "NA"
}

// addCell adds a number to the mean, and skips ARFF's mark for a missing one.
func addCell(m *table.Mean, cell string) error {
	if isMissing(cell) {
		return nil
	}
	value, err := csvfile.ParseFinite(cell)
	m.Add(value)
	return err
}
