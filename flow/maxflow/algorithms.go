// Package maxflow finds maximum flows and minimum cuts, and checks them.
//
// [Solve] is all that most programs need. A [Solver] is for timing an algorithm, or for solving
// many networks in the same memory.
package maxflow

import (
	"context"
	"embed"

	"github.com/solverfarm/solverfarm/flow"
)

//go:embed *.go
var sources embed.FS

// Algorithms lists the solvers. The first is the default.
func Algorithms() []Algorithm {
	return []Algorithm{Surge(), HiPR(), Pseudoflow(), PAR(), P2R(), Dinic(), BK(), EIBFS()}
}

// Solve finds a maximum flow and a minimum cut with the default algorithm.
func Solve(ctx context.Context, net *flow.Network) (Solution, error) {
	solver := Algorithms()[0].NewSolver()
	err := solver.Load(net)
	if err != nil {
		return nil, err
	}
	err = solver.Solve(func() bool { return ctx.Err() != nil })
	if err != nil {
		return nil, context.Cause(ctx)
	}
	return solver.Solution(), nil
}

// Version changes with the algorithm's source code. It is computed on each call.
func (a Algorithm) Version() string {
	return flow.SourceVersion(sources, a.sourceFiles()...)
}

func (a Algorithm) sourceFiles() []string {
	return append([]string{"solver.go", "graph.go", "layout.go", "load.go", "complete.go", "scan.go"}, a.files...)
}
