package mincost

import "github.com/solverfarm/solverfarm/flow"

// MMCC is the minimum mean cycle cancelling algorithm (Goldberg and Tarjan 1989): from a
// feasible flow, cancel a cycle of least mean cost, until that mean is not negative.
func MMCC() Algorithm {
	return Algorithm{
		Name: "mmcc", Summary: "minimum mean cycle cancelling",
		Counters: []string{"cycles", "cycles_seen", "node_scans"},
		files:    []string{"onlinks.go", "mmcc.go", "feasible.go", "meancycle.go", "scaling.go"},
		method:   func() method { return onLinks{new(meanCancelling)} },
	}
}

type meanCancelling struct {
	router    router
	search    meanSearch
	cancelled int64
}

func (c *meanCancelling) footprint() flow.Footprint { return flow.Footprint{PerNode: 52} }

func (c *meanCancelling) reserve(g *residual) error {
	c.router.reserve(g)
	c.cancelled = 0
	return c.search.reserve(g)
}

func (c *meanCancelling) counters() []int64 {
	return []int64{c.cancelled, c.search.improvements, c.search.labeller.nodeScans}
}

func (c *meanCancelling) run(g *residual) error {
	err := c.router.route(g)
	if err != nil {
		return err
	}
	for {
		found, err := c.search.find(g)
		if !found || err != nil {
			copy(g.potential, c.search.labeller.label)
			return err
		}
		g.cancel(c.search.cycle)
		c.cancelled++
	}
}
