package table

import (
	"encoding/csv"
	"io"

	"github.com/solverfarm/solverfarm/results"
)

// A CSVColumn is a column for WriteColumns.
type CSVColumn struct {
	Header string
	Cell   func(row int) string
}

// TextColumn returns a column whose cells stay text in a spreadsheet.
func TextColumn(header string, values []string) CSVColumn {
	return CSVColumn{header, func(row int) string { return results.CellText(values[row]) }}
}

// NumberColumn returns a column of numbers at full precision.
func NumberColumn(header string, values []float64) CSVColumn {
	return CSVColumn{header, func(row int) string { return FormatNumber(values[row]) }}
}

// FlagColumn returns a column of 0 and 1.
func FlagColumn(header string, values []bool) CSVColumn {
	return CSVColumn{header, func(row int) string {
		if values[row] {
			return "1"
		}
		return "0"
	}}
}

// WriteColumns writes a header and so many rows as CSV.
func WriteColumns(w io.Writer, rows int, columns []CSVColumn) error {
	out := csv.NewWriter(w)
	record := make([]string, len(columns))
	for c, column := range columns {
		record[c] = results.CellText(column.Header)
	}
	if err := out.Write(record); err != nil {
		return err
	}
	for row := range rows {
		for c, column := range columns {
			record[c] = column.Cell(row)
		}
		if err := out.Write(record); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}
