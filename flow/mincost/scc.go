package mincost

import "github.com/solverfarm/solverfarm/flow"

// SCC is the cycle cancelling algorithm (Klein 1967): from a feasible flow, cancel any
// negative cycle that Bellman-Ford finds, until there is none. The search keeps its labels from one
// cycle to the next instead of starting again.
func SCC() Algorithm {
	return Algorithm{
		Name: "scc", Summary: "simple cycle cancelling",
		Counters: []string{"cycles", "node_scans"},
		files:    []string{"onlinks.go", "scc.go", "feasible.go"},
		method:   func() method { return onLinks{new(simpleCancelling)} },
	}
}

type simpleCancelling struct {
	router    router
	search    labeller
	cancelled int64
}

func (c *simpleCancelling) footprint() flow.Footprint { return flow.Footprint{PerNode: 48} }

func (c *simpleCancelling) reserve(g *residual) error {
	c.router.reserve(g)
	c.search.reserve(g)
	c.cancelled = 0
	return nil
}

func (c *simpleCancelling) counters() []int64 {
	return []int64{c.cancelled, c.search.nodeScans}
}

func (c *simpleCancelling) run(g *residual) error {
	err := c.router.route(g)
	if err != nil {
		return err
	}
	c.search.begin(1, 0)
	for {
		found, err := c.search.findCycle(g)
		if !found {
			copy(g.potential, c.search.label)
			return err
		}
		g.cancel(c.search.cycle)
		c.cancelled++
	}
}
