package command

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"

	"github.com/solverfarm/solverfarm/internal/lazy"
	"github.com/solverfarm/solverfarm/internal/tail"
	"github.com/solverfarm/solverfarm/results/runlog"
)

const (
	// lineEnds includes the carriage return with which progress displays overwrite a line.
	lineEnds = "\r\n"
	// longestValue bounds what a pattern may capture.
	longestValue = 200
)

// numberRest is what shows that a capture stopped inside a number: 1 of 1.5, 1,024 or 1e-05.
var numberRest = lazy.Regexp(`^(\d|,\d|\.0*[1-9]|(\.0*)?[eE][-+]?\d)[-+.,\deE]*`)

// pattern finds a value, or just a line, in what a solver prints. A nil pattern finds nothing.
type pattern struct {
	name       string
	expression *regexp.Regexp
	keywords   keywords
}

// source is a stream or an output file, as patterns see it.
type source struct {
	name   string
	isFile bool
	runlog.Output
}

// match is a value and where it was found.
type match struct {
	value string
	// err says that the pattern did not capture the value properly.
	err    error
	source *source
	line   []byte
	start  int
}

// String names and quotes the line.
func (m *match) String() string {
	number := bytes.Count(m.source.Text[:m.start], []byte{'\n'}) + 1
	return fmt.Sprintf("line %d of %s: %s", number, m.source.name, tail.Text(string(m.line[:min(len(m.line), longestValue)])))
}

// last returns the last value in the first of the sources that has one, or nil.
func (p *pattern) last(sources []*source) *match { return p.search(sources, p.capture) }

// line returns a line that matches, or nil.
func (p *pattern) line(sources []*source) *match {
	return p.search(sources, func(line []byte) *match {
		if matching := p.matching(line); matching != nil {
			return &match{line: matching}
		}
		return nil
	})
}

func (p *pattern) search(sources []*source, inLine func(line []byte) *match) *match {
	for _, source := range sources {
		if !p.mayMatch(source.Text) {
			continue
		}
		for rest := source.Text; len(rest) > 0; {
			start := bytes.LastIndexAny(rest, lineEnds) + 1
			if found := inLine(rest[start:]); found != nil {
				found.source, found.start = source, start
				return found
			}
			rest = rest[:max(0, start-1)]
		}
	}
	return nil
}

// mayMatch rules out most text far sooner than the expression could.
func (p *pattern) mayMatch(text []byte) bool {
	return p != nil && len(text) > 0 && (p.keywords.allow(text) || bytes.IndexByte(text, '\x1b') >= 0)
}

// matching returns the line as the expression matches it, or nil.
func (p *pattern) matching(line []byte) []byte {
	if !p.mayMatch(line) {
		return nil
	}
	line = runlog.Plain(line)
	if p.expression.Match(line) {
		return line
	}
	trimmed := bytes.TrimRight(line, " \t")
	if len(trimmed) < len(line) && p.expression.Match(trimmed) {
		return trimmed
	}
	return nil
}

// capture returns the last value in a line, or nil.
func (p *pattern) capture(line []byte) *match {
	line = p.matching(line)
	if line == nil {
		return nil
	}
	matches := p.expression.FindAllSubmatchIndex(line, -1)
	spans := matches[len(matches)-1]
	start, end := filledGroup(spans)
	if end-start > longestValue {
		return &match{line: line, err: fmt.Errorf("the %s pattern captures %d bytes, and at most %d are allowed", p.name, end-start, longestValue)}
	}
	found := &match{line: line, value: strings.TrimSpace(tail.Text(string(line[start:end])))}
	if found.value == "" {
		return nil
	}
	if last := line[end-1]; end == spans[1] && '0' <= last && last <= '9' {
		if rest := numberRest().Find(line[end:min(len(line), end+longestValue)]); rest != nil {
			found.err = fmt.Errorf("the %s pattern '%s' captures only %q of %q: widen its group, or match what follows the number",
				p.name, p.expression, found.value, found.value+string(rest))
		}
	}
	return found
}

// filledGroup returns the span of the first group that captured something. Each alternative may have its own.
func filledGroup(spans []int) (start, end int) {
	for i := 2; i < len(spans); i += 2 {
		if spans[i] < spans[i+1] {
			return spans[i], spans[i+1]
		}
	}
	return 0, 0
}

// missing explains that nothing matches.
func (p *pattern) missing() string {
	return fmt.Sprintf("printed nothing that matches the %s pattern '%s'", p.name, p.expression)
}

// compiler makes patterns, and keeps the first error.
type compiler struct{ err error }

// line returns nil for an empty expression.
func (c *compiler) line(name, expression string) *pattern {
	if expression == "" || c.err != nil {
		return nil
	}
	compiled, err := regexp.Compile(expression)
	if err != nil {
		c.err = fmt.Errorf("%s: %w", name, err)
		return nil
	}
	return &pattern{name, compiled, keywordsOf(expression)}
}

// value is line for a pattern that has to capture something.
func (c *compiler) value(name, expression string) *pattern {
	p := c.line(name, expression)
	if p != nil && p.expression.NumSubexp() == 0 {
		c.err = fmt.Errorf("%s: '%s' needs a group in parentheses", name, expression)
	}
	return p
}
