// Package usage marks errors that the user can fix by changing the command line or an input file.
package usage

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/agnivade/levenshtein"
)

type mistake struct{ error }

func (m mistake) Unwrap() error { return m.error }

// Errorf returns an error that the command reports with exit status 2.
func Errorf(format string, args ...any) error {
	return mistake{fmt.Errorf(format, args...)}
}

// Mark marks err as the user's to fix. It keeps nil.
func Mark(err error) error {
	if err == nil {
		return nil
	}
	return mistake{err}
}

// Is reports whether err, or an error that it wraps, is the user's to fix.
func Is(err error) bool {
	return errors.As(err, &mistake{})
}

// Unknown says that name is no known thing of its kind, and suggests the nearest if it could be what was meant.
func Unknown(kind, name string, known []string) error {
	if len(known) == 0 {
		return Errorf("unknown %s %q: there are none", kind, name)
	}
	nearest, least := "", math.MaxInt
	written := strings.ToLower(name)
	for _, candidate := range known {
		meant := strings.ToLower(candidate)
		distance := levenshtein.ComputeDistance(written, meant)
		isTypo := distance <= max(2, len(written)/3) && distance < len(written)
		isPart := strings.HasPrefix(meant, written) || len(meant) > 2 && strings.Contains(written, meant)
		winsTie := distance == least && strings.HasPrefix(written, meant)
		if (isTypo || isPart) && (distance < least || winsTie) {
			nearest, least = candidate, distance
		}
	}
	const longestList = 50
	list := strings.Join(known[:min(len(known), longestList)], ", ")
	if len(known) > longestList {
		list += fmt.Sprintf(" and %d more", len(known)-longestList)
	}
	if nearest == "" {
		return Errorf("unknown %s %q (known: %s)", kind, name, list)
	}
	return Errorf("unknown %s %q: did you mean %q? (known: %s)", kind, name, nearest, list)
}
