package command

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"

	"github.com/solverfarm/solverfarm/internal/tail"
)

const (
	// lineEnds includes the carriage return with which progress displays overwrite a line.
	lineEnds = "\r\n"
	// longestValue bounds what a pattern may capture.
	longestValue = 200
)

var (
	colour = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]`)
	// numberRest is what shows that a capture stopped inside a number: 1 of 1.5, 1,024 or 1e-05.
	numberRest = regexp.MustCompile(`^(\d|,\d|\.0*[1-9]|(\.0*)?[eE][-+]?\d)[-+.,\deE]*`)
)

// pattern finds a value in the lines that a solver prints.
type pattern struct {
	name       string
	expression *regexp.Regexp
}

// newPattern returns nil for an empty expression.
func newPattern(name, expression string) (*pattern, error) {
	if expression == "" {
		return nil, nil
	}
	compiled, err := regexp.Compile(expression)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if compiled.NumSubexp() == 0 {
		return nil, fmt.Errorf("%s: '%s' needs a group in parentheses", name, expression)
	}
	return &pattern{name, compiled}, nil
}

// last returns the last value in output, or nothing if there is none.
func (p *pattern) last(output []byte) (string, error) {
	for len(output) > 0 {
		start := bytes.LastIndexAny(output, lineEnds) + 1
		if value, err := p.inLine(output[start:]); value != "" || err != nil {
			return value, err
		}
		output = output[:max(0, start-1)]
	}
	return "", nil
}

// firstOther returns where the first line with another value starts, or the end of output.
func (p *pattern) firstOther(output []byte, value string) int {
	start := 0
	for line := range bytes.Lines(output) {
		if found, _ := p.last(line); found != "" && found != value {
			break
		}
		start += len(line)
	}
	return start
}

func (p *pattern) inLine(line []byte) (string, error) {
	line = bytes.TrimPrefix(line, []byte("\ufeff"))
	if bytes.IndexByte(line, '\x1b') >= 0 {
		line = colour.ReplaceAll(line, nil)
	}
	if !p.expression.Match(line) {
		trimmed := bytes.TrimRight(line, " \t")
		if len(trimmed) == len(line) || !p.expression.Match(trimmed) {
			return "", nil
		}
		line = trimmed
	}
	matches := p.expression.FindAllSubmatchIndex(line, -1)
	match := matches[len(matches)-1]
	start, end := match[2], match[3]
	if start == end {
		return "", nil
	}
	if end-start > longestValue {
		return "", fmt.Errorf("the %s pattern captures %d bytes, and at most %d are allowed", p.name, end-start, longestValue)
	}
	value := strings.TrimSpace(tail.Text(string(line[start:end])))
	if last := line[end-1]; end == match[1] && '0' <= last && last <= '9' {
		if rest := numberRest.Find(line[end:min(len(line), end+longestValue)]); rest != nil {
			return "", fmt.Errorf("the %s pattern '%s' captures only %q of %q: widen its group, or match what follows the number",
				p.name, p.expression, value, value+string(rest))
		}
	}
	return value, nil
}

// missing explains that output has no value.
func (p *pattern) missing(output []byte) string {
	return withOutput(fmt.Sprintf("printed nothing that matches the %s pattern '%s'", p.name, p.expression), output)
}

// withOutput returns reason, followed by the end of a program's standard output.
func withOutput(reason string, output []byte) string {
	if end := bytes.TrimSpace(output[max(0, len(output)-longestValue):]); len(end) > 0 {
		return reason + "; standard output ends: " + tail.Text(string(end))
	}
	return reason
}
