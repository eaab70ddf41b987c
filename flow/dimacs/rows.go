package dimacs

import (
	"encoding/binary"
	"math/bits"
)

// plainRows reads the arc lines at the start of text for as long as they are plain: an "a" and
// width integers of up to 16 digits. It appends their numbers to rows, and returns the bytes that
// it has used. Any other line is left to the scanner. Text must be a block or the rest of one.
func plainRows(text []byte, width int, rows []int64) ([]int64, int) {
	size, used := len(text), 0
	text = text[:size+padding]
	for used < size && text[used] == 'a' {
		at, complete := used+1, len(rows)
		for range width {
			if !isBlank(text[at]) {
				return rows[:complete], used
			}
			at++
			digits, count := leadingDigits(text[at : at+8])
			value := valueOf(digits, count)
			if count%8 == 0 {
				value, count = unusualField(text[at:])
			}
			if count == 0 {
				return rows[:complete], used
			}
			rows = append(rows, value)
			at += count
		}
		if text[at] == '\r' && at+1 < size {
			at++
		}
		if text[at] != '\n' {
			return rows[:complete], used
		}
		used = at + 1
	}
	return rows, used
}

// unusualField reads an integer that may be long, or follow blanks or a minus sign. The length is 0 if there is none.
func unusualField(text []byte) (value int64, length int) {
	for isBlank(text[length]) {
		length++
	}
	sign := int64(1)
	if text[length] == '-' {
		sign = -1
		length++
	}
	digits, count := leadingDigits(text[length:])
	if count == 0 {
		return 0, 0
	}
	value = valueOf(digits, count)
	if count == 8 {
		digits, more := leadingDigits(text[length+8:])
		value = value*powersOfTen[more] + valueOf(digits, more)
		count += more
	}
	return sign * value, length + count
}

// leadingDigits and valueOf convert the digits among eight bytes all at once, so that no branch
// depends on their number (Lemire, "Number parsing at a gigabyte per second", 2021).
// They are apart so that each can be inlined.

func leadingDigits(text []byte) (digits uint64, count int) {
	const ones = 0x0101010101010101
	digits = binary.LittleEndian.Uint64(text) ^ '0'*ones
	return digits, bits.TrailingZeros64((digits+0x76*ones|digits)&(0x80*ones)) >> 3
}

func valueOf(digits uint64, count int) int64 {
	pairs := digits << (64 - 8*uint(count)) * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	fours := pairs * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return int64(fours * (10000<<32 + 1) >> 32)
}
