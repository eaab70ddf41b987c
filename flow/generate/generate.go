package generate

import (
	"embed"
	"fmt"

	"github.com/solverfarm/solverfarm/flow"
	"github.com/solverfarm/solverfarm/flow/internal/source"
)

//go:embed *.go
var sources embed.FS

// Version changes with the source files that decide which network the generator makes, and with no others.
// It is computed on each call.
func (g Generator[N]) Version() string {
	return source.Version("", sources, g.sourceFiles()...)
}

func (g Generator[N]) sourceFiles() []string {
	return append([]string{"generator.go", "random.go"}, g.files...)
}

// Size checks the values and tells how large the network would be, without building it.
func (g Generator[N]) Size(values Values) (Size, error) {
	_, size, err := g.check(values)
	return size, err
}

// Footprint is the memory of a network and of the work of making it.
func (g Generator[N]) Footprint() flow.Footprint {
	scratch := flow.Footprint{PerNode: 80, PerArc: g.scratchPerArc}
	var net N
	if _, costs := any(net).(*flow.CostNetwork); costs {
		return scratch.Plus(flow.CostNetworkFootprint)
	}
	return scratch.Plus(flow.NetworkFootprint)
}

// Generate builds a network. It refuses one for which there is no memory.
func (g Generator[N]) Generate(values Values, seed uint64) (N, error) {
	var none N
	values, size, err := g.check(values)
	if err != nil {
		return none, err
	}
	err = g.Footprint().Check(size.Nodes, size.Arcs)
	if err != nil {
		return none, fmt.Errorf("%s: %w", g.Name, err)
	}
	return g.build(values, size, newRandom(seed)), nil
}
