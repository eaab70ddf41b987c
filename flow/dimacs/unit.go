package dimacs

import (
	"fmt"
	"iter"
)

// unit turns the numbers that share a unit of measure into whole ones, by the least power of ten that serves them all.
type unit struct {
	scanner  *scanner
	decimals int
	// earlier yields the values that have been stored so far.
	earlier iter.Seq[*int64]
	// limit bounds the size of a value.
	limit int64
}

// scale returns a number in this unit. If it needs a finer one, the earlier values change too.
func (u *unit) scale(number decimal, what string) int64 {
	if number.decimals == u.decimals && number.digits <= u.limit && number.digits >= -u.limit {
		return number.digits
	}
	return u.convert(number, what)
}

func (u *unit) convert(number decimal, what string) int64 {
	u.admit(number, what)
	value, fits := timesTenTo(number.digits, u.decimals-number.decimals, u.limit)
	if !fits {
		u.scanner.failf("%s %s could overflow 64 bits: the limit is %s%s", what, number, decimal{u.limit, u.decimals}, roundingAdvice(u.decimals))
	}
	return value
}

// admit makes the unit fine enough for a number.
func (u *unit) admit(number decimal, what string) {
	if number.decimals <= u.decimals {
		return
	}
	for stored := range u.earlier {
		value, fits := timesTenTo(*stored, number.decimals-u.decimals, u.limit)
		if !fits {
			u.scanner.failf("%s %s has %d decimals, with which the earlier %s could overflow 64 bits: round the numbers",
				what, number, number.decimals, decimal{*stored, u.decimals})
			break
		}
		*stored = value
	}
	u.decimals = number.decimals
}

// roundingAdvice ends a message about an overflow that scaling may have caused.
func roundingAdvice(decimals int) string {
	if decimals == 0 {
		return ""
	}
	return fmt.Sprintf(", once scaled by 10^%d to whole numbers: round them to fewer decimals", decimals)
}
