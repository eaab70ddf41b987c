package command

import (
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/solverfarm/solverfarm/plugins/trace"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

const instancePlaceholder = "{instance}"

// program is a command line and an environment, with placeholders.
type program struct {
	arguments, environment []string
	// secrets are variables that have no placeholders.
	secrets       []string
	links         map[string]string
	files         *copies
	namesInstance bool
	// known returns what its trial run has found.
	known func() trace.Known
}

// newProgram points a command line at this slot's own copies of the sweep's files.
func newProgram(config *farmpb.Program, files *copies, watching *farmpb.Watching) *program {
	p := &program{links: map[string]string{}, files: files}
	p.known = sync.OnceValue(func() trace.Known { return knownOf(watching, config.Recipe) })
	for _, argument := range config.Arguments {
		p.arguments = append(p.arguments, files.redirect(argument))
	}
	for _, entry := range config.Environment {
		p.environment = append(p.environment, files.redirect(entry))
	}
	for _, secret := range config.Secrets {
		p.secrets = append(p.secrets, string(secret))
	}
	for name, original := range config.Links {
		target := files.redirect(original)
		p.links[name] = target
		// Python would otherwise cache a linked module in the run's own folder, which the next run does not see.
		if cacheOf(name) != "" && cacheOf(target) != "" && files.originals[target] != "" && config.Links[cacheOf(name)] == "" {
			p.links[cacheOf(name)] = cacheOf(target)
		}
	}
	p.namesInstance = p.mentions(instancePlaceholder)
	return p
}

// task fills in the placeholders, given as pairs of placeholder and value. Earlier pairs win.
func (p *program) task(instance string, pairs ...string) (task, error) {
	pairs = append([]string{instancePlaceholder, instance}, pairs...)
	t := task{
		arguments:   append([]string{p.arguments[0]}, p.filled(p.arguments[1:], pairs)...),
		environment: append(p.filled(p.environment, pairs), p.secrets...),
		links:       p.links,
		known:       p.known(),
	}
	if !p.namesInstance {
		t.stdin = instance
	}
	return t, p.files.restore()
}

func (p *program) filled(texts, pairs []string) []string {
	texts = slices.Clone(texts)
	for i, text := range texts {
		if p.mayHavePlaceholders(text) {
			texts[i] = substitute(text, pairs)
		}
	}
	return texts
}

// mayHavePlaceholders is false for the path of a file, in which braces are only characters.
func (p *program) mayHavePlaceholders(text string) bool {
	return strings.Contains(text, "{") && !p.files.holds(text) && !p.files.holds(text[strings.LastIndex(text, "=")+1:])
}

func substitute(argument string, pairs []string) string {
	if at := slices.Index(pairs, argument); at >= 0 && at%2 == 0 {
		return pairs[at+1] // The usual case, without the cost of building a Replacer.
	}
	return strings.NewReplacer(pairs...).Replace(argument)
}

// mentions reports whether the program is given a placeholder.
func (p *program) mentions(placeholder string) bool {
	return slices.ContainsFunc(slices.Concat(p.arguments[1:], p.environment), func(text string) bool {
		return strings.Contains(text, placeholder) && p.mayHavePlaceholders(text)
	})
}

// decimal never uses an exponent, which a program that wants an integer would misread.
func decimal(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }
