package mincost

import (
	"slices"

	"github.com/solverfarm/solverfarm/flow"
	"github.com/solverfarm/solverfarm/flow/internal/memory"
)

// A tree has one arc for each node, so in a dense network nearly all pricing is wasted. There only a few
// arcs for each node are candidates. When none of them is worth a pivot, one pass over all arcs sifts
// out the next few (Bixby, Gregory, Lustig, Marsten and Shanno, "Very large-scale linear programming", 1992).

const (
	// denseDegree is the number of arcs for each node from which sifting pays.
	denseDegree = 32
	// mostSifted is how many arcs a pass takes from one stretch of a node's inlets.
	mostSifted = 6
	// keptDegree is the number of candidates for each node beyond which the dear ones are dropped.
	keptDegree = 4
	// groupSize is how many inlets are priced without a branch.
	groupSize = 16
)

// dense reports whether to sift. A flow from a single source is left out: its many full arcs take a pass each.
func dense(p *problem) bool {
	return len(p.net.Arcs) > denseDegree*p.nodes && (soleSource(p.net.Supply) == none || transports(p))
}

// transports reports whether every node has a supply or a demand.
func transports(p *problem) bool { return !slices.Contains(p.net.Supply, 0) }

// offer is the potential that an inlet would give its head in the tree, or the least in a group that starts at that place.
type offer struct {
	potential int64
	at        int32
}

// lowestOffers keeps the lowest few of the offers below a bound, in rising order.
type lowestOffers struct {
	offers [mostSifted]offer
	count  int
	bound  int64
}

// add takes an offer that is below the bound.
func (l *lowestOffers) add(next offer) {
	l.count = min(l.count+1, mostSifted)
	k := l.count - 1
	for ; k > 0 && l.offers[k-1].potential > next.potential; k-- {
		l.offers[k] = l.offers[k-1]
	}
	l.offers[k] = next
	if l.count == mostSifted {
		l.bound = l.offers[mostSifted-1].potential
	}
}

// sift adds to the candidates the arcs of most negative reduced cost at each node, and reports whether there were any.
func (s *simplex) sift(p *problem) (found bool, err error) {
	s.sifts++
	t, in := &s.tree, &s.inlets
	if len(s.pricer.candidates) > keptDegree*p.nodes {
		s.dropDearCandidates()
	}
	number, taken := t.renamed, s.descent // both by the network's nodes
	for v, b := range t.branches[:p.nodes] {
		number[b.node], taken[b.node], p.potential[b.node] = int32(v), 0, t.potential[v]>>laneBits
	}
	// A hub gets its share for each stretch, or it would need as many passes as it has neighbours.
	stretch, before := int32(4*len(in.packed)/p.nodes+1), len(s.pricer.candidates)
	quota := tailQuota(p)
	for k := range int64(p.nodes) {
		head := int32(k)
		if quota > 0 { // Those that choose first have the wider choice, so the order changes.
			const primeAboveMaxNodes, shuffle = 2654435761, 7919
			head = int32((k*primeAboveMaxNodes + s.sifts*shuffle) % int64(p.nodes))
		}
		for first, end := in.first[head], in.first[head+1]; first < end; first += min(stretch, end-first) {
			best := lowestOffers{bound: t.potential[number[head]] >> laneBits}
			s.findOffers(p, first, first+min(stretch, end-first), &best)
			for _, chosen := range best.offers[:best.count] {
				tail, cost := in.unpack(chosen.at)
				s.hold(in.arcs[chosen.at], number[tail], number[head], cost)
				taken[tail]++
				if taken[tail] == quota {
					p.potential[tail] = infinity
				}
			}
			if p.poller.Spend(int(min(stretch, end-first))/4 + 1) {
				return false, flow.ErrStopped
			}
		}
	}
	s.pricer.priced += int64(len(in.packed))
	s.pricer.restart(before)
	return len(s.pricer.candidates) > before, nil
}

// tailQuota is how many arcs out of one node a pass takes in a transport problem, where all heads
// would otherwise ask for the same few tails. It is twice a tail's share. Elsewhere it is 0, for no limit.
func tailQuota(p *problem) int32 {
	if !transports(p) {
		return 0
	}
	tails := 0
	for _, excess := range p.excess {
		if excess > 0 {
			tails++
		}
	}
	return int32(min(2*mostSifted*max((p.nodes-tails)/max(tails, 1), 1), p.nodes))
}

// findOffers adds to best the offers of those inlets in a range that are not held. It first finds the
// groups that the lowest must lie in, since most inlets of a long list would be taken only to be dropped again.
func (s *simplex) findOffers(p *problem, first, end int32, best *lowestOffers) {
	in, groups := &s.inlets, *best
	at := first
	for ; end-first > mostSifted*groupSize && end-at >= groupSize; at += groupSize {
		if (at-first)&groupSize == 0 { // Four lines hold two groups.
			const ahead = 24 * groupSize
			memory.PrefetchFrom(in.packed, int(at)+ahead)
		}
		if least := leastOffer((*[groupSize]int64)(in.packed[at:]), p.potential, in.tailBits); least < groups.bound {
			groups.add(offer{least, at})
		}
	}
	for _, group := range groups.offers[:groups.count] {
		if group.potential < best.bound {
			s.addOffers(p, group.at, group.at+groupSize, best)
		}
	}
	s.addOffers(p, at, end, best)
	if best.count == 0 && groups.count == mostSifted { // Full arcs may have hidden others.
		s.addOffers(p, first, at, best)
	}
}

func (s *simplex) addOffers(p *problem, at, end int32, best *lowestOffers) {
	in := &s.inlets
	for ; at < end; at++ {
		tail, cost := in.unpack(at)
		if potential := cost + *memory.At(p.potential, tail); potential < best.bound && !s.held.has(in.arcs[at]) {
			best.add(offer{potential, at})
		}
	}
}

func leastOffer(group *[groupSize]int64, potential []int64, tailBits uint) int64 {
	mask := int64(1)<<(tailBits&63) - 1
	value := func(k int) int64 { return group[k]>>(tailBits&63) + *memory.At(potential, int(group[k]&mask)) }
	return min(
		min(min(value(0), value(1)), min(value(2), value(3))), min(min(value(4), value(5)), min(value(6), value(7))),
		min(min(value(8), value(9)), min(value(10), value(11))), min(min(value(12), value(13)), min(value(14), value(15))))
}

// dropDearCandidates forgets the empty candidates whose reduced cost is above the median of a sample.
func (s *simplex) dropDearCandidates() {
	pricer, potential := &s.pricer, s.tree.potential
	var sample [31]int64
	for k := range sample {
		sample[k] = pricer.candidates[k*len(pricer.candidates)/len(sample)].reduced(potential)
	}
	slices.Sort(sample[:])
	median, kept := sample[len(sample)/2], 0
	for at, c := range pricer.candidates {
		half := pricer.halves[at]
		if half&1 == 0 && c.reduced(potential) > median {
			s.held.remove(half / 2)
			continue
		}
		pricer.set(kept, half, int32(c.from), int32(c.to), c.price>>laneBits)
		kept++
	}
	pricer.candidates = pricer.candidates[:kept]
}
