package mincost

import (
	"errors"

	"github.com/solverfarm/solverfarm/flow"
)

// linkMethod is an algorithm that works on the residual network's links. It sees only balanced
// supplies, finite capacities, lower bounds of zero and no loops.
type linkMethod interface {
	// footprint is that of its workspace.
	footprint() flow.Footprint
	reserve(g *residual) error
	// run leaves an optimal flow in the rooms, and its potentials. Otherwise it returns
	// flow.ErrStopped, or errNoFlow with excess left on nodes that can reach no deficit.
	run(g *residual) error
	counters() []int64
}

// onLinks makes a method of a linkMethod.
type onLinks struct{ linkMethod }

func (m onLinks) plan(*problem) flow.Footprint { return linksFootprint.Plus(m.footprint()) }

func (m onLinks) reserve(g *residual) error {
	g.buildLinks()
	return m.linkMethod.reserve(g)
}

func (m onLinks) run(g *residual) error {
	err := g.setRooms()
	if err != nil {
		return err
	}
	err = m.linkMethod.run(g)
	switch {
	case errors.Is(err, errNoFlow):
		return g.findCut()
	case err != nil:
		return err
	}
	for i := range g.flow {
		g.flow[i] = g.halves[2*i+1].room
	}
	for i := 0; g.extent.Forced && i < len(g.flow); i++ {
		g.flow[i] += g.forcedFlow(&g.net.Arcs[i])
	}
	return nil
}

// findCut lists the nodes that can reach no deficit, and returns errNoFlow unless it is stopped.
func (g *residual) findCut() error {
	_, err := g.measureDistances()
	if err != nil {
		return err
	}
	for v, hops := range g.hops {
		if hops == unreachable {
			g.cut = append(g.cut, int32(v))
		}
	}
	return errNoFlow
}
