package testenv

import (
	"encoding/csv"
	"os"
	"strconv"
	"testing"
)

// Row is a line of a CSV file, by column name.
type Row map[string]string

// Number returns a cell's value, or 0.
func (r Row) Number(column string) float64 {
	value, _ := strconv.ParseFloat(r[column], 64)
	return value
}

// Rows reads a CSV file that starts with its header.
func Rows(tb testing.TB, path string) (rows []Row) {
	tb.Helper()
	file, err := os.Open(path)
	if err != nil {
		tb.Fatal(err)
	}
	defer file.Close()
	records, err := csv.NewReader(file).ReadAll()
	if err != nil || len(records) == 0 {
		tb.Fatalf("%s is no table: %v", path, err)
	}
	for _, record := range records[1:] {
		row := Row{}
		for i, name := range records[0] {
			row[name] = record[i]
		}
		rows = append(rows, row)
	}
	return rows
}
