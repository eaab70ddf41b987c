// Package mincost solves minimum-cost flow problems by seven algorithms and a blend of them, and certifies the answers.
//
// Solve does everything in one call. A Solver keeps loading, solving and reading the answer apart,
// so that the algorithm alone can be timed, and reuses its memory from one network to the next.
package mincost

import (
	"cmp"
	"context"
	"embed"

	"github.com/solverfarm/solverfarm/flow"
)

//go:embed *.go
var sources embed.FS

// Algorithms lists the solvers. The first is the default.
func Algorithms() []Algorithm {
	return []Algorithm{Blend(), NS(), CS2(), SSP(), CAS(), SCC(), MMCC(), CAT()}
}

// Solve returns the default algorithm's solution, once it has passed [Check].
func Solve(ctx context.Context, net *flow.CostNetwork) (*Solution, error) {
	solver := Algorithms()[0].NewSolver()
	err := solver.Load(net)
	if err != nil {
		return nil, err
	}
	err = solver.Solve(func() bool { return ctx.Err() != nil })
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	solution := *solver.Solution() // a copy, so that the solver's workspace can be freed
	err = Check(net, &solution)
	if err != nil {
		return nil, err
	}
	return &solution, nil
}

// Version changes with the algorithm's source code. It is computed on each call.
func (a Algorithm) Version() string {
	return flow.SourceVersion(sources, a.sourceFiles()...)
}

func (a Algorithm) sourceFiles() []string {
	return append([]string{"solver.go", "problem.go", "residual.go", "labeller.go", "queue.go"}, a.files...)
}
