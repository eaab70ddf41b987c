package dimacs

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"strconv"

	"github.com/solverfarm/solverfarm/flow"
)

const maxDecimals = 18

var powersOfTen = [maxDecimals + 1]int64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18}

var (
	errNoNumber = errors.New("is not a number such as 12, 1.5 or 1e+06")
	errTooLarge = errors.New("does not fit in 64 bits")
	errTooFine  = fmt.Errorf("has more than %d decimals: round it", maxDecimals)
)

// decimal is the number digits / 10^decimals, with as few decimals as possible.
type decimal struct {
	digits   int64
	decimals int
}

func whole(value int64) decimal { return decimal{digits: value} }

func (d decimal) String() string { return string(flow.AppendDecimal(nil, d.digits, d.decimals)) }

// parseDecimal reads a number exactly, which strconv.ParseFloat does not, and in bounded time,
// which big.Rat does not.
func parseDecimal(field []byte) (decimal, error) {
	mantissa, exponent, err := cutExponent(field)
	if err != nil {
		return decimal{}, err
	}
	sign := int64(1)
	if len(mantissa) > 0 && (mantissa[0] == '-' || mantissa[0] == '+') {
		if mantissa[0] == '-' {
			sign = -1
		}
		mantissa = mantissa[1:]
	}
	before, after, _ := bytes.Cut(mantissa, []byte{'.'})
	if len(before)+len(after) == 0 || !allDigits(before) || !allDigits(after) {
		return decimal{}, errNoNumber
	}
	var buffer [32]byte
	all := append(append(buffer[:0], before...), after...)
	significant := bytes.TrimRight(all, "0")
	if len(significant) == 0 {
		return decimal{}, nil
	}
	exponent += len(before) - len(significant)
	digits, err := strconv.ParseInt(string(significant), 10, 64)
	switch {
	case exponent < -maxDecimals:
		return decimal{}, errTooFine
	case err != nil:
		return decimal{}, errTooLarge
	case exponent <= 0:
		return decimal{sign * digits, -exponent}, nil
	}
	value, fits := timesTenTo(sign*digits, exponent, math.MaxInt64)
	if !fits {
		return decimal{}, errTooLarge
	}
	return whole(value), nil
}

func cutExponent(field []byte) (mantissa []byte, exponent int, err error) {
	for at, c := range field {
		if c|0x20 == 'e' {
			power, err := strconv.ParseInt(string(field[at+1:]), 10, 32)
			if err != nil {
				return nil, 0, errNoNumber
			}
			return field[:at], int(power), nil
		}
	}
	return field, 0, nil
}

func allDigits(text []byte) bool {
	for _, c := range text {
		if c < '0' || c > '9' {
			return false
		}
	}
	return true
}

// timesTenTo returns value × 10^power, and whether that is at most limit in size.
func timesTenTo(value int64, power int, limit int64) (product int64, fits bool) {
	if power > maxDecimals {
		return 0, false
	}
	high, low := bits.Mul64(uint64(max(value, -value)), uint64(powersOfTen[power]))
	return value * powersOfTen[power], high == 0 && low <= uint64(limit)
}
