// Package answers reads files of known answers, and finds the instances that their names stand for.
package answers

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/solverfarm/solverfarm/internal/files"
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/results/csvfile"
	"github.com/solverfarm/solverfarm/results/userfile"
)

// MaxFileSize is room for some millions of answers.
const MaxFileSize = 256 << 20

// The answers that stand for an outcome other than an optimum.
const (
	Infeasible = "infeasible"
	Unbounded  = "unbounded"
)

// An Entry is all that a file says of one name.
type Entry struct {
	Name string
	Line int
	// Answer is a number as it was written, a word such as SATISFIABLE, Infeasible or Unbounded. It is empty if it is not known.
	Answer string
	// Best is the objective of the best known solution, and no solution is better than Bound.
	Best, Bound *float64
}

// A File holds an Entry for each of its names, in order.
type File struct {
	Path    string
	Entries []Entry

	positions map[string]int
}

// Read reads a .solu file, or a table with the columns instance and answer, and perhaps best and bound.
func Read(path string) (*File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, usage.Mark(err)
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > MaxFileSize {
		return nil, usage.Errorf("%s: known answers must be a file of at most %d MiB", path, MaxFileSize>>20)
	}
	return Parse(path, file)
}

// Parse is [Read] for a file's content. The path's extension tells the format.
func Parse(path string, content io.Reader) (*File, error) {
	f := &File{Path: path, positions: map[string]int{}}
	if strings.EqualFold(filepath.Ext(path), ".solu") {
		return f, f.readSolu(content)
	}
	return f, f.readTable(content)
}

// add merges what several lines say of a name, unless they contradict each other.
func (f *File) add(entry Entry) error {
	at, seen := f.positions[entry.Name]
	if !seen {
		f.positions[entry.Name] = len(f.Entries)
		f.Entries = append(f.Entries, entry)
		return nil
	}
	earlier := &f.Entries[at]
	if contradict(*earlier, entry) {
		return fmt.Errorf("line %d gives %q another value", earlier.Line, entry.Name)
	}
	if entry.Answer != "" {
		earlier.Answer = entry.Answer
	}
	if entry.Best != nil {
		earlier.Best = entry.Best
	}
	if entry.Bound != nil {
		earlier.Bound = entry.Bound
	}
	return nil
}

func contradict(a, b Entry) bool {
	differ := func(x, y *float64) bool { return x != nil && y != nil && *x != *y }
	return a.Answer != "" && b.Answer != "" && !strings.EqualFold(a.Answer, b.Answer) || differ(a.Best, b.Best) || differ(a.Bound, b.Bound)
}

