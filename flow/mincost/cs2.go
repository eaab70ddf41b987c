package mincost

import (
	"errors"
	"math"
	"math/bits"
	"slices"

	"github.com/solverfarm/solverfarm/flow"
	"github.com/solverfarm/solverfarm/flow/internal/memory"
)

// CS2 is the cost scaling algorithm with first-in first-out push and relabel (Goldberg 1997), with
// that paper's global price updates, price refinement and push look-ahead.
//
// Departures: ε and the factor on the costs are powers of two, so that distances need no division.
// Look-ahead goes a few links deep, and follows the most negative link. Price refinement is a
// label-correcting search whose prices are kept even when it gives up. A phase with ε below one unit
// of cost is followed by an exact test of optimality. The first phase adapts its ε. No arcs are fixed.
func CS2() Algorithm {
	return Algorithm{
		Name: "cs2", Summary: "cost scaling with push and relabel",
		Counters: []string{"phases", "pushes", "relabels", "price_updates", "price_refinements", "cycles"},
		files:    costScalingFiles,
		method:   func() method { return onLinks{new(costScaling)} },
	}
}

var costScalingFiles = []string{"onlinks.go", "cs2.go", "priceupdate.go", "buckets.go", "scaling.go"}

const (
	// Each phase divides ε by 1<<epsilonBits.
	epsilonBits = 4
	// The first phase starts with ε smaller by 1<<headStartBits, and doubles it, up to the usual
	// value, after every patience price updates.
	headStartBits, patience = 3, 5
	// lookAhead is the length of the admissible path that is found before any push.
	lookAhead = 5
	// A node with more open links than this keeps its place among them, instead of seeking the best.
	manyLinks = 64
	// Price refinement may scan each node this often, and once more for every two relabels of the
	// last phase: the dearer a phase, the more it is worth to avoid one.
	refinementPasses = 3
)

var errPriceOverflow = errors.New("mincost: the prices have left the range of 64 bits")

type costScaling struct {
	// scale multiplies the costs. It exceeds the number of nodes, so a flow is optimal at ε = 1.
	scale, epsilon int64
	active         queue
	nodes          []scalingNode
	buckets        buckets
	refiner        labeller
	// lastRelabels counts those of the last phase.
	lastRelabels int64

	phases, pushes, relabels, updates, refinements, cycles int64
}

type scalingNode struct {
	// current is the place of the link to try first.
	current int32
	queued  bool
}

func (c *costScaling) footprint() flow.Footprint { return flow.Footprint{PerNode: 160, PerArc: 24} }

func (c *costScaling) reserve(g *residual) error {
	c.active.reserve(g.nodes)
	c.nodes = memory.Zeroed(c.nodes, g.nodes)
	c.buckets.reserve(g.nodes, (1<<epsilonBits+2)*g.nodes+1, len(g.links)+g.nodes)
	c.refiner.reserve(g)
	c.phases, c.pushes, c.relabels, c.updates, c.refinements, c.cycles = 0, 0, 0, 0, 0, 0
	c.scale = 1 << bits.Len(uint(g.nodes))
	return checkScalable(g, c.scale)
}

func (c *costScaling) counters() []int64 {
	return []int64{c.phases, c.pushes, c.relabels, c.updates, c.refinements, c.cycles}
}

func (c *costScaling) run(g *residual) error {
	for links := range slices.Chunk(g.links, pollBatch) {
		for i := range links {
			links[i].cost *= c.scale
		}
		if g.poller.Spend(len(links)) {
			return flow.ErrStopped
		}
	}
	for c.epsilon = max(c.firstEpsilon(g)>>headStartBits, 1); ; c.epsilon = max(c.epsilon>>epsilonBits, 1) {
		refined, err := c.refinePrices(g)
		if err == nil && !refined {
			err = c.refineFlow(g)
		}
		if err != nil {
			return err
		}
		if c.epsilon <= c.scale/2 || c.epsilon == 1 {
			optimal, err := c.certify(g)
			if optimal || err != nil {
				return err
			}
		}
	}
}

func (c *costScaling) firstEpsilon(g *residual) int64 {
	return max(c.scale<<bits.Len64(uint64(g.extent.Cost))>>epsilonBits, 1)
}

// certify turns the prices into exact potentials, unless the flow is not yet optimal.
func (c *costScaling) certify(g *residual) (optimal bool, err error) {
	for v, price := range g.potential {
		c.refiner.label[v] = price &^ (c.scale - 1)
	}
	c.refiner.begin(1, 0)
	found, err := c.refiner.findCycle(g)
	if found || err != nil {
		return false, err
	}
	for v, label := range c.refiner.label {
		g.potential[v] = label / c.scale
	}
	return true, nil
}

