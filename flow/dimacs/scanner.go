package dimacs

import (
	"errors"
	"fmt"
	"io"
	"strings"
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

// scanner splits DIMACS text into lines and fields. Its first error sticks and ends the reading,
// so callers need to look at err only before they rely on a value.
type scanner struct {
	name     string
	splitter splitter
	err      error
	line     int
	// text is the rest of the present block. Since it ends in a line break, loops over fields need no other test for the end.
	text []byte
	// fields follow the present line's first letter.
	fields [][]byte
}

// grammar takes in the lines that follow the problem line.
type grammar interface {
	// takeRows takes plain arc lines, as [plainRows] gives them, and counts them in the scanner's line.
	takeRows(rows []int64)
	// takeLine takes any other line, whose fields are in the scanner.
	takeLine(kind byte)
	// shortcut may take lines that the splitter has yet to give. It returns false once it is of no more use.
	shortcut() bool
}

// failf records an error on the present line.
func (s *scanner) failf(format string, args ...any) {
	if s.err == nil {
		s.err = &Error{File: s.name, Line: s.line, Cause: fmt.Errorf(format, args...)}
	}
}

// endWith notes why there are no more blocks.
func (s *scanner) endWith(err error) {
	if errors.Is(err, errLongLine) {
		s.line++
	}
	if !errors.Is(err, io.EOF) {
		s.failf("%w", err)
	}
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' }
func isBreak(c byte) bool { return c == '\n' || c == '\r' }

// firstLine reads up to the first line that is neither empty nor a comment, and returns its kind, or 0 if there is none.
func (s *scanner) firstLine() (kind byte) {
	var buffer []byte
	for kind == 0 && s.err == nil {
		if len(s.text) == 0 {
			var err error
			buffer, err = s.splitter.next(buffer, firstBuffer)
			if err != nil {
				s.endWith(err)
				return 0
			}
			s.text = buffer
		}
		kind = s.splitLine()
	}
	return kind
}

// readLines gives all further lines to a grammar whose arcs have width fields.
func (s *scanner) readLines(g grammar, width int) {
	ahead := newReadAhead(&s.splitter, width)
	var rows []int64
	for alone := true; s.err == nil; {
		if len(s.text) == 0 {
			alone = alone && g.shortcut()
			b := ahead.next(alone)
			if b.err != nil {
				s.endWith(b.err)
				return
			}
			g.takeRows(b.rows)
			s.text = b.text[b.plain:]
			continue
		}
		kind := s.splitLine()
		if kind == 'p' {
			s.failf("a second problem line")
		} else if kind != 0 {
			g.takeLine(kind)
		}
		var plain int
		rows, plain = plainRows(s.text, width, rows[:0])
		g.takeRows(rows)
		s.text = s.text[plain:]
	}
}

// splitLine takes a line off the text. It returns the line's first letter in lower case,
// or 0 if it is empty, a comment or no DIMACS line.
func (s *scanner) splitLine() byte {
	s.line++
	s.fields = s.fields[:0]
	first := s.word()
	comment := len(first) > 0 && first[0]|0x20 == 'c'
	for field := s.word(); len(field) > 0; field = s.word() {
		if !comment {
			s.fields = append(s.fields, field)
		}
	}
	if len(s.text) > 1 && s.text[0] == '\r' && s.text[1] == '\n' {
		s.text = s.text[1:]
	}
	s.text = s.text[1:]
	if len(first) == 0 || comment {
		return 0
	}
	kind := first[0] | 0x20
	if len(first) > 1 || kind < 'a' || kind > 'z' {
		s.failf("a line starts with %s: want a DIMACS line such as c, p, n or a", quote(first))
		return 0
	}
	return kind
}

// word takes the line's next field off the text. It is empty at the line's end.
func (s *scanner) word() []byte {
	text, start := s.text, 0
	for isBlank(text[start]) {
		start++
	}
	end := start
	for !isBlank(text[end]) && !isBreak(text[end]) {
		end++
	}
	s.text = text[end:]
	return text[start:end]
}

// hasFields reports whether the line, which an error calls what, has just the named fields.
func (s *scanner) hasFields(what string, names ...string) bool {
	if len(s.fields) == len(names) {
		return true
	}
	noun := "fields"
	if len(names) == 1 {
		noun = "field"
	}
	s.failf("%s needs %s %s (%s), and this has %s", what, spelt(len(names)), noun, strings.Join(names, ", "), spelt(len(s.fields)))
	return false
}

func spelt(count int) string {
	words := []string{"none", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"}
	if count < len(words) {
		return words[count]
	}
	return fmt.Sprint(count)
}

// number returns one of the line's fields, which errors call what.
func (s *scanner) number(field int, what string) decimal {
	number, err := parseDecimal(s.fields[field])
	if err != nil {
		s.failf("%s %s %w", what, quote(s.fields[field]), err)
	}
	return number
}

// integer is number for a field that must be whole.
func (s *scanner) integer(field int, what string) int64 {
	number := s.number(field, what)
	if number.decimals != 0 {
		s.failf("%s %s is not a whole number", what, number)
	}
	return number.digits
}

// quote shows a field safely and briefly.
func quote(field []byte) string {
	return fmt.Sprintf("%.32q", field)
}
