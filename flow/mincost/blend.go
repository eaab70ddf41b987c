package mincost

import (
	"errors"
	"slices"

	"github.com/solverfarm/solverfarm/flow"
)

// Blend is the default, made only to be fast. It looks at the supplies and at a sample of the arcs,
// and runs [NS], [CS2] or [SSP]. If SSP turns out to be slow, NS takes over.
// The time of the choice is part of the solve.
func Blend() Algorithm {
	return Algorithm{
		Name: "blend", Summary: "network simplex, cost scaling or shortest paths, by the look of the network",
		Counters: []string{"pivots", "relabels", "augmentations"},
		files:    slices.Concat([]string{"blend.go", "blend_choice.go"}, simplexFiles, costScalingFiles, shortestPathsFiles),
		method:   func() method { return new(blend) },
	}
}

// scansPerNode is the work after which shortest paths have taken about as long as network simplex would.
const scansPerNode = 32

type blend struct {
	simplex simplex
	scaling costScaling
	paths   shortestPaths
	// planned is the choice that Load makes, so that it builds only what will be used.
	planned choice
}

func (b *blend) plan(p *problem) flow.Footprint {
	b.planned = choose(p)
	switch b.planned {
	case byScaling:
		return onLinks{&b.scaling}.plan(p)
	case byPaths:
		return onLinks{&b.paths}.plan(p).Plus(b.simplex.plan(p))
	}
	return b.simplex.plan(p)
}

func (b *blend) reserve(g *residual) error {
	b.simplex.pivots, b.scaling.relabels, b.paths.augmentations = 0, 0, 0
	switch b.planned {
	case byScaling:
		return onLinks{&b.scaling}.reserve(g)
	case byPaths:
		return errors.Join(onLinks{&b.paths}.reserve(g), b.simplex.reserve(g))
	}
	return b.simplex.reserve(g)
}

// run makes the same choice again, so that choosing is timed.
func (b *blend) run(g *residual) error {
	switch choose(&g.problem) {
	case byScaling:
		return onLinks{&b.scaling}.run(g)
	case byPaths:
		b.paths.scanLimit = scansPerNode * int64(g.nodes)
		err := onLinks{&b.paths}.run(g)
		if !errors.Is(err, errScanLimit) {
			return err
		}
		g.setExcesses()
	}
	return b.simplex.run(g)
}

func (b *blend) counters() []int64 {
	return []int64{b.simplex.pivots, b.scaling.relabels, b.paths.augmentations}
}
