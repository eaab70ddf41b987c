package csvfile

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// Escape keeps a spreadsheet from reading text as a formula, by a leading apostrophe.
func Escape(text string) string {
	if text == "" || !strings.ContainsAny(text[:1], "=+-@\t\r") {
		return text
	}
	value, err := strconv.ParseFloat(text, 64)
	if err == nil && !math.IsNaN(value) && !math.IsInf(value, 0) {
		return text
	}
	return "'" + text
}

// Unescape undoes Escape. The result shares the cell's memory: clone it to keep it without its whole line.
func Unescape(cell string) string {
	plain, marked := strings.CutPrefix(cell, "'")
	if marked && Escape(plain) == cell {
		return plain
	}
	return cell
}

// IsSummary reports whether a row's name is one that people give to a row of totals.
func IsSummary(name string) bool {
	word := strings.TrimSuffix(strings.ToLower(name), ":")
	return slices.Contains([]string{"total", "totals", "grand total", "sum", "mean", "average"}, word)
}
