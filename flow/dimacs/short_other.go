//go:build !amd64 || purego

package dimacs

import "github.com/solverfarm/solverfarm/flow"

// shortArcs leaves all lines to plainRows.
func shortArcs([]byte, []flow.Arc) (count, used int) { return 0, 0 }