// refinePrices tries to make the flow ε-optimal without a phase. It cancels the cycles that it meets,
// and gives up when its share of the work is spent.
func (c *costScaling) refinePrices(g *residual) (refined bool, err error) {
	if c.phases == 0 {
		return false, nil
	}
	copy(c.refiner.label, g.potential)
	c.refiner.begin(1, c.epsilon)
	for limit := c.refiner.nodeScans + int64(refinementPasses*g.nodes) + c.lastRelabels/2; c.refiner.nodeScans <= limit; c.cycles++ {
		found, err := c.refiner.findCycle(g)
		if err != nil {
			return false, err
		}
		refined = !found
		if refined {
			c.refinements++
			break
		}
		g.cancel(c.refiner.cycle)
	}
	copy(g.potential, c.refiner.label)
	return refined, nil
}

// refineFlow is one phase: it ends with a feasible, ε-optimal flow.
func (c *costScaling) refineFlow(g *residual) error {
	c.phases++
	if c.phases > 1 || g.extent.Gain {
		count, err := g.saturateNegative(1)
		c.pushes += count
		if err != nil {
			return err
		}
	}
	before := c.relabels
	for v := range int32(g.nodes) {
		c.activate(g, v)
	}
	for due := c.relabels; c.active.len() > 0; {
		if c.relabels >= due {
			if c.phases == 1 && c.updates%patience == patience-1 {
				c.epsilon = min(2*c.epsilon, c.firstEpsilon(g))
			}
			err := c.updatePrices(g)
			if err != nil {
				return err
			}
			// The next update is due when relabelling has cost about as much as this one.
			due = c.relabels + int64(max(len(c.buckets.entries)/2, g.nodes/8)+3*c.active.len())
		}
		v := c.active.pop()
		g.expect(c.active.upcoming())
		err := c.discharge(g, v, due+int64(g.nodes))
		if err != nil {
			return err
		}
		c.nodes[v].queued = false
		c.activate(g, v)
	}
	c.lastRelabels = c.relabels - before
	return nil
}

func (c *costScaling) activate(g *residual, v int32) {
	if node := memory.At(c.nodes, v); *memory.At(g.excess, v) > 0 && !node.queued {
		node.queued = true
		c.active.push(v)
	}
}

// discharge moves the excess of start on, until it is gone or a price update is overdue. It grows an
// admissible path, backs up from a node whose relabelling spoils the last link, and then pushes.
func (c *costScaling) discharge(g *residual, start int32, overdue int64) error {
	var path [lookAhead]link
	// floor[i] is the price at which the node after i links stops attracting flow over the last one.
	var floor [lookAhead + 1]int64
	var tails [lookAhead]int32
	price, v, length, work := g.potential, start, 0, 8
	floor[0] = math.MinInt64
	for *memory.At(g.excess, start) > 0 && c.relabels <= overdue {
		s, node, own := memory.At(g.spans, v), memory.At(c.nodes, v), memory.At(price, v)
		if g.poller.Spend(work) {
			return flow.ErrStopped
		}
		work = 8
		if !c.holdsAdmissible(g, s, node, *own) {
			work += int(s.closed - s.first)
			best, offer := bestOffer(g.links[s.first:s.closed], price)
			node.current = s.first + best
			if offer <= *own {
				if s.first == s.closed {
					if length == 0 {
						return errNoFlow
					}
					offer = floor[length] // a dead end only has to repel
				}
				c.relabels++
				*own = offer - c.epsilon
				if *own <= floor[length] {
					length--
					v = tails[length]
					continue
				}
			}
		}
		l := memory.At(g.links, node.current)
		path[length], tails[length] = *l, v
		length, v = length+1, l.head
		floor[length] = *own + l.cost
		if length == lookAhead || *memory.At(g.excess, v) != 0 {
			c.pushAlong(g, start, path[:length])
			length, v = 0, start
		}
	}
	return nil
}

// holdsAdmissible reports whether the node's current link is admissible. A node with many links
// first moves on to the next that is.
func (c *costScaling) holdsAdmissible(g *residual, s *span, node *scalingNode, own int64) bool {
	for ; node.current < s.closed; node.current++ {
		if l := memory.At(g.links, node.current); l.cost+own < *memory.At(g.potential, l.head) {
			return true
		}
		if s.closed-s.first <= manyLinks {
			break
		}
	}
	return false
}

// bestOffer returns the link that is admissible up to the highest price of its tail, and that price.
// Out of line, it compiles to conditional moves.
//
//go:noinline
func bestOffer(links []link, price []int64) (best int32, highest int64) {
	highest = -infinity
	for i := range links {
		if offer := *memory.At(price, links[i].head) - links[i].cost; offer > highest {
			best, highest = int32(i), offer
		}
	}
	return best, highest
}

// pushAlong pushes as much as possible over each link of a path from v in turn.
func (c *costScaling) pushAlong(g *residual, v int32, path []link) {
	for i := range path {
		l, excess := &path[i], memory.At(g.excess, v)
		amount := min(*excess, memory.At(g.halves, l.half).room)
		g.push(l.half, amount)
		*excess -= amount
		*memory.At(g.excess, l.head) += amount
		c.activate(g, v)
		v = l.head
	}
	c.activate(g, v)
	c.pushes += int64(len(path))
}
