package dimacs

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"math/bits"
	"strconv"
)

const (
	// maxLine is the longest line, comments included.
	maxLine = 1 << 20
	// firstBuffer suits the L2 cache. The buffer grows only for a line that needs it.
	firstBuffer = 64 << 10
	// padding lets the scanner load eight bytes at a time, and end the last line.
	padding = 16
)

// Error tells where and why an input is unusable.
type Error struct {
	File  string
	Line  int // from 1; 0 if the cause lies in no one line
	Cause error
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return fmt.Sprintf("%s: %v", e.File, e.Cause)
	}
	return fmt.Sprintf("%s:%d: %v", e.File, e.Line, e.Cause)
}

func (e *Error) Unwrap() error { return e.Cause }

// scanner splits DIMACS text into lines and fields. Its first error sticks: after that next
// returns 0, so callers need to look at err only before they rely on a value.
type scanner struct {
	name   string
	source io.Reader
	err    error
	line   int

	// buf[pos:whole] is the rest of the complete lines, and buf[whole:filled] the start of another.
	// Since the former ends in a line break, loops over fields need no other test for the end.
	buf                []byte
	pos, whole, filled int
	inLine, drained    bool
}

// failf records an error on the current line.
func (s *scanner) failf(format string, args ...any) {
	if s.err == nil {
		s.err = &Error{File: s.name, Line: s.line, Cause: fmt.Errorf(format, args...)}
	}
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' }
func isBreak(c byte) bool { return c == '\n' || c == '\r' }

// next moves to the next line that is neither empty nor a comment, and returns its first letter
// in lower case. It returns 0 at the end of the input and after an error.
func (s *scanner) next() byte {
	for s.err == nil {
		if s.inLine {
			s.skipLine()
		}
		if s.pos == s.whole && !s.fill() {
			break
		}
		s.line++
		s.inLine = true
		s.skipBlanks()
		first := s.buf[s.pos]
		kind := first | 0x20
		if isBreak(first) || kind == 'c' {
			continue
		}
		if after := s.buf[s.pos+1]; kind < 'a' || kind > 'z' || !isBlank(after) && !isBreak(after) {
			s.failf("a line starts with %s: want a DIMACS line such as c, p, n or a", quote(s.word()))
			break
		}
		s.pos++
		return kind
	}
	return 0
}

func (s *scanner) skipLine() {
	for !isBreak(s.buf[s.pos]) {
		s.pos++
	}
	if s.buf[s.pos] == '\r' && s.pos+1 < s.whole && s.buf[s.pos+1] == '\n' {
		s.pos++
	}
	s.pos++
	s.inLine = false
}

func (s *scanner) skipBlanks() {
	for isBlank(s.buf[s.pos]) {
		s.pos++
	}
}

// fill reads until the buffer holds a complete line, and reports whether it does.
func (s *scanner) fill() bool {
	if s.buf == nil {
		s.buf = make([]byte, firstBuffer+padding)
	}
	s.filled = copy(s.buf, s.buf[s.whole:s.filled])
	s.pos, s.whole = 0, 0
	for s.whole == 0 && !s.drained {
		if room := len(s.buf) - padding; s.filled == room {
			if room >= maxLine {
				s.line++
				s.failf("the line is longer than %d bytes", maxLine)
				return false
			}
			s.buf = append(s.buf, make([]byte, room)...)
		}
		unseen := max(s.filled-1, 0)
		n, err := s.source.Read(s.buf[s.filled : len(s.buf)-padding])
		s.filled += n
		switch {
		case errors.Is(err, io.EOF):
			s.drained = true
			if s.filled > 0 && !isBreak(s.buf[s.filled-1]) {
				s.buf[s.filled] = '\n'
				s.filled++
			}
			s.whole = s.filled
		case err != nil:
			s.failf("%w", err)
			return false
		default:
			// A final \r may be half of a \r\n.
			fresh := bytes.TrimSuffix(s.buf[unseen:s.filled], []byte{'\r'})
			if last := bytes.LastIndexAny(fresh, "\r\n"); last >= 0 {
				s.whole = unseen + last + 1
			}
		}
	}
	return s.whole > 0
}

// word returns the line's next field, which is empty at its end and valid until the next line.
func (s *scanner) word() []byte {
	s.skipBlanks()
	start := s.pos
	for c := s.buf[s.pos]; !isBlank(c) && !isBreak(c); c = s.buf[s.pos] {
		s.pos++
	}
	return s.buf[start:s.pos]
}

// integer returns the line's next field, which errors call what.
func (s *scanner) integer(what string) int64 {
	buf, pos := s.buf, s.pos
	for isBlank(buf[pos]) {
		pos++
	}
	value, count := leadingDigits(buf[pos:])
	if count == 8 {
		low, more := leadingDigits(buf[pos+8:])
		value, count = value*powersOfTen[more]+low, count+more
	}
	if after := buf[pos+count]; count > 0 && (isBlank(after) || isBreak(after)) {
		s.pos = pos + count
		return int64(value)
	}
	return s.unusualInteger(what)
}

var powersOfTen = [9]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}

// leadingDigits converts the digits among the first eight bytes all at once, so that no branch
// depends on their number (Lemire, "Number parsing at a gigabyte per second", 2021).
func leadingDigits(text []byte) (value uint64, count int) {
	const ones = 0x0101010101010101
	digits := binary.LittleEndian.Uint64(text) ^ '0'*ones
	count = bits.TrailingZeros64((digits+0x76*ones|digits)&(0x80*ones)) >> 3
	digits = digits << (64 - 8*uint(count)) * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	return (digits * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff) * (10000<<32 + 1) >> 32, count
}

// unusualInteger deals with signs, very long numbers and mistakes.
func (s *scanner) unusualInteger(what string) int64 {
	field := s.word()
	value, err := strconv.ParseInt(string(field), 10, 64)
	switch {
	case len(field) == 0:
		s.failf("the line ends before its %s", what)
	case errors.Is(err, strconv.ErrRange):
		s.failf("%s %s does not fit in 64 bits", what, quote(field))
	case err != nil:
		s.failf("%s %s is not a whole number in plain digits", what, quote(field))
	default:
		return value
	}
	return 0
}

// within is integer for a field that must lie in a range.
func (s *scanner) within(what string, least, most int64) int64 {
	value := s.integer(what)
	if value < least || value > most {
		s.outOfRange(what, value, least, most)
		return least
	}
	return value
}

func (s *scanner) outOfRange(what string, value, least, most int64) {
	if least == 0 && most == math.MaxInt64 {
		s.failf("%s %d is negative", what, value)
	}
	s.failf("%s %d is outside %d..%d", what, value, least, most)
}

// endLine refuses further fields, which would be a sign of another format.
func (s *scanner) endLine() {
	if s.buf[s.pos] == '\n' {
		s.pos++
		s.inLine = false
	} else if extra := s.word(); len(extra) > 0 {
		s.failf("unexpected %s at the end of the line", quote(extra))
	}
}

// quote shows a field safely and briefly.
func quote(field []byte) string {
	return fmt.Sprintf("%.32q", field)
}
