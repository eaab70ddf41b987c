package csvfile

import (
	"encoding/csv"
	"io"
)

// A Column is a column for Write.
type Column struct {
	Header string
	Cell   func(row int) string
}

// TextColumn returns a column whose cells stay text in a spreadsheet.
func TextColumn(header string, values []string) Column {
	return Column{header, func(row int) string { return Escape(values[row]) }}
}

// NumberColumn returns a column of numbers at full precision.
func NumberColumn(header string, values []float64) Column {
	return Column{header, func(row int) string { return FormatNumber(values[row]) }}
}

// FlagColumn returns a column of 0 and 1.
func FlagColumn(header string, values []bool) Column {
	return Column{header, func(row int) string {
		if values[row] {
			return "1"
		}
		return "0"
	}}
}

// Write writes a header and so many rows as CSV.
func Write(w io.Writer, rows int, columns []Column) error {
	out := csv.NewWriter(w)
	record := make([]string, len(columns))
	for c, column := range columns {
		record[c] = Escape(column.Header)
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
