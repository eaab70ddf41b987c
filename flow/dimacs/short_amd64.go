//go:build !purego

package dimacs

import (
	"golang.org/x/sys/cpu"

	"github.com/solverfarm/solverfarm/flow"
)

// shortArcs does the work of plainArcs with vector instructions, for as long as the lines have at most 32 bytes, single
// spaces, and nodes of at most 8 digits. It returns the arcs and bytes that it has taken.
func shortArcs(text []byte, arcs []flow.Arc) (count, used int) {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasBMI1 || len(arcs) == 0 {
		return 0, 0
	}
	return shortArcsAVX2(&text[0], &arcs[0], len(arcs))
}

//go:noescape
func shortArcsAVX2(text *byte, arcs *flow.Arc, lines int) (count, used int)
