// Package features describes a network by numbers that are cheap to compute and that tell which
// solver will do well on it.
package features

import (
	"embed"

	"github.com/solverfarm/solverfarm/flow"
)

//go:embed *.go
var sources embed.FS

// Footprint is the most memory that computing any set takes, beside the network's.
var Footprint = flow.Footprint{PerNode: 160, PerArc: 40}

// Set is a list of features of networks of type N.
type Set[N any] struct {
	Name, Summary string
	// Columns names the features, without the "feature_" that a table puts before them.
	Columns []string

	// files lists the source of the set; set.go goes without saying.
	files   []string
	compute func(net N) []float64
}

// Compute returns a value for each column: NaN where the feature is undefined. The network must be valid.
func (s Set[N]) Compute(net N) []float64 {
	return s.compute(net)
}

// Version changes with the set's source code. It is computed on each call.
func (s Set[N]) Version() string {
	return flow.SourceVersion(sources, s.sourceFiles()...)
}

func (s Set[N]) sourceFiles() []string {
	return append([]string{"set.go"}, s.files...)
}
