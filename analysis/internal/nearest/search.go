package nearest

import (
	"math"
	"math/bits"
	"slices"

	"github.com/solverfarm/solverfarm/analysis/internal/simd"
)

// A Neighbour holds a point's number and its distance from a query. Neighbours compare as their distances do.
type Neighbour uint64

// Point returns the point's number in the index.
func (n Neighbour) Point() int { return int(uint32(n)) }

// Squared returns the squared distance.
func (n Neighbour) Squared() float32 { return math.Float32frombits(uint32(n >> 32)) }

func neighbour(point int, squared float32) Neighbour {
	return Neighbour(math.Float32bits(squared))<<32 | Neighbour(point)
}

var infinity = float32(math.Inf(1))

// A Searcher serves one goroutine.
type Searcher struct {
	index    *Index
	queries  []query
	toLeaves [fan]float32
	toPoints [fan]float32
}

type query struct {
	point    []float32
	toGroups []float32
	found    []Neighbour // a heap with the farthest first
}

func (q *query) bound() float32 { return q.found[0].Squared() }

// Searcher returns a searcher for the k nearest points, where k is from 1 to the number of points.
func (x *Index) Searcher(k int) *Searcher {
	s := &Searcher{index: x, queries: make([]query, max(1, min(64, 1<<16/k)))}
	for i := range s.queries {
		s.queries[i] = query{make([]float32, x.Dims), make([]float32, len(x.Groups)/(2*x.Dims)), make([]Neighbour, k)}
	}
	return s
}

// Search takes points row after row, and reports the neighbours of each, in no particular order and valid during that
// call. A query's answer does not depend on the others. Where distances overflow, point 0 fills in at infinity.
func (s *Searcher) Search(points []float64, report func(row int, found []Neighbour)) {
	x := s.index
	groups := parents(parents(x.Count))
	for first, rows := 0, len(points)/x.Dims; first < rows; first += len(s.queries) {
		queries := s.queries[:min(len(s.queries), rows-first)]
		for i := range queries {
			q := &queries[i]
			simd.Narrow(q.point, points[(first+i)*x.Dims:])
			for j := range q.found {
				q.found[j] = neighbour(0, infinity)
			}
			simd.BoxDistances(q.toGroups, x.Groups, q.point)
			home := lowest(q.toGroups[:groups])
			s.searchGroup(q, home)
			q.toGroups[home] = infinity
		}
		// All queries take a group in turn, while it is in the cache.
		for group := range groups {
			for i := range queries {
				if q := &queries[i]; q.toGroups[group] < q.bound() {
					s.searchGroup(q, group)
				}
			}
		}
		for i := range queries {
			report(first+i, queries[i].found)
		}
	}
}

func lowest(values []float32) int { return max(0, slices.Index(values, slices.Min(values))) }

// firstBits masks the places of a panel that hold one of n remaining items.
func firstBits(n int) uint32 { return 1<<min(n, fan) - 1 }

func (s *Searcher) searchGroup(q *query, group int) {
	x := s.index
	leaves := min(fan, parents(x.Count)-group*fan)
	simd.BoxDistances(s.toLeaves[:], x.Leaves[group*fan*2*x.Dims:], q.point)
	// The nearest leaves give a tight bound at once.
	for q.bound() == infinity {
		leaf := lowest(s.toLeaves[:leaves])
		if !(s.toLeaves[leaf] < infinity) {
			return
		}
		s.searchLeaf(q, group*fan+leaf)
		s.toLeaves[leaf] = infinity
	}
	for near := simd.Below(&s.toLeaves, q.bound()) & firstBits(leaves); near != 0; near &= near - 1 {
		if leaf := bits.TrailingZeros32(near); s.toLeaves[leaf] < q.bound() {
			s.searchLeaf(q, group*fan+leaf)
		}
	}
}

func (s *Searcher) searchLeaf(q *query, leaf int) {
	x, first := s.index, leaf*fan
	simd.Distances(s.toPoints[:], x.Points[first*x.Dims:], q.point)
	for near := simd.Below(&s.toPoints, q.bound()) & firstBits(x.Count-first); near != 0; near &= near - 1 {
		if i := bits.TrailingZeros32(near); s.toPoints[i] < q.bound() {
			replaceFarthest(q.found, neighbour(first+i, s.toPoints[i]))
		}
	}
}

func replaceFarthest(heap []Neighbour, n Neighbour) {
	at := 0
	for child := 1; child < len(heap); child = 2*at + 1 {
		step := 0
		if heap[min(child+1, len(heap)-1)] > heap[child] {
			step = 1
		}
		child += step
		if heap[child] <= n {
			break
		}
		heap[at], at = heap[child], child
	}
	heap[at] = n
}
