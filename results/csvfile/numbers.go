package csvfile

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/solverfarm/solverfarm/results/userfile"
)

// largest bounds the numbers that are read, so that sums of their squares stay finite.
const largest = 1e100

// decimalMarks remembers how a file writes fractions, since all of its numbers must use the same mark.
type decimalMarks struct {
	point, comma sighting // the first cell with each mark
	commaIsClear bool     // some comma cannot be a thousands separator
}

type sighting struct {
	line int
	text string
}

// withPoint notes a cell's decimal mark, and returns the cell with a decimal point.
func (d *decimalMarks) withPoint(cell string, line int) string {
	whole, fraction, hasComma := strings.Cut(cell, ",")
	if !hasComma {
		if d.point.line == 0 && strings.Contains(cell, ".") {
			d.point = sighting{line, cell}
		}
		return cell
	}
	digits := strings.TrimLeft(whole, "+-")
	if len(fraction) != 3 || len(digits) > 3 || digits == "" || digits[0] == '0' {
		d.commaIsClear = true
	}
	if d.comma.line == 0 {
		d.comma = sighting{line, cell}
	}
	return whole + "." + fraction
}

// Number reads a cell of the current row. It returns NaN for the usual marks of a missing value, and may return an infinity.
func (r *Reader) Number(cell string) (float64, error) {
	if cell == "" {
		return math.NaN(), nil
	}
	value, err := strconv.ParseFloat(r.decimals.withPoint(cell, r.Line), 64)
	if errors.Is(err, strconv.ErrRange) || err == nil && math.Abs(value) > largest && !math.IsInf(value, 0) {
		return 0, fmt.Errorf("%s is too large: leave the cell empty if it stands for no result", cell)
	}
	if err == nil {
		return value, nil
	}
	switch strings.ToLower(cell) {
	case "na", "n/a", "#n/a", "null", "none", "?", "-":
		return math.NaN(), nil
	}
	return 0, fmt.Errorf("%.40q is not a number: write it without unit or thousands separator, or leave the cell empty", cell)
}

// checkDecimalMarks refuses a file whose commas may be thousands separators.
func (r *Reader) checkDecimalMarks() error {
	point, comma := r.decimals.point, r.decimals.comma
	switch {
	case comma.line == 0:
	case point.line != 0:
		return userfile.Error(r.name, comma.line,
			fmt.Errorf("%q has a comma but %q on line %d has a point: use one decimal mark and no thousands separators", comma.text, point.text, point.line))
	case !r.decimals.commaIsClear && r.records.Comma != ';':
		return userfile.Error(r.name, comma.line,
			fmt.Errorf("the comma in %q may be a decimal mark or a thousands separator: save the numbers with decimal points", comma.text))
	}
	return nil
}

// ParseFinite reads a number as programs write it.
func ParseFinite(cell string) (float64, error) {
	value, err := strconv.ParseFloat(cell, 64)
	if err != nil || !(math.Abs(value) <= largest) {
		return 0, fmt.Errorf("%.40q is not a usable number", cell)
	}
	return value, nil
}

// FormatNumber writes a value with full precision, and NaN as an empty cell.
func FormatNumber(value float64) string {
	if math.IsNaN(value) {
		return ""
	}
	if size := math.Abs(value); size >= 1e-4 && size < 1e15 {
		return strconv.FormatFloat(value, 'f', -1, 64)
	}
	return strconv.FormatFloat(value, 'g', -1, 64)
}
