package command

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/solverfarm/solverfarm/plugins/host"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

const instancePlaceholder = "{instance}"

// program is a command line with placeholders, and this slot's own copy of its declared files.
type program struct {
	arguments     []string
	links         map[string]string
	files         *copies
	namesInstance bool
}

func newProgram(config *farmpb.Program, dir string) *program {
	p := &program{arguments: slices.Clone(config.Arguments), links: map[string]string{}, files: newCopies(dir)}
	p.arguments[0] = cmp.Or(p.arguments[0], host.Self())
	for name, original := range config.Links {
		// Under their whole paths neighbours stay neighbours, as a script and its modules need.
		p.links[name] = p.files.add(original, original)
		for i, argument := range p.arguments {
			if argument == original {
				p.arguments[i] = p.links[name]
			}
		}
	}
	p.namesInstance = slices.ContainsFunc(p.arguments[1:], func(a string) bool { return strings.Contains(a, instancePlaceholder) })
	return p
}

// task fills in the placeholders, given as pairs of placeholder and value. Earlier pairs win.
func (p *program) task(instance string, pairs ...string) (task, error) {
	t := task{arguments: slices.Clone(p.arguments), links: p.links}
	pairs = append([]string{instancePlaceholder, instance}, pairs...)
	for i, argument := range t.arguments[1:] {
		if strings.Contains(argument, "{") && p.files.originals[argument] == "" {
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

// taskOn is task for a loaded instance, as it was before any program had it.
func (p *program) taskOn(input *instance, pairs ...string) (task, error) {
	if err := input.files.restore(); err != nil {
		return task{}, err
	}
	return p.task(input.path, pairs...)
}

// instance is this slot's commands' own copy of an input.
type instance struct {
	path  string
	files *copies
}

func newInstance(original, dir string) *instance {
	files := newCopies(dir)
	return &instance{path: files.add(original, filepath.Base(original)), files: files}
}

// decimal never uses an exponent, which a program that wants an integer would misread.
func decimal(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }
