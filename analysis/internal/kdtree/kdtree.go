// Package kdtree finds near neighbours among fixed points (Friedman, Bentley and Finkel 1977, with the incremental
// cell distance of Arya and Mount 1993). Unlike gonum's tree it keeps points in flat leaves and does not allocate in
// a query. It has the filters, radii and double precision that an instance space needs; package nearest gives those
// up to search tens of coordinates with vector instructions.
package kdtree

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

const (
	leafSize = 24
	// sampleSize is the most rows that choose the axis of a split.
	sampleSize = 64
)

// A Tree indexes rows of a matrix. It is safe for concurrent use, through one Searcher per goroutine.
type Tree struct {
	dims   int
	rows   []int     // in leaf order
	points []float64 // likewise
	nodes  []node
}

type node struct {
	from, to  int
	right     int // 0 in a leaf; the left child follows its parent
	axis      int
	low, high float64 // the left child's largest coordinate and the right child's smallest
}

// New indexes the given rows of points, which hold no NaN.
func New(points *mat.Dense, rows []int) *Tree {
	t := &Tree{dims: points.RawMatrix().Cols, rows: slices.Clone(rows)}
	t.split(points, make([]keyed, len(rows)), 0, len(rows))
	t.points = make([]float64, 0, len(rows)*t.dims)
	for _, row := range t.rows {
		t.points = append(t.points, points.RawRowView(row)...)
	}
	return t
}

type keyed struct {
	key float64
	row int
}

func (t *Tree) split(points *mat.Dense, scratch []keyed, from, to int) {
	at := len(t.nodes)
	t.nodes = append(t.nodes, node{from: from, to: to})
	if to-from <= leafSize {
		return
	}
	rows, keys := t.rows[from:to], scratch[from:to]
	sample := make([][]float64, 0, sampleSize)
	for i := 0; i < len(rows); i += 1 + len(rows)/sampleSize {
		sample = append(sample, points.RawRowView(rows[i]))
	}
	axis := WidestAxis(sample)
	for i, row := range rows {
		keys[i] = keyed{points.RawRowView(row)[axis], row}
	}
	slices.SortFunc(keys, func(a, b keyed) int { return cmp.Compare(a.key, b.key) })
	for i, k := range keys {
		rows[i] = k.row
	}
	half := len(rows) / 2
	parent := node{from: from, to: to, axis: axis, low: keys[half-1].key, high: keys[half].key}
	t.split(points, scratch, from, from+half)
	parent.right = len(t.nodes)
	t.split(points, scratch, from+half, to)
	t.nodes[at] = parent
}

// WidestAxis returns the axis along which some points vary most.
func WidestAxis(sample [][]float64) (widest int) {
	most := 0.0
	for axis, origin := range sample[0] {
		var sum, squares float64
		for _, point := range sample {
			offset := point[axis] - origin
			sum, squares = sum+offset, squares+offset*offset
		}
		if spread := squares - sum*sum/float64(len(sample)); spread > most {
			widest, most = axis, spread
		}
	}
	return widest
}

// A Neighbour is a row and its squared distance from the query.
type Neighbour struct {
	Row     int
	Squared float64
}

// A Searcher holds the state of one query at a time. The slice that a query returns is valid until the next.
type Searcher struct {
	tree    *Tree
	query   []float64
	offsets []float64 // from the query to the current cell, by axis
	bound   float64   // only smaller squared distances count
	wanted  int
	accept  func(row int) bool
	found   []Neighbour
}

// Searcher returns a new searcher of the tree.
func (t *Tree) Searcher() *Searcher {
	return &Searcher{tree: t, offsets: make([]float64, t.dims)}
}

// Nearest returns up to k accepted rows, nearest first. A nil accept takes every row.
func (s *Searcher) Nearest(query []float64, k int, accept func(row int) bool) []Neighbour {
	return s.search(query, k, math.Inf(1), accept)
}

// Within returns the accepted rows at a distance of radius or less, in no particular order.
func (s *Searcher) Within(query []float64, radius float64, accept func(row int) bool) []Neighbour {
	return s.search(query, every, math.Nextafter(radius*radius, math.Inf(1)), accept)
}

// Any reports whether an accepted row lies at a distance of radius or less. It stops at the first.
func (s *Searcher) Any(query []float64, radius float64, accept func(row int) bool) bool {
	return len(s.search(query, first, math.Nextafter(radius*radius, math.Inf(1)), accept)) > 0
}

// Besides a number of neighbours, a search can want these.
const (
	every = 0
	first = -1
)

func (s *Searcher) search(query []float64, wanted int, bound float64, accept func(int) bool) []Neighbour {
	s.query, s.wanted, s.bound, s.accept, s.found = query, wanted, bound, accept, s.found[:0]
	s.descend(0, 0)
	return s.found
}

func (s *Searcher) descend(at int, cellDistance float64) {
	n := &s.tree.nodes[at]
	if n.right == 0 {
		s.scan(n.from, n.to)
		return
	}
	x := s.query[n.axis]
	near, far, offset := at+1, n.right, n.high-x
	if x-n.low > offset {
		near, far, offset = far, near, x-n.low
	}
	s.descend(near, cellDistance)
	previous := s.offsets[n.axis]
	// The factor keeps rounding from hiding a point that lies exactly on the bound.
	cellDistance += offset*offset - previous*previous
	if cellDistance*(1-1e-12) < s.bound {
		s.offsets[n.axis] = offset
		s.descend(far, cellDistance)
		s.offsets[n.axis] = previous
	}
}

// scan takes two points at a time, since one sum alone waits on its own additions.
func (s *Searcher) scan(from, to int) {
	query, points, dims := s.query, s.tree.points, s.tree.dims
	for i := from; i < to; i += 2 {
		j := min(i+1, to-1)
		p, q := points[i*dims:][:len(query)], points[j*dims:][:len(query)]
		var toP, toQ float64
		for axis, x := range query {
			dp, dq := p[axis]-x, q[axis]-x
			toP += dp * dp
			toQ += dq * dq
		}
		if toP < s.bound {
			s.offer(s.tree.rows[i], toP)
		}
		if toQ < s.bound && j != i {
			s.offer(s.tree.rows[j], toQ)
		}
	}
}

func (s *Searcher) offer(row int, squared float64) {
	if s.accept != nil && !s.accept(row) {
		return
	}
	s.found = append(s.found, Neighbour{row, squared})
	if s.wanted == first {
		s.bound = math.Inf(-1)
	}
	if s.wanted <= every {
		return
	}
	for i := len(s.found) - 1; i > 0 && s.found[i-1].Squared > squared; i-- {
		s.found[i-1], s.found[i] = s.found[i], s.found[i-1]
	}
	if len(s.found) >= s.wanted {
		s.found = s.found[:s.wanted]
		s.bound = s.found[s.wanted-1].Squared
	}
}
