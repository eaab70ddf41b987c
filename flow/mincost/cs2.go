package mincost

import (
	"errors"
	"math/bits"

	"github.com/solverfarm/solverfarm/flow"
	"github.com/solverfarm/solverfarm/flow/internal/memory"
)

// CS2 is the cost scaling algorithm with first-in first-out push and relabel (Goldberg 1997),
// with that paper's global price updates, price refinement and push look-ahead.
//
// Departures: ε and the factor on the costs are powers of two, so that distances need no division;
// price refinement is a label-correcting search; a phase with ε below one unit of cost is followed by
// an exact test of optimality; and no arcs are fixed.
func CS2() Algorithm {
	return Algorithm{
		Name: "cs2", Summary: "cost scaling with push and relabel",
		Counters: []string{"phases", "pushes", "relabels", "price_updates", "price_refinements"},
		files:    []string{"cs2.go", "buckets.go", "scaling.go"},
		method:   func() method { return new(costScaling) },
	}
}

type costScaling struct {
	// scale multiplies the costs. It exceeds the number of nodes, so a flow is optimal at ε = 1.
	scale, epsilon int64
	active         queue
	// current is the place of a node's first link that may be admissible.
	current []int32
	buckets buckets
	refiner labeller

	phases, pushes, relabels, updates, refinements int64
}

var (
	epsilonBits = 4
	updN        = 10
	updA        = 30
	lookAhead   = 1
	slackK      = 1
	firstK      = 0
)

var errPriceOverflow = errors.New("mincost: the prices have left the range of 64 bits")

func (c *costScaling) reserve(g *residual) error {
	c.active.reserve(g.nodes)
	c.current = memory.Zeroed(c.current, g.nodes)
	c.buckets.reserve(g.nodes, (1<<epsilonBits+2)*g.nodes+1)
	c.refiner.reserve(g)
	c.phases, c.pushes, c.relabels, c.updates, c.refinements = 0, 0, 0, 0, 0
	c.scale = 1 << bits.Len(uint(g.nodes))
	return checkScalable(g, c.scale)
}

func (c *costScaling) counters() []int64 {
	return []int64{c.phases, c.pushes, c.relabels, c.updates, c.refinements}
}

func (c *costScaling) run(g *residual) error {
	c.epsilon = c.scale << bits.Len64(uint64(g.extent.Cost)) >> firstK
	for {
		c.epsilon = max(c.epsilon>>epsilonBits, 1)
		refined, err := c.refinePrices(g)
		if err == nil && !refined {
			err = c.refineFlow(g)
		}
		if err != nil {
			return err
		}
		if c.epsilon <= c.scale/2 || c.epsilon == 1 {
			if optimal, err := c.refiner.certify(g, g.potential, c.scale); optimal || err != nil {
				return err
			}
		}
	}
}

// refinePrices tries to make the flow ε-optimal by changing prices alone.
func (c *costScaling) refinePrices(g *residual) (bool, error) {
	if c.phases == 0 {
		return false, nil
	}
	copy(c.refiner.label, g.potential)
	c.refiner.begin(c.scale, c.epsilon)
	if found, err := c.refiner.findCycle(g); found || err != nil {
		return false, err
	}
	copy(g.potential, c.refiner.label)
	c.refinements++
	return true, nil
}

// refineFlow is one phase: it ends with a feasible, ε-optimal flow.
func (c *costScaling) refineFlow(g *residual) error {
	if c.phases++; c.phases > 1 || g.negativeCosts {
		count, err := g.saturateNegative(c.scale, c.epsilon*int64(slackK), 1)
		if c.pushes += count; err != nil {
			return err
		}
	}
	for v, excess := range g.excess {
		if excess > 0 {
			c.active.push(int32(v))
		}
	}
	for due := c.relabels; c.active.len() > 0; {
		if c.relabels >= due {
			if err := c.updatePrices(g); err != nil {
				return err
			}
			due = c.relabels + int64(g.nodes*updN/10+updA*c.active.len()/10) + 1
		}
		v := c.active.pop()
		if err := c.discharge(g, v, due); err != nil {
			return err
		}
	}
	return nil
}

// discharge pushes from v, relabelling it as needed, until its excess is gone.
func (c *costScaling) discharge(g *residual, v int32, due int64) error {
	for g.excess[v] > 0 {
		if c.relabels > due+int64(g.nodes) {
			c.active.push(v)
			break
		}
		if g.poller.Spend(16) {
			return flow.ErrStopped
		}
		if !c.advance(g, v) && !c.relabel(g, v) {
			return errNoFlow
		}
		l := g.links[c.current[v]]
		// Look ahead: a node that could only push the flow back is relabelled first.
		if lookAhead == 1 && g.excess[l.head] >= 0 && !c.advance(g, l.head) && c.relabel(g, l.head) &&
			l.cost*c.scale+g.potential[v] >= g.potential[l.head] {
			continue
		}
		c.pushes++
		if g.send(v, l, min(g.excess[v], g.halves[l.half].room)) {
			c.active.push(l.head)
		}
	}
	return nil
}

// advance moves v's current link on to an admissible one, if there is one.
func (c *costScaling) advance(g *residual, v int32) bool {
	links, price, scale := g.links[:g.spans[v].closed], g.potential, c.scale
	own := price[v]
	for at := int(c.current[v]); at < len(links); at++ {
		if links[at].cost*scale+own < price[links[at].head] {
			c.current[v] = int32(at)
			return true
		}
	}
	return false
}

// relabel lowers v's price as far as ε-optimality allows. It fails if v has no open link.
func (c *costScaling) relabel(g *residual, v int32) bool {
	links, price, scale := g.openLinks(v), g.potential, c.scale
	if len(links) == 0 {
		return false
	}
	highest := int64(-infinity)
	for _, l := range links {
		highest = max(highest, price[l.head]-l.cost*scale)
	}
	price[v] = highest - c.epsilon
	c.current[v] = g.spans[v].first
	c.relabels++
	return c.advance(g, v)
}

// updatePrices lowers every price by ε times the node's distance to a deficit, where a link's length
// is the number of such steps that make it admissible. The search stops once it has met all excess.
func (c *costScaling) updatePrices(g *residual) error {
	c.updates++
	b := &c.buckets
	b.reset()
	for v, excess := range g.excess {
		if excess < 0 {
			b.lower(int32(v), 0)
		}
	}
	price, scale, shift := g.potential, c.scale, bits.TrailingZeros64(uint64(c.epsilon))&63
	waiting := c.active.len()
	for v := b.pop(); v != none; v = b.pop() {
		if g.excess[v] > 0 {
			if waiting--; waiting == 0 {
				break
			}
		}
		links, own, next := g.allLinks(v), price[v], int64(b.level)+1
		for _, l := range links {
			rank := next + (price[l.head]-l.cost*scale-own)>>shift
			if rank >= next-1 && rank < int64(b.rank[l.head]) && g.halves[l.half^1].room > 0 {
				b.lower(l.head, int32(rank))
			}
		}
		if g.poller.Spend(len(links) + 4) {
			return flow.ErrStopped
		}
	}
	if waiting > 0 {
		if routable, err := g.measureDistances(); err != nil {
			return err
		} else if !routable {
			return errNoFlow
		}
	}
	for v := range price {
		price[v] -= int64(min(b.rank[v], b.level)) << shift
		c.current[v] = g.spans[v].first
		if price[v] < labelFloor {
			return errPriceOverflow
		}
	}
	return nil
}
