package mincost

import (
	"math"

	"github.com/solverfarm/solverfarm/flow"
	"github.com/solverfarm/solverfarm/flow/internal/memory"
)

// Prices are multiplied by tags, and a candidate's place modulo tags fills the low bits. So the
// minimum of the reduced prices also says where it was found, and pricing needs no branch.
const (
	tagBits = 8
	tags    = 1 << tagBits
)

var (
	blockK = 10
)

// candidate is an arc outside the tree, in the direction in which its flow can change.
type candidate struct {
	from, to uint32
	price    int64
}

// pricer chooses the entering arc by block search (Grigoriadis 1986): the most violating arc of the
// next block that has any.
type pricer struct {
	// The leaving arc takes the place of the entering one, so arcs of the tree are never priced.
	candidates []candidate
	halves     []int32
	block      int
	position   int

	priced int64
}

func (p *pricer) reserve(arcs int) {
	*p = pricer{candidates: memory.Zeroed(p.candidates, arcs), halves: memory.Zeroed(p.halves, arcs)}
}

func (p *pricer) set(at int, half, from, to int32, cost int64) {
	p.candidates[at] = candidate{uint32(from), uint32(to), cost<<tagBits | int64(at&(tags-1))}
	p.halves[at] = half
}

func (p *pricer) remove(at int) {
	last := len(p.candidates) - 1
	c := p.candidates[last]
	p.set(at, p.halves[last], int32(c.from), int32(c.to), c.price>>tagBits)
	p.candidates = p.candidates[:last]
}

// collect lists the arcs that have room in just one direction.
// Neighbours in the input, which tend to share a node, go to different blocks.
func (p *pricer) collect(g *residual) error {
	arcs, count := g.net.Arcs, 0
	stride := max(3, len(arcs)/max(g.nodes, 1))
	stride = knobOr(strideK, stride)
	for start := range min(stride, len(arcs)) {
		for i := start; i < len(arcs); i += stride {
			switch arc := &arcs[i]; {
			case arc.Tail == arc.Head:
			case g.halves[2*i].room > 0:
				p.set(count, int32(2*i), arc.Tail, arc.Head, arc.Cost)
				count++
			case g.halves[2*i+1].room > 0:
				p.set(count, int32(2*i+1), arc.Head, arc.Tail, -arc.Cost)
				count++
			}
			if g.poller.Spend(1) {
				return flow.ErrStopped
			}
		}
	}
	p.candidates = p.candidates[:count]
	p.block = max(16, int(math.Sqrt(float64(count)))*blockK/10) &^ 3
	return nil
}

var strideK = 0

func knobOr(a, b int) int {
	if a != 0 {
		return a
	}
	return b
}

// choose returns the place of a candidate of negative reduced cost, or none.
func (p *pricer) choose(potential []int64, poller *flow.Poller) (int, error) {
	best, bestAt := int64(0), none
	for seen, due := 0, p.block; seen < len(p.candidates); {
		if p.position >= len(p.candidates) {
			p.position = 0
		}
		start := p.position
		p.position = min(start+due-seen, start|(tags-1)+1, len(p.candidates))
		if least := leastReduced(p.candidates[start:p.position], potential); least < best {
			best, bestAt = least, start&^(tags-1)|int(least&(tags-1))
		}
		seen += p.position - start
		p.priced += int64(p.position - start)
		if poller.Spend(p.position - start) {
			return none, flow.ErrStopped
		}
		if seen == due {
			if best < 0 {
				break
			}
			due += p.block
		}
	}
	return bestAt, nil
}

func leastReduced(candidates []candidate, potential []int64) int64 {
	var a, b int64
	for ; len(candidates) >= 4; candidates = candidates[4:] {
		c := candidates[:4]
		a = min(a, c[0].price+potential[c[0].from]-potential[c[0].to])
		b = min(b, c[1].price+potential[c[1].from]-potential[c[1].to])
		a = min(a, c[2].price+potential[c[2].from]-potential[c[2].to])
		b = min(b, c[3].price+potential[c[3].from]-potential[c[3].to])
	}
	for _, c := range candidates {
		a = min(a, c.price+potential[c.from]-potential[c.to])
	}
	return min(a, b)
}
