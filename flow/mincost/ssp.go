package mincost

import (
	"errors"
	"math"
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
		files:    shortestPathsFiles,
		method:   func() method { return onLinks{new(shortestPaths)} },
	}
}

var shortestPathsFiles = []string{"onlinks.go", "ssp.go", "heap.go"}

var errScanLimit = errors.New("mincost: too many node scans")

type shortestPaths struct {
	heap radixHeap
	// label is a reached node's reduced distance plus its potential, so that scanning a link
	// reads one number of its head instead of two. It is infinity between searches.
	label   []int64
	via     []int32
	settled []int32
	// horizon is the reduced distance of target, the nearest deficit in sight.
	target  int32
	horizon int64
	// strandedAt is the last Δ at which a node could reach no deficit.
	strandedAt []int64
	// scanLimit is the number of node scans after which to give up with errScanLimit.
	scanLimit int64

	augmentations, nodeScans, saturations int64
}

func (s *shortestPaths) footprint() flow.Footprint { return flow.Footprint{PerNode: 24, PerArc: 32} }

func (s *shortestPaths) reserve(g *residual) error {
	s.heap.reserve(len(g.links) + 1)
	*s = shortestPaths{
		heap:       s.heap,
		scanLimit:  math.MaxInt64,
		label:      memory.Zeroed(s.label, g.nodes),
		via:        memory.Zeroed(s.via, g.nodes),
		strandedAt: memory.Zeroed(s.strandedAt, g.nodes),
		settled:    memory.Zeroed(s.settled, g.nodes),
	}
	return nil
}

func (s *shortestPaths) counters() []int64 {
	return []int64{s.augmentations, s.nodeScans, s.saturations}
}

func (s *shortestPaths) run(g *residual) error {
	err := s.start(g, 1)
	if err != nil {
		return err
	}
	return s.phase(g, 1)
}

// start fills the open links of negative cost, which makes zero potentials valid.
func (s *shortestPaths) start(g *residual, delta int64) (err error) {
	fill(s.label, infinity)
	if g.extent.Gain {
		s.saturations, err = g.saturateNegative(delta)
	}
	return err
}

// phase moves excess in amounts of at least delta, over the open links, for as long as it can.
func (s *shortestPaths) phase(g *residual, delta int64) error {
	targets := 0
	for _, excess := range g.excess {
		if excess <= -delta {
			targets++
		}
	}
	for source := range int32(g.nodes) {
		for g.excess[source] >= delta && targets > 0 && s.strandedAt[source] != delta {
			if s.nodeScans > s.scanLimit {
				return errScanLimit
			}
			err := s.search(g, source, delta)
			if err != nil {
				return err
			}
			if s.target == none {
				if delta == 1 {
					return errNoFlow
				}
				// No later path of this phase can touch these nodes, so none of them will get a way out.
				for _, v := range s.settled {
					s.strandedAt[v] = delta
				}
				break
			}
			s.augment(g, source, s.target, delta)
			if g.excess[s.target] > -delta {
				targets--
			}
		}
	}
	return nil
}

// search sets target to the nearest node with a deficit of at least delta, or none. It leaves the path
// in via, and changes the potentials so that the path's reduced cost is zero.
func (s *shortestPaths) search(g *residual, source int32, delta int64) error {
	heap, label, potential := &s.heap, s.label, g.potential
	heap.reset()
	s.settled, s.target, s.horizon = append(s.settled[:0], source), none, infinity
	label[source] = potential[source]
	for scanned := 0; heap.floor < s.horizon; {
		if scanned == len(s.settled) {
			v := heap.pop()
			if v == none {
				break
			}
			if *memory.At(label, v)-*memory.At(potential, v) == heap.floor && heap.floor < s.horizon {
				s.settled = append(s.settled, v)
			}
			continue
		}
		work := s.scan(g, *memory.At(s.settled, scanned), delta)
		scanned++
		s.nodeScans++
		if g.poller.Spend(work + 4) {
			return flow.ErrStopped
		}
	}
	for _, v := range s.settled {
		if s.target != none {
			*memory.At(potential, v) = *memory.At(label, v) - s.horizon
		}
		*memory.At(label, v) = infinity
	}
	for _, entry := range heap.entries[1:] {
		*memory.At(label, entry.node) = infinity
	}
	return nil
}

// scan relaxes v's links and returns their number. A node that is no farther than v is settled at once,
// without the heap. Those are most, and taking them first in, first out keeps the paths short.
func (s *shortestPaths) scan(g *residual, v int32, delta int64) int {
	links, label := g.openLinks(v), s.label
	own := *memory.At(label, v)
	for first := 0; first < len(links); first += maskSize {
		some := links[first:min(first+maskSize, len(links))]
		for mask := shorter(some, label, own, 1); mask != 0; mask &= mask - 1 {
			l := memory.At(some, bits.TrailingZeros64(mask))
			distance := own + l.cost - *memory.At(g.potential, l.head)
			// A parallel link may have done better since the test.
			if distance >= s.horizon || own+l.cost >= *memory.At(label, l.head) {
				continue
			}
			*memory.At(s.via, l.head) = l.half
			if *memory.At(g.excess, l.head) <= -delta {
				s.target, s.horizon = l.head, distance
				continue
			}
			*memory.At(label, l.head) = own + l.cost
			if distance == s.heap.floor {
				s.settled = append(s.settled, l.head)
			} else {
				s.heap.push(distance, l.head)
			}
		}
	}
	return len(links)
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
