// Package flowtest holds what the tests of the flow packages share.
package flowtest

import (
	"encoding/csv"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/solverfarm/solverfarm/flow"
)

// Row is a line of a CSV file, by column name.
type Row map[string]string

// Table reads a CSV file with a header.
func Table(tb testing.TB, path string) []Row {
	tb.Helper()
	file, err := os.Open(path)
	if err != nil {
		tb.Fatal(err)
	}
	defer file.Close()
	records, err := csv.NewReader(file).ReadAll()
	if err != nil || len(records) < 2 {
		tb.Fatalf("%s has %d lines: %v", path, len(records), err)
	}
	rows := make([]Row, len(records)-1)
	for i, record := range records[1:] {
		rows[i] = Row{}
		for column, name := range records[0] {
			rows[i][name] = record[column]
		}
	}
	return rows
}

// Number parses a cell.
func Number(tb testing.TB, text string) float64 {
	tb.Helper()
	value, err := strconv.ParseFloat(text, 64)
	if err != nil {
		tb.Fatal(err)
	}
	return value
}

// Values parses settings such as "a=2 b=6", leaving out a seed.
func Values(tb testing.TB, settings string) map[string]float64 {
	tb.Helper()
	values := map[string]float64{}
	for setting := range strings.FieldsSeq(settings) {
		if name, value, _ := strings.Cut(setting, "="); name != "seed" {
			values[name] = Number(tb, value)
		}
	}
	return values
}

// NoSourceLeftOut fails if a source file is neither in some version's list nor among the exempt.
func NoSourceLeftOut(tb testing.TB, sources fs.FS, listed []string, exempt ...string) {
	tb.Helper()
	flow.SourceVersion(sources, listed...) // panics on a file that does not exist
	entries, err := os.ReadDir(".")
	if err != nil {
		tb.Fatal(err)
	}
	for _, entry := range entries {
		name := entry.Name()
		isSource := strings.HasSuffix(name, ".s") || strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go")
		if isSource && !slices.Contains(listed, name) && !slices.Contains(exempt, name) {
			tb.Errorf("%s is part of no version", name)
		}
	}
}
