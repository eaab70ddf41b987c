// Package builtin serves the problems and solvers of flow/ through the plugin contract.
package builtin

import (
	"io"
	"slices"
	"sync"

	"github.com/solverfarm/solverfarm/flow/dimacs"
	"github.com/solverfarm/solverfarm/plugins"
)

var offers = sync.OnceValue(func() []offer {
	return []offer{maxFlow().offer(), minCost().offer()}
})

// Plugin returns the built-in problems and their solvers.
func Plugin() plugins.Plugin {
	var plugin plugins.Plugin
	for _, o := range offers() {
		plugin.Problems = append(plugin.Problems, o.problem)
		plugin.Solvers = append(plugin.Solvers, o.solvers...)
	}
	return plugin
}

// Detect tells an input's problem from its p line. The instance is then one call of read away.
func Detect(r *dimacs.Reader) (problem plugins.Problem, read func() (plugins.Instance, error), err error) {
	header, err := r.Header()
	if err != nil {
		return plugins.Problem{}, nil, err
	}
	var known []string
	for _, o := range offers() {
		if slices.Contains(o.formats, header.Problem) {
			return o.problem, func() (plugins.Instance, error) { return o.read(r) }, nil
		}
		known = append(known, o.formats...)
	}
	return plugins.Problem{}, nil, r.Errorf("the problem is %.32q: want one of %q", header.Problem, known)
}

// FlowWriter is an engine that can write its flow as a DIMACS solution, after an optimal Answer.
type FlowWriter interface {
	WriteFlow(w io.Writer) error
}

// CutWriter is an engine that can write its minimum cut, after an optimal Answer.
type CutWriter interface {
	WriteCut(w io.Writer) error
}

// Shifter is an engine whose instance may differ from its file by a constant, as one read from a
// .bbk file with negative terminal capacities does. Its Answer is for the instance, which is what
// other solvers are given.
type Shifter interface {
	// FileObjective is the optimum of the file's own network, after an optimal Answer.
	FileObjective() string
}
