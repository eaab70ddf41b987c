package command

import (
	"slices"
	"strconv"
	"strings"

	"github.com/solverfarm/solverfarm/proto/farmpb"
)

const instancePlaceholder = "{instance}"

// program is a command line with placeholders.
type program struct {
	arguments     []string
	links         map[string]string
	files         *copies
	namesInstance bool
}

// newProgram points a command line at this slot's own copies of the sweep's files.
func newProgram(config *farmpb.Program, files *copies) *program {
	p := &program{links: map[string]string{}, files: files}
	for i, argument := range config.Arguments {
		p.arguments = append(p.arguments, files.pathOf(argument))
		p.namesInstance = p.namesInstance || i > 0 && !files.holds(p.arguments[i]) && strings.Contains(argument, instancePlaceholder)
	}
	for name, original := range config.Links {
		p.links[name] = files.pathOf(original)
	}
	return p
}

// task fills in the placeholders, given as pairs of placeholder and value. Earlier pairs win.
func (p *program) task(instance string, pairs ...string) (task, error) {
	t := task{arguments: slices.Clone(p.arguments), links: p.links}
	pairs = append([]string{instancePlaceholder, instance}, pairs...)
	for i, argument := range t.arguments[1:] {
		if strings.Contains(argument, "{") && !p.files.holds(argument) {
			t.arguments[i+1] = substitute(argument, pairs)
		}
	}
	if !p.namesInstance {
		t.stdin = instance
	}
	return t, p.files.restore()
}

func substitute(argument string, pairs []string) string {
	if at := slices.Index(pairs, argument); at >= 0 && at%2 == 0 {
		return pairs[at+1] // The usual case, without the cost of building a Replacer.
	}
	return strings.NewReplacer(pairs...).Replace(argument)
}

// mentions reports whether the program is given a placeholder.
func (p *program) mentions(placeholder string) bool {
	return slices.ContainsFunc(p.arguments, func(argument string) bool { return strings.Contains(argument, placeholder) })
}

// decimal never uses an exponent, which a program that wants an integer would misread.
func decimal(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }
