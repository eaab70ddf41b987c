// Package csvfile reads CSV files as programs and spreadsheets save them, and writes files that spreadsheets open safely.
package csvfile

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/runes"
	"golang.org/x/text/transform"

	"github.com/solverfarm/solverfarm/results/userfile"
)

// headerWindow is how far into a file the header must lie.
const headerWindow = 1 << 20

// ErrNoHeader means that no line near the start of the file is a header.
var ErrNoHeader = errors.New("found no header")

// A Reader reads the rows below a header. It skips titles above the header and empty rows, and trims cells.
type Reader struct {
	Header []string
	// Line is that of the row that was read last, at first the header's.
	Line int
	// Untrimmed lists the columns whose cells keep their spaces. A leading space must be within quotes.
	Untrimmed []int

	name string
	text *bufio.Reader
	// records reads from text too, a line at a time. It is left the rows that have quotes.
	records     *csv.Reader
	skipped     int // the lines that records has not seen
	recordLines int // those that it has read
	cells       []string
	decimals    decimalMarks
}

// NewReader reads up to the first line that isHeader accepts, and takes the separator from it. Errors start with name.
func NewReader(file io.Reader, name string, isHeader func(cells []string) bool) (*Reader, error) {
	text, separator, skipped, err := findHeader(userfile.Text(file), isHeader)
	if err != nil {
		return nil, userfile.Error(name, 0, err)
	}
	records := csv.NewReader(text)
	records.Comma = separator
	records.FieldsPerRecord = -1
	records.ReuseRecord = true
	records.TrimLeadingSpace = separator != '\t'
	r := &Reader{Line: skipped, name: name, text: text, records: records, skipped: skipped}
	header, err := r.next()
	r.Header = slices.Clone(header)
	return r, err
}

// Each calls visit for every row, and adds the file and line to its error. A row has at least the needed cells.
// The cells are valid only during the call.
func (r *Reader) Each(needed int, visit func(cells []string) error) error {
	for {
		cells, err := r.next()
		if errors.Is(err, io.EOF) {
			return r.checkDecimalMarks()
		}
		if err != nil {
			return err
		}
		if isBlank(cells) {
			continue
		}
		if len(cells) < needed || !isBlank(cells[min(len(cells), len(r.Header)):]) {
			return r.Errorf("%d cells where the header has %d", len(cells), len(r.Header))
		}
		if err := visit(cells); err != nil {
			return userfile.Error(r.name, r.Line, err)
		}
	}
}

// Errorf blames the line that was read last.
func (r *Reader) Errorf(format string, args ...any) error {
	return userfile.Error(r.name, r.Line, fmt.Errorf(format, args...))
}

func (r *Reader) next() ([]string, error) {
	cells, err := r.nextUntrimmed()
	for i, cell := range cells {
		trimmed := strings.TrimSpace(cell)
		if len(trimmed) < len(cell) && !slices.Contains(r.Untrimmed, i) {
			cells[i] = trimmed
		}
	}
	return cells, err
}

func (r *Reader) nextUntrimmed() ([]string, error) {
	buffered, _ := r.text.Peek(r.text.Buffered())
	line, _, isWhole := bytes.Cut(buffered, []byte("\n"))
	if !isWhole || bytes.IndexByte(line, '"') >= 0 {
		return r.nextRecord()
	}
	cells := r.split(strings.TrimSuffix(string(line), "\r"))
	_, err := r.text.Discard(len(line) + 1)
	r.skipped++
	r.Line = r.skipped + r.recordLines
	return cells, err
}

// split does what encoding/csv does to a line without quotes, in a third of the time.
func (r *Reader) split(line string) []string {
	r.cells = r.cells[:0]
	start, separator := 0, byte(r.records.Comma)
	for i := range len(line) {
		if line[i] == separator {
			r.cells = append(r.cells, line[start:i])
			start = i + 1
		}
	}
	r.cells = append(r.cells, line[start:])
	for _, i := range r.Untrimmed {
		if r.records.TrimLeadingSpace && i >= 0 && i < len(r.cells) {
			r.cells[i] = strings.TrimLeftFunc(r.cells[i], unicode.IsSpace)
		}
	}
	return r.cells
}

func (r *Reader) nextRecord() ([]string, error) {
	cells, err := r.records.Read()
	if errors.Is(err, io.EOF) {
		return nil, err
	}
	if parse, ok := errors.AsType[*csv.ParseError](err); ok {
		return nil, userfile.Error(r.name, r.skipped+parse.StartLine, parse.Err)
	}
	if err != nil {
		return nil, userfile.Error(r.name, r.Line+1, err)
	}
	line, _ := r.records.FieldPos(0)
	r.Line = r.skipped + line
	last := len(cells) - 1
	lastLine, _ := r.records.FieldPos(last)
	r.recordLines = lastLine + strings.Count(cells[last], "\n")
	return cells, nil
}

func isBlank(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return cell != "" })
}

func findHeader(r io.Reader, isHeader func([]string) bool) (rest *bufio.Reader, separator rune, skipped int, err error) {
	text := bufio.NewReaderSize(r, headerWindow)
	start, err := text.Peek(headerWindow)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, 0, 0, err
	}
	if bytes.ContainsRune(start, '\r') && !bytes.ContainsRune(start, '\n') { // "CSV (Macintosh)"
		return findHeader(transform.NewReader(text, runes.Map(lineFeedForReturn)), isHeader)
	}
	offset := 0
	for line := range bytes.Lines(start) {
		for _, separator := range ",;\t|" {
			cells := strings.Split(string(line), string(separator))
			for i, cell := range cells {
				cells[i] = strings.Trim(cell, "\" \t\r\n")
			}
			if isHeader(cells) {
				_, err := text.Discard(offset)
				return text, separator, skipped, err
			}
		}
		offset += len(line)
		skipped++
	}
	return nil, 0, 0, ErrNoHeader
}

func lineFeedForReturn(r rune) rune {
	if r == '\r' {
		return '\n'
	}
	return r
}
