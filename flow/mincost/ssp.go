package mincost

import (
	"math/bits"

	"github.com/solverfarm/solverfarm/flow"
	"github.com/solverfarm/solverfarm/flow/internal/memory"
)

// SSP is the successive shortest path algorithm (Edmonds and Karp 1972). Each step runs
// Dijkstra's algorithm on reduced costs from one node with excess, stops at the nearest deficit,
// and sends as much as possible along that one path. Only settled nodes get new potentials.
func SSP() Algorithm {
	return Algorithm{
		Name: "ssp", Summary: "successive shortest paths",
		Counters: []string{"augmentations", "node_scans", "saturations"},
		files:    []string{"ssp.go", "heap.go"},
		method:   func() method { return new(shortestPaths) },
	}
}

type shortestPaths struct {
	heap radixHeap
	// label is a reached node's reduced distance plus its potential, so that scanning a link
	// reads one number of its head instead of two. It is infinity between searches.
	label            []int64
	via              []int32
	reached, settled []int32

	augmentations, nodeScans, saturations int64
}

func (s *shortestPaths) reserve(g *residual) error {
	s.heap.reserve(len(g.links) + 1)
	*s = shortestPaths{
		heap:    s.heap,
		label:   memory.Zeroed(s.label, g.nodes),
		via:     memory.Zeroed(s.via, g.nodes),
		reached: memory.Zeroed(s.reached, len(g.links)+1),
		settled: memory.Zeroed(s.settled, g.nodes),
	}
	return nil
}

func (s *shortestPaths) counters() []int64 {
	return []int64{s.augmentations, s.nodeScans, s.saturations}
}

func (s *shortestPaths) run(g *residual) error {
	fill(s.label, infinity)
	return s.phase(g, 1, g.negativeCosts)
}

// phase moves excess in amounts of at least delta, over the open links, for as long as it can.
// With saturate it first fills the links of negative reduced cost.
func (s *shortestPaths) phase(g *residual, delta int64, saturate bool) error {
	if saturate {
		count, err := g.saturateNegative(delta)
		if s.saturations += count; err != nil {
			return err
		}
	}
	targets := 0
	for _, excess := range g.excess {
		if excess <= -delta {
			targets++
		}
	}
	for source := range int32(g.nodes) {
		for g.excess[source] >= delta && targets > 0 {
			target, err := s.search(g, source, delta)
			if err != nil {
				return err
			}
			if target == none {
				if delta == 1 {
					return errNoFlow
				}
				break
			}
			s.augment(g, source, target, delta)
			if g.excess[target] > -delta {
				targets--
			}
		}
	}
	return nil
}

// search returns the nearest node with a deficit of at least delta, or none. It leaves the path in via,
// and changes the potentials so that the path's reduced cost is zero.
func (s *shortestPaths) search(g *residual, source int32, delta int64) (int32, error) {
	heap, label, potential := &s.heap, s.label, g.potential
	s.reached, s.settled = append(s.reached[:0], source), s.settled[:0]
	heap.reset()
	label[source] = potential[source]
	// No node beyond a deficit that is already in sight will be settled.
	target, horizon := int32(none), int64(infinity)
	for v := source; v != none && heap.floor < horizon; v = heap.pop() {
		own := label[v]
		if own-potential[v] != heap.floor {
			continue
		}
		s.settled = append(s.settled, v)
		links := g.openLinks(v)
		for first := 0; first < len(links); first += maskSize {
			some := links[first:min(first+maskSize, len(links))]
			for mask := shorter(some, label, own, 1); mask != 0; mask &= mask - 1 {
				l := memory.At(some, bits.TrailingZeros64(mask))
				distance := own + l.cost - *memory.At(potential, l.head)
				if distance >= horizon || own+l.cost >= *memory.At(label, l.head) {
					continue
				}
				*memory.At(label, l.head), *memory.At(s.via, l.head) = own+l.cost, l.half
				s.reached = append(s.reached, l.head)
				if *memory.At(g.excess, l.head) <= -delta {
					target, horizon = l.head, distance
				} else {
					heap.push(distance, l.head)
				}
			}
		}
		if g.poller.Spend(len(links) + 4) {
			return none, flow.ErrStopped
		}
	}
	s.nodeScans += int64(len(s.settled))
	if target != none {
		for _, v := range s.settled {
			potential[v] = label[v] - horizon
		}
	}
	for _, v := range s.reached {
		label[v] = infinity
	}
	return target, nil
}

func (s *shortestPaths) augment(g *residual, source, target int32, delta int64) {
	amount := min(g.excess[source], -g.excess[target])
	for v := target; v != source; v = g.halves[s.via[v]].tail {
		amount = min(amount, g.halves[s.via[v]].room)
	}
	for v := target; v != source; v = g.halves[s.via[v]].tail {
		g.pushAbove(s.via[v], amount, delta)
	}
	g.excess[source] -= amount
	g.excess[target] += amount
	s.augmentations++
}
