package table

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// largest bounds the numbers that are read, so that sums of their squares stay finite.
const largest = 1e100

// A numberReader reads the numeric cells of one file, which must all use the same decimal mark.
type numberReader struct {
	point, comma sighting // the first cell with each mark
	commaIsClear bool     // some comma cannot be a thousands separator
}

type sighting struct {
	line int
	text string
}

// read returns a cell's value, or NaN and the reason why it has none.
func (r *numberReader) read(cell string, line int) (float64, Outcome, error) {
	text := cell
	if whole, fraction, ok := strings.Cut(cell, ","); ok {
		text = whole + "." + fraction
		whole = strings.TrimLeft(whole, "+-")
		r.commaIsClear = r.commaIsClear || len(fraction) != 3 || len(whole) > 3 || whole == "" || whole[0] == '0'
		if r.comma.line == 0 {
			r.comma = sighting{line, cell}
		}
	} else if r.point.line == 0 && strings.Contains(cell, ".") {
		r.point = sighting{line, cell}
	}
	value, err := strconv.ParseFloat(text, 64)
	switch {
	case err == nil && math.IsNaN(value):
		return math.NaN(), Missing, nil
	case err == nil && math.IsInf(value, 0):
		return math.NaN(), Timeout, nil
	case err == nil && math.Abs(value) > largest, errors.Is(err, strconv.ErrRange):
		return 0, 0, fmt.Errorf("%s is too large: leave the cell empty if it stands for no result", cell)
	case err == nil:
		return value, Measured, nil
	}
	switch strings.ToLower(cell) {
	case "", "na", "n/a", "#n/a", "null", "none", "?", "-":
		return math.NaN(), Missing, nil
	case "timeout":
		return math.NaN(), Timeout, nil
	case "memout":
		return math.NaN(), Memout, nil
	case "crash", "wrong":
		return math.NaN(), Failed, nil
	}
	return 0, 0, fmt.Errorf("%.40q is not a number: write it without unit or thousands separator, or leave the cell empty", cell)
}

// check refuses a file whose commas may be thousands separators, and returns the line to blame.
func (r *numberReader) check(separator rune) (line int, err error) {
	switch {
	case r.comma.line == 0:
	case r.point.line != 0:
		return r.comma.line, fmt.Errorf("%q has a comma but %q on line %d has a point: use one decimal mark and no thousands separators",
			r.comma.text, r.point.text, r.point.line)
	case !r.commaIsClear && separator != ';':
		return r.comma.line, fmt.Errorf("the comma in %q may be a decimal mark or a thousands separator: save the numbers with decimal points",
			r.comma.text)
	}
	return 0, nil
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
