package jobs

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

var placeholderForm = regexp.MustCompile(`\{([A-Za-z_]\w*)\}`)

// placeholders lists the names in braces, each once, in order.
func placeholders(arguments []string) []string {
	var names []string
	for _, argument := range arguments {
		for _, match := range placeholderForm.FindAllStringSubmatch(argument, -1) {
			if !slices.Contains(names, match[1]) {
				names = append(names, match[1])
			}
		}
	}
	return names
}

var lonePlaceholder = regexp.MustCompile(`^(?:[-\w]+=)?\{([A-Za-z_]\w*)\}$`)

// checkPlaceholders refuses misspelt ones, and unknown ones that stand alone. Other braces may belong to the program.
func checkPlaceholders(arguments []string, known ...string) error {
	for _, name := range placeholders(arguments) {
		for _, candidate := range known {
			if !slices.Contains(known, name) && levenshtein.ComputeDistance(strings.ToLower(name), candidate) <= len(candidate)/4 {
				return fmt.Errorf("unknown placeholder {%s}: did you mean {%s}?", name, candidate)
			}
		}
	}
	for _, argument := range arguments {
		if match := lonePlaceholder.FindStringSubmatch(argument); match != nil && !slices.Contains(known, match[1]) {
			return fmt.Errorf("the placeholder {%s} has no value: give it one under [settings], or write { %[1]s } if the braces are the program's", match[1])
		}
	}
	return nil
}
