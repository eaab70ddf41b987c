// Package lazy puts off work that would otherwise slow the start of every command and plugin process.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp returns a function that compiles a constant pattern at its first call.
func Regexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
