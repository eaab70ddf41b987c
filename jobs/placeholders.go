package jobs

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/solverfarm/solverfarm/internal/lazy"
	"github.com/solverfarm/solverfarm/jobs/sweep"
)

// The placeholders that the farm fills in, besides those of companions.
var (
	runPlaceholders       = []string{"instance", "seed", "timeout", "cores"}
	validatorPlaceholders = []string{"instance", "output", "outputs", "objective", "name"}
)

var placeholderForm = lazy.Regexp(`\{([A-Za-z_]\w*)\}`)

// placeholders lists the names in braces, each once, in order.
func placeholders(texts []string) []string {
	var names []string
	seen := map[string]bool{}
	for _, text := range texts {
		for _, match := range placeholderForm().FindAllStringSubmatch(text, -1) {
			if name := match[1]; !seen[name] {
				seen[name] = true
				names = append(names, name)
			}
		}
	}
	return names
}

// textsOf returns a program's texts that may hold placeholders: its arguments, and then its variables' values.
func textsOf(program sweep.Program) []string {
	texts := slices.Clone(program.Run)
	for _, variable := range slices.Sorted(maps.Keys(program.Env)) {
		texts = append(texts, program.Env[variable])
	}
	return texts
}

func mentions(texts []string, placeholder string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, "{"+placeholder+"}") })
}

// valuePlaceholder also covers the numbered placeholders of a setting that gives several arguments.
var valuePlaceholder = lazy.Regexp(`\{[\w.]+\}`)

// fillPlaceholders does not expand what it has put in.
func fillPlaceholders(text string, values map[string]string) string {
	return valuePlaceholder().ReplaceAllStringFunc(text, func(placeholder string) string {
		value, known := values[strings.Trim(placeholder, "{}")]
		if !known {
			return placeholder
		}
		return value
	})
}

var lonePlaceholder = lazy.Regexp(`^(?:[-\w]+=)?\{([A-Za-z_]\w*)\}$`)

// checkPlaceholders refuses misspelt ones, and unknown ones that stand alone. Other braces may belong to the program.
func checkPlaceholders(texts []string, known ...string) error {
	for _, name := range placeholders(texts) {
		if slices.Contains(known, name) {
			continue
		}
		for _, candidate := range known {
			if levenshtein.ComputeDistance(strings.ToLower(name), candidate) <= len(candidate)/4 {
				return fmt.Errorf("unknown placeholder {%s}: did you mean {%s}?", name, candidate)
			}
		}
	}
	for _, text := range texts {
		match := lonePlaceholder().FindStringSubmatch(text)
		if match != nil && !slices.Contains(known, match[1]) {
			return fmt.Errorf("the placeholder {%s} has no value: the known ones are {%s}. A solver's [settings] give it others; "+
				"write { %[1]s } if the braces are the program's", match[1], strings.Join(known, "}, {"))
		}
	}
	return nil
}
