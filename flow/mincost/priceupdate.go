package mincost

import (
	"math/bits"

	"github.com/solverfarm/solverfarm/flow"
	"github.com/solverfarm/solverfarm/flow/internal/memory"
)

// updatePrices lowers every price by ε times the node's distance to a deficit, where a link's length
// is the number of such steps that make it admissible. The search stops once it has met all excess.
func (c *costScaling) updatePrices(g *residual) error {
	c.updates++
	b, waiting := &c.buckets, 0
	b.reset()
	for v, excess := range g.excess {
		if excess < 0 {
			b.lower(int32(v), 0)
		} else if excess > 0 {
			waiting++
		}
	}
	for waiting > 0 {
		v := b.pop()
		if v == none {
			break
		}
		g.expect(b.upcoming())
		if *memory.At(g.excess, v) > 0 {
			waiting--
		}
		if g.poller.Spend(c.rankNeighbours(g, v) + 4) {
			return flow.ErrStopped
		}
	}
	// Excess that was not met is either cut off, or merely beyond the last bucket.
	if waiting > 0 {
		routable, err := g.measureDistances()
		if err != nil {
			return err
		} else if !routable {
			return errNoFlow
		}
	}
	lowest := int64(0)
	for v := range g.potential {
		g.potential[v] -= int64(min(b.rank[v], b.level)) * c.epsilon
		lowest = min(lowest, g.potential[v])
		c.nodes[v].current = g.spans[v].first
	}
	if lowest < labelFloor {
		return errPriceOverflow
	}
	return nil
}

// rankNeighbours offers a rank to the nodes that can send flow to v, and returns the links scanned.
func (c *costScaling) rankNeighbours(g *residual, v int32) int {
	b, s := &c.buckets, memory.At(g.spans, v)
	own, shift := *memory.At(g.potential, v)-c.epsilon, uint(bits.TrailingZeros64(uint64(c.epsilon)))&63
	for first := s.first; first < s.end; first += maskSize {
		links := g.links[first:min(first+maskSize, s.end)]
		for mask := b.nearer(links, g.potential, own, shift); mask != 0; mask &= mask - 1 {
			i := int32(bits.TrailingZeros64(mask))
			l := memory.At(links, i)
			rank := b.level + int32((*memory.At(g.potential, l.head)-l.cost-own)>>shift)
			// The reverse of a closed link has room, which saves a cache miss.
			if (first+i >= s.closed || memory.At(g.halves, l.half^1).room > 0) && rank < *memory.At(b.rank, l.head) {
				b.lower(l.head, rank)
			}
		}
	}
	return int(s.end - s.first)
}

// nearer marks the links whose reverse, if it has room, lowers its tail's rank.
//
//go:noinline
func (b *buckets) nearer(links []link, price []int64, own int64, shift uint) (mask uint64) {
	rank, next := b.rank, int64(b.level)+1
	for i := len(links) - 1; i >= 0; i-- {
		l := &links[i]
		steps := (*memory.At(price, l.head) - l.cost - own) >> (shift & 63)
		mask = mask<<1 | ^uint64(steps|(int64(*memory.At(rank, l.head))-next-steps))>>63
	}
	return mask
}
