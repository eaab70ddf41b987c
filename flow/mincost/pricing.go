package mincost

import (
	"math"
	"slices"

	"github.com/solverfarm/solverfarm/flow"
	"github.com/solverfarm/solverfarm/flow/internal/memory"
)

const (
	// Candidates are priced in lanes of this many. Prices are multiplied by it, and a candidate's place
	// in its lane fills the low bits. So the least reduced price also says where it was found, and
	// pricing needs no branch. That is as fast as AVX-512's gathers (measured on Zen 5).
	lane     = 1 << laneBits
	laneBits = 6
	// shortlist is how many lanes' winners get another chance.
	shortlist = 32
)

// candidate is an arc outside the tree, in the direction in which its flow can change.
type candidate struct {
	from, to uint32
	price    int64
}

func (c *candidate) reduced(potential []int64) int64 {
	return c.price + *memory.At(potential, c.from) - *memory.At(potential, c.to)
}

// pricer chooses the entering arc by block search (Grigoriadis 1986): the most violating arc of the
// next block that has any. Departure: recent runners-up that still violate compete too.
type pricer struct {
	// The leaving arc takes the place of the entering one, so arcs of the tree are never priced.
	candidates      []candidate
	halves          []int32
	block, position int
	// winners[:waiting] are the places of violating arcs, oldest first.
	winners [4 * shortlist]int
	waiting int
	// best is the least reduced price among them, and bestAt its place.
	best   int64
	bestAt int

	priced int64
}

// reserve makes room for all arcs, but touches only the memory of the expected candidates.
func (p *pricer) reserve(arcs, expected int) {
	*p = pricer{candidates: memory.Resized(p.candidates, arcs)[:0], halves: memory.Resized(p.halves, arcs)}
	clear(p.candidates[:expected])
	clear(p.halves[:expected])
}

func (p *pricer) add(half, from, to int32, cost int64) {
	at := len(p.candidates)
	p.candidates = p.candidates[:at+1]
	p.set(at, half, from, to, cost)
}

// restart follows a change of the list, and goes on from a place in it.
func (p *pricer) restart(at int) {
	p.block = int(p.usualBlock()) + 1
	p.position, p.waiting = at&^(lane-1), 0
}

func (p *pricer) set(at int, half, from, to int32, cost int64) {
	p.candidates[at] = candidate{uint32(from), uint32(to), cost<<laneBits | int64(at&(lane-1))}
	p.halves[at] = half
}

func (p *pricer) remove(at int) {
	last := len(p.candidates) - 1
	c := p.candidates[last]
	p.set(at, p.halves[last], int32(c.from), int32(c.to), c.price>>laneBits)
	p.candidates = p.candidates[:last]
	p.waiting = len(slices.DeleteFunc(p.winners[:p.waiting], func(at int) bool { return at == last }))
}

func (p *pricer) rename(renamed []int32) {
	for i := range p.candidates {
		c := &p.candidates[i]
		c.from, c.to = uint32(*memory.At(renamed, c.from)), uint32(*memory.At(renamed, c.to))
	}
}

// choose returns the place of a candidate of negative reduced cost, or none. Its first block
// has due candidates, at least one.
func (p *pricer) choose(potential []int64, due int, poller *flow.Poller) (int, error) {
	p.review(potential)
	seen := 0
	for seen < due && seen < len(p.candidates) {
		if p.position >= len(p.candidates) {
			p.position = 0
		}
		some := p.candidates[p.position:min(p.position+lane, len(p.candidates))]
		least := leastReduced(some, potential)
		p.consider(p.position+int(least&(lane-1)), least)
		p.position += lane
		seen += len(some)
		if seen >= due && p.best == 0 {
			due = seen + p.block
			if poller.Spend(p.block) {
				return none, flow.ErrStopped
			}
		}
	}
	p.priced += int64(seen)
	if poller.Spend(min(seen, p.block)) {
		return none, flow.ErrStopped
	}
	return p.bestAt, nil
}

// review prices the latest winners again, and keeps those that still violate.
func (p *pricer) review(potential []int64) {
	candidates, best, bestAt, kept := p.candidates, int64(0), none, 0
	for _, at := range p.winners[max(0, p.waiting-shortlist):p.waiting] {
		reduced := memory.At(candidates, at).reduced(potential)
		*memory.At(p.winners[:], kept) = at
		kept -= int(reduced >> 63)
		bestAt ^= (bestAt ^ at) & int((reduced-best)>>63)
		best = min(best, reduced)
	}
	p.best, p.bestAt, p.waiting = best, bestAt, kept
}

// consider notes a lane's winner. Whether it violates is unpredictable, so sign masks replace branches.
func (p *pricer) consider(at int, reduced int64) {
	p.winners[p.waiting] = at
	p.waiting = min(p.waiting-int(reduced>>63), len(p.winners)-1)
	p.bestAt ^= (p.bestAt ^ at) & int((reduced-p.best)>>63)
	p.best = min(p.best, reduced)
}

// leastReduced returns the least reduced price in a lane, or 0 if none is negative.
func leastReduced(candidates []candidate, potential []int64) int64 {
	var even, odd int64
	for ; len(candidates) >= 8; candidates = candidates[8:] {
		c := (*[8]candidate)(candidates)
		even, odd = min(even, c[0].reduced(potential)), min(odd, c[1].reduced(potential))
		even, odd = min(even, c[2].reduced(potential)), min(odd, c[3].reduced(potential))
		even, odd = min(even, c[4].reduced(potential)), min(odd, c[5].reduced(potential))
		even, odd = min(even, c[6].reduced(potential)), min(odd, c[7].reduced(potential))
	}
	for i := range candidates {
		even = min(even, candidates[i].reduced(potential))
	}
	return min(even, odd)
}

// fitBlock prices more where a pivot is dear and so worth choosing well, and less where it is cheap.
func (p *pricer) fitBlock(pivotWork int) {
	p.block = int(math.Sqrt(p.usualBlock()*float64(pivotWork))) + 1
}

func (p *pricer) usualBlock() float64 { return math.Sqrt(2 * float64(len(p.candidates))) }
