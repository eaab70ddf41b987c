package space

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/solverfarm/solverfarm/internal/lazy"
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/results/userfile"
)

// The limits of a file, and of a space.
const (
	maxFileSize   = 1 << 20
	maxLineLength = 16 << 10
	maxParameters = 1000
)

// Files say where a space is written. Only Space is needed.
type Files struct {
	// Space is irace's parameters.txt, or a PCS file.
	Space string
	// Forbidden has an R expression in each line, as irace 3 wants them.
	Forbidden string
	// Default is irace's table of initial settings. Its first row is the default.
	Default string
	// Switch goes before each value of a PCS file, with {name} for the parameter's. The default is "-{name} ".
	Switch string
}

// Read reads and checks a space. Mistakes are reported with their file and line.
func Read(files Files) (*Space, error) {
	lines, err := readLines(files.Space)
	if err != nil {
		return nil, err
	}
	s, err := parse(files, lines)
	if err != nil {
		return nil, err
	}
	if files.Forbidden != "" {
		lines, err = readLines(files.Forbidden)
		err = cmp.Or(err, s.forbid(lines))
		if err != nil {
			return nil, err
		}
	}
	err = s.checkSomeAllowed()
	if err != nil {
		return nil, err
	}
	if files.Default != "" {
		return s, s.readInitial(files.Default)
	}
	return s, s.settleDefault()
}

func parse(files Files, lines []line) (*Space, error) {
	s := &Space{}
	var err error
	switch {
	case !slices.ContainsFunc(lines, func(l line) bool { return iraceStart().MatchString(l.text) }):
		err = s.readPCS(lines, cmp.Or(files.Switch, "-{name} "))
	case files.Switch != "":
		err = usage.Errorf("%s has switches of its own, so it takes no --switch", files.Space)
	default:
		err = s.readIrace(lines)
	}
	if err != nil {
		return nil, err
	}
	if len(s.Parameters) == 0 {
		return nil, usage.Errorf("%s declares no parameters", files.Space)
	}
	return s, s.sortByDependence()
}

// A line has no comment, and is not empty.
type line struct {
	path   string
	number int
	text   string
}

// wrap keeps nil.
func (l line) wrap(err error) error {
	if err == nil {
		return nil
	}
	return userfile.Error(l.path, l.number, err)
}

func (l line) errorf(format string, args ...any) error { return l.wrap(fmt.Errorf(format, args...)) }

func readLines(path string) ([]line, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, usage.Mark(err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(userfile.Text(file), maxFileSize+1))
	if err != nil {
		return nil, userfile.Error(path, 0, err)
	}
	if len(text) > maxFileSize {
		return nil, usage.Errorf("%s is larger than the limit of %d KiB", path, maxFileSize>>10)
	}
	return splitLines(path, string(text))
}

var (
	lineEnd       = lazy.Regexp(`\r\n|\r|\n`)
	beforeComment = lazy.Regexp(`^(?:` + quoted + `|[^#])*`)
)

func splitLines(path, text string) ([]line, error) {
	var lines []line
	for i, whole := range lineEnd().Split(text, -1) {
		l := line{path: path, number: i + 1}
		if len(whole) > maxLineLength {
			return nil, l.errorf("the line is longer than the limit of %d KiB", maxLineLength>>10)
		}
		if strings.ContainsRune(whole, 0) {
			return nil, l.wrap(errors.New("the line holds a zero byte: save the file as UTF-8"))
		}
		l.text = strings.TrimSpace(beforeComment().FindString(strings.ReplaceAll(whole, "\u00a0", " ")))
		if l.text != "" {
			lines = append(lines, l)
		}
	}
	return lines, nil
}

func (s *Space) add(p Parameter, l line) error {
	switch {
	case len(s.Parameters) == maxParameters:
		return l.errorf("a space may have at most %d parameters", maxParameters)
	case s.index(p.Name) >= 0:
		return l.errorf("%s is already declared in line %d", p.Name, s.Parameters[s.index(p.Name)].line)
	case !p.isNumeric() && len(p.Choices) == 0:
		return l.errorf("%s has no values", p.Name)
	case len(slices.Compact(slices.Sorted(slices.Values(p.Choices)))) < len(p.Choices):
		return l.errorf("%s has a value twice", p.Name)
	}
	p.line = l.number
	s.Parameters = append(s.Parameters, p)
	return nil
}

func (s *Space) unknown(name string) error {
	var names []string
	for _, p := range s.Parameters {
		names = append(names, p.Name)
	}
	return usage.Unknown("parameter", name, names)
}
