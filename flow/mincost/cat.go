package mincost

import (
	"math"

	"github.com/solverfarm/solverfarm/flow"
	"github.com/solverfarm/solverfarm/flow/internal/memory"
)

// CAT is the cancel-and-tighten algorithm (Goldberg and Tarjan 1989). From a feasible flow
// it alternates two steps. Cancel removes every cycle of admissible links, those of negative reduced
// cost. Tighten then moves the prices so that ε, the worst reduced cost, shrinks.
//
// Departures: the depth-first search uses no dynamic trees; prices are fixed-point numbers; and every
// √n-th tightening, or one that rounding has stalled, is exact, by way of a minimum mean cycle.
func CAT() Algorithm {
	return Algorithm{
		Name: "cat", Summary: "cancel and tighten",
		Counters: []string{"cycles", "tightenings", "node_scans"},
		files:    []string{"onlinks.go", "cat.go", "feasible.go", "meancycle.go", "scaling.go"},
		method:   func() method { return onLinks{new(cancelAndTighten)} },
	}
}

type cancelAndTighten struct {
	router router
	exact  meanSearch
	// price and epsilon are in units of 1/scale.
	price          []int64
	scale, epsilon int64
	// level is the length of the longest admissible path from a node, once the search has finished it.
	level []int32
	// current is the place of the link that the search is trying, and path its halves so far.
	current, path []int32

	cancelled, tightenings int64
}

// Levels of the nodes that the search has not finished.
const (
	unvisited = -1
	onPath    = -2
)

func (c *cancelAndTighten) footprint() flow.Footprint { return flow.Footprint{PerNode: 96} }

func (c *cancelAndTighten) reserve(g *residual) error {
	c.router.reserve(g)
	c.price = memory.Zeroed(c.price, g.nodes)
	c.level = memory.Zeroed(c.level, g.nodes)
	c.current = memory.Zeroed(c.current, g.nodes)
	c.path = memory.Zeroed(c.path, g.nodes)
	c.cancelled, c.tightenings = 0, 0
	return c.exact.reserve(g)
}

func (c *cancelAndTighten) counters() []int64 {
	return []int64{c.cancelled, c.tightenings, c.exact.labeller.nodeScans}
}

func (c *cancelAndTighten) run(g *residual) error {
	err := c.router.route(g)
	if err != nil {
		return err
	}
	c.scale = maxScaledPath / int64(g.nodes+1) / max(g.extent.Cost, 1)
	c.epsilon = g.extent.Cost * c.scale
	for period := max(5, int(math.Sqrt(float64(g.nodes)))); ; {
		for range period {
			err := c.cancel(g)
			if err != nil {
				return err
			}
			moved, err := c.tighten(g)
			if err != nil {
				return err
			}
			if !moved {
				break
			}
		}
		optimal, err := c.tightenExactly(g)
		if optimal || err != nil {
			return err
		}
	}
}

// cancel makes the admissible links acyclic, and finds the levels.
func (c *cancelAndTighten) cancel(g *residual) error {
	for v := range c.level {
		c.level[v], c.current[v] = unvisited, g.spans[v].first
	}
	for v := range int32(g.nodes) {
		if c.level[v] == unvisited {
			err := c.explore(g, v)
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// explore finishes start and all that it reaches. Every node below start is finished already.
func (c *cancelAndTighten) explore(g *residual, start int32) error {
	price, level, scale := c.price, c.level, c.scale
	c.path = c.path[:0]
	for v := start; ; {
		level[v] = onPath
		links, own := g.links[:g.spans[v].closed], price[v]
		at := int(c.current[v])
		for at < len(links) && (links[at].cost*scale+own >= price[links[at].head] || level[links[at].head] >= 0) {
			at++
		}
		if g.poller.Spend(2*(at-int(c.current[v])) + 4) {
			return flow.ErrStopped
		}
		c.current[v] = int32(at)
		if at < len(links) {
			c.path = append(c.path, links[at].half)
			v = links[at].head
			if level[v] == onPath {
				v = c.cancelCycle(g, v)
			}
			continue
		}
		level[v] = c.levelOf(g, v)
		if len(c.path) == 0 {
			return nil
		}
		v = g.halves[c.path[len(c.path)-1]].tail
		c.path = c.path[:len(c.path)-1]
	}
}

func (c *cancelAndTighten) levelOf(g *residual, v int32) (highest int32) {
	price, level, scale := c.price, c.level, c.scale
	for _, l := range g.openLinks(v) {
		admissible := int32((l.cost*scale + price[v] - price[l.head]) >> 63)
		highest = max(highest, (level[l.head]+1)&admissible)
	}
	return highest
}

// cancelCycle cancels the end of the path, from v round to v. It backs up to the first half that this
// fills, and returns its tail.
func (c *cancelAndTighten) cancelCycle(g *residual, v int32) int32 {
	start := len(c.path) - 1
	for g.halves[c.path[start]].tail != v {
		start--
	}
	g.cancel(c.path[start:])
	c.cancelled++
	for g.halves[c.path[start]].room > 0 {
		start++
	}
	for _, h := range c.path[start+1:] {
		c.level[g.halves[h].tail] = unvisited
	}
	v = g.halves[c.path[start]].tail
	c.path = c.path[:start]
	return v
}

// tighten raises each price by its level times a step. That lifts every admissible link by at least
// the step, which is the largest that leaves no other link below the new -ε.
func (c *cancelAndTighten) tighten(g *residual) (moved bool, err error) {
	price, level, scale := c.price, c.level, c.scale
	var worst int64
	step := c.epsilon
	for v := range int32(g.nodes) {
		links, own, ownLevel := g.openLinks(v), price[v], level[v]
		for _, l := range links {
			reduced := l.cost*scale + own - price[l.head]
			worst = min(worst, reduced)
			// In floating point because the product may pass 64 bits; any step is a valid one.
			if climb := int64(level[l.head] - ownLevel); float64(reduced+c.epsilon) < float64(step)*float64(climb+1) && climb > 0 {
				step = (reduced + c.epsilon) / (climb + 1)
			}
		}
		if g.poller.Spend(len(links) + 1) {
			return false, flow.ErrStopped
		}
	}
	if step <= 0 || -worst <= scale/int64(g.nodes+1) {
		return false, nil
	}
	c.tightenings++
	c.epsilon -= step
	for v := range price {
		price[v] += int64(level[v]) * step
	}
	return true, nil
}

// tightenExactly sets ε and the prices from a minimum mean cycle, or reports that the flow is optimal.
// It cancels that cycle too, so that rounding cannot prevent progress.
func (c *cancelAndTighten) tightenExactly(g *residual) (optimal bool, err error) {
	b := &c.exact.labeller
	copy(b.label, c.price)
	b.scale = c.scale
	found, err := c.exact.find(g)
	if !found || err != nil {
		copy(g.potential, b.label)
		return true, err
	}
	c.tightenings++
	ratio := float64(c.scale) / float64(b.scale)
	c.epsilon = int64(float64(-c.exact.cost)*ratio) + 1
	highest := int64(-infinity)
	for _, label := range b.label {
		highest = max(highest, label)
	}
	for v, label := range b.label {
		c.price[v] = int64(max(float64(label-highest)*ratio, -4*maxScaledPath))
	}
	g.cancel(c.exact.cycle)
	c.cancelled++
	return false, nil
}
