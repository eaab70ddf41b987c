// Package flow holds what its subpackages share: the networks that they read, generate,
// describe and solve, and the means to stop a solver early.
//
// No function changes a network that it is given, so goroutines may share one. Reading and checking a large network, loading
// one for maximum flow, and solving a large picture use up to four cores, and never more than GOMAXPROCS. What does not fit
// in the memory that the machine, a control group or a ulimit leaves is refused with an error.
//
// Nodes count from 0 and all numbers are whole. A file with fractions is scaled by a power of ten, and its [Notation]
// gives answers back in the file's terms.
//
// # Adding a solver or a generator
//
// Write one file with a function that returns an Algorithm or a Generator, and add it to maxflow.Algorithms,
// mincost.Algorithms, generate.MaxFlow or generate.MinCost. The commands, sweeps and property tests then have it. A
// generator also needs a golden hash in its package's test.
//
// Its files field lists the source files that it uses, and a test fails if one is left out. Its version is a hash of their
// tokens, so a sweep measures a solver again when its code changes, but not when a comment or another solver does.
//
// The inner loops index their arrays without bounds checks. While you work on them, bring the checks back:
//
//	go test -tags boundscheck ./flow/...
package flow