func (f *File) readSolu(content io.Reader) error {
	// Comments may be in any encoding.
	lines := bufio.NewScanner(transform.NewReader(content, unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	lines.Split(files.ScanLines)
	line := 0
	for lines.Scan() {
		line++
		text, _, _ := strings.Cut(" "+lines.Text(), " #")
		fields := strings.Fields(text)
		if len(fields) == 0 || strings.ContainsAny(fields[0][:1], "#*") {
			continue
		}
		entry, err := parseSoluLine(fields)
		if err == nil {
			entry.Line = line
			err = f.add(entry)
		}
		if err != nil {
			return userfile.Error(f.Path, line, err)
		}
	}
	if lines.Err() != nil {
		return userfile.Error(f.Path, line+1, lines.Err())
	}
	return nil
}

var (
	tagsWithValue = []string{"=opt=", "=best=", "=bestdual="}
	tagsAlone     = []string{"=inf=", "=unbd=", "=unkn=", "=feas="}
)

func parseSoluLine(fields []string) (Entry, error) {
	tag := strings.ToLower(fields[0])
	switch {
	case slices.Contains(tagsAlone, tag) && (len(fields) == 2 || len(fields) == 3): // Some lists add a value that means nothing.
		return Entry{Name: fields[1], Answer: map[string]string{"=inf=": Infeasible, "=unbd=": Unbounded}[tag]}, nil
	case slices.Contains(tagsAlone, tag):
		return Entry{}, fmt.Errorf("%s needs a name after it, and nothing else", tag)
	case !slices.Contains(tagsWithValue, tag):
		return Entry{}, fmt.Errorf("%.40q is none of the tags %s", fields[0], strings.Join(slices.Concat(tagsWithValue, tagsAlone), " "))
	case len(fields) != 3:
		return Entry{}, fmt.Errorf("%s needs a name and a value after it, and nothing else", tag)
	}
	entry := Entry{Name: fields[1]}
	value, err := strconv.ParseFloat(fields[2], 64)
	switch {
	case err != nil || math.IsNaN(value) || math.IsInf(value, 0) && tag == "=opt=":
		return Entry{}, fmt.Errorf("the value %.40q of %q is not a number", fields[2], entry.Name)
	case tag == "=opt=":
		entry.Answer = fields[2]
	case tag == "=best=":
		entry.Best = ifFinite(value)
	default:
		entry.Bound = ifFinite(value)
	}
	return entry, nil
}

// ifFinite drops an infinite bound, which says nothing.
func ifFinite(value float64) *float64 {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return nil
	}
	return &value
}

// columns holds the positions of a table's columns, or -1.
type columns struct{ instance, answer, best, bound int }

func columnsOf(header []string) columns {
	at := func(name string) int {
		return slices.IndexFunc(header, func(cell string) bool { return strings.EqualFold(cell, name) })
	}
	return columns{instance: at("instance"), answer: at("answer"), best: at("best"), bound: at("bound")}
}

func (f *File) readTable(content io.Reader) error {
	table, err := csvfile.NewReader(content, f.Path, func(cells []string) bool {
		found := columnsOf(cells)
		return found.instance >= 0 && max(found.answer, found.best, found.bound) >= 0
	})
	if errors.Is(err, csvfile.ErrNoHeader) {
		return usage.Errorf("%s:1: found no header with the columns instance and answer; a file of =opt= lines must be named *.solu", f.Path)
	}
	if err != nil {
		return err
	}
	at := columnsOf(table.Header)
	return table.Each(max(at.instance, at.answer)+1, func(cells []string) error {
		entry, err := parseRow(table, at, cells)
		if err != nil {
			return err
		}
		return f.add(entry)
	})
}

func parseRow(table *csvfile.Reader, at columns, cells []string) (Entry, error) {
	cell := func(position int) string {
		if position < 0 || position >= len(cells) {
			return ""
		}
		return csvfile.Unescape(cells[position])
	}
	if cell(at.instance) == "" {
		return Entry{}, errors.New("the row names no instance")
	}
	answer, answerErr := parseAnswer(table, cell(at.answer))
	best, bestErr := table.Number(cell(at.best))
	bound, boundErr := table.Number(cell(at.bound))
	entry := Entry{Name: cell(at.instance), Line: table.Line, Answer: answer, Best: ifFinite(best), Bound: ifFinite(bound)}
	return entry, errors.Join(answerErr, bestErr, boundErr)
}

// parseAnswer keeps a number's digits, so that large integers stay exact.
func parseAnswer(table *csvfile.Reader, cell string) (string, error) {
	word := strings.ToLower(cell)
	if word == Infeasible || word == Unbounded {
		return word, nil
	}
	if slices.Contains([]string{"unknown", "open", "indeterminate", "timeout"}, word) {
		return "", nil
	}
	value, err := table.Number(cell)
	switch {
	case err != nil && looksNumeric(cell):
		return "", err
	case err != nil && strings.HasPrefix(cell, "#"):
		return "", fmt.Errorf("%.40q is a spreadsheet's error, and no answer", cell)
	case err != nil:
		return cell, nil
	case math.IsNaN(value):
		return "", nil
	case math.IsInf(value, 0):
		return "", fmt.Errorf("%q could mean infeasible or unbounded: write that word", cell)
	}
	return strings.Replace(cell, ",", ".", 1), nil
}

// looksNumeric tells a number with a unit or a thousands separator, which no solver's answer would equal, from a word.
func looksNumeric(cell string) bool {
	return strings.IndexAny(strings.TrimLeft(cell, "+-−.$€£( "), "0123456789") == 0
}
