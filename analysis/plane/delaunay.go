package plane

import (
	"math"
	"math/big"
	"slices"
)

// gridSize is the number of steps to which coordinates are rounded. On that grid turn is exact in float64.
const gridSize = 1 << 25

// A Mesh is a Delaunay triangulation.
type Mesh struct {
	Points     []Point  // the distinct input points
	Edges      [][2]int // there even if all points lie on one line
	Triangles  [][3]int // counter-clockwise
	Neighbours [][3]int // across the side from corner i to corner i+1; -1 outside the hull
}

// Triangulate uses the divide-and-conquer algorithm of Guibas and Stolfi (1985). Its predicates are exact on
// coordinates rounded to a fine grid, so repeated, collinear and cocircular points do no harm.
func Triangulate(points []Point) *Mesh {
	mesh := &Mesh{}
	if len(points) == 0 {
		return mesh
	}
	low, high := Bounds(points)
	span := max(high[0]-low[0], high[1]-low[1], math.SmallestNonzeroFloat64)
	type site struct{ rounded, given Point }
	sites := make([]site, len(points))
	for i, p := range points {
		sites[i] = site{Point{math.Round((p[0] - low[0]) / span * gridSize), math.Round((p[1] - low[1]) / span * gridSize)}, p}
	}
	slices.SortFunc(sites, func(a, b site) int {
		if order := compare(a.rounded, b.rounded); order != 0 {
			return order
		}
		return compare(a.given, b.given)
	})
	var g subdivision
	for _, s := range slices.CompactFunc(sites, func(a, b site) bool { return a.rounded == b.rounded }) {
		g.sites, mesh.Points = append(g.sites, s.rounded), append(mesh.Points, s.given)
	}
	if len(g.sites) > 1 {
		g.triangulate(0, len(g.sites))
		g.export(mesh)
	}
	return mesh
}

// An arc is a directed edge; arc^1 is its reverse.
type arc int32

// A subdivision is the primal half of the quad-edge structure: the arcs that leave a site form a ring.
type subdivision struct {
	sites []Point
	arcs  []arcLinks
	free  []arc
}

type arcLinks struct {
	origin     int32 // -1 once removed
	next, prev arc   // counter-clockwise and clockwise about the origin
}

func (g *subdivision) from(a arc) Point   { return g.sites[g.arcs[a].origin] }
func (g *subdivision) to(a arc) Point     { return g.from(a ^ 1) }
func (g *subdivision) leftNext(a arc) arc { return g.arcs[a^1].prev }

func (g *subdivision) side(a arc, p Point) float64 { return turn(g.from(a), g.to(a), p) }

func (g *subdivision) newEdge(from, to int32) arc {
	a := arc(len(g.arcs))
	if last := len(g.free) - 1; last >= 0 {
		a, g.free = g.free[last], g.free[:last]
	} else {
		g.arcs = append(g.arcs, arcLinks{}, arcLinks{})
	}
	g.arcs[a], g.arcs[a^1] = arcLinks{from, a, a}, arcLinks{to, a ^ 1, a ^ 1}
	return a
}

func (g *subdivision) splice(a, b arc) {
	afterA, afterB := g.arcs[a].next, g.arcs[b].next
	g.arcs[a].next, g.arcs[b].next = afterB, afterA
	g.arcs[afterB].prev, g.arcs[afterA].prev = a, b
}

// connect adds an edge from the end of a to the start of b.
func (g *subdivision) connect(a, b arc) arc {
	e := g.newEdge(g.arcs[a^1].origin, g.arcs[b].origin)
	g.splice(e, g.leftNext(a))
	g.splice(e^1, b)
	return e
}

func (g *subdivision) remove(a arc) {
	for _, end := range [2]arc{a, a ^ 1} {
		g.splice(end, g.arcs[end].prev)
		g.arcs[end].origin = -1
	}
	g.free = append(g.free, a)
}

// triangulate returns the hull's counter-clockwise arc from the first site and its clockwise arc from the last.
func (g *subdivision) triangulate(from, to int) (first, last arc) {
	if to-from > 3 {
		first, leftInner := g.triangulate(from, (from+to)/2)
		rightInner, last := g.triangulate((from+to)/2, to)
		base := g.lowerTangent(leftInner, rightInner)
		if g.to(base) == g.from(first) {
			first = base ^ 1
		}
		if g.from(base) == g.from(last) {
			last = base
		}
		g.zip(base)
		return first, last
	}
	a := g.newEdge(int32(from), int32(from+1))
	if to-from == 2 {
		return a, a ^ 1
	}
	b := g.newEdge(int32(from+1), int32(from+2))
	g.splice(a^1, b)
	if side := g.side(a, g.to(b)); side > 0 {
		g.connect(b, a)
	} else if side < 0 {
		c := g.connect(b, a)
		return c ^ 1, c
	}
	return a, b ^ 1
}

// lowerTangent joins two hulls at the bottom, from right to left.
func (g *subdivision) lowerTangent(left, right arc) arc {
	for {
		switch {
		case g.side(left, g.from(right)) > 0:
			left = g.leftNext(left)
		case g.side(right, g.from(left)) < 0:
			right = g.arcs[right^1].next
		default:
			return g.connect(right^1, left)
		}
	}
}

// zip adds the edges between two halves, from base upwards, and removes those that they make illegal.
func (g *subdivision) zip(base arc) {
	candidate := func(start arc, rotate func(arc) arc) (arc, bool) {
		a := rotate(start)
		if g.side(base, g.to(a)) >= 0 {
			return a, false
		}
		for next := rotate(a); inCircle(g.to(base), g.from(base), g.to(a), g.to(next)); a, next = next, rotate(next) {
			g.remove(a)
		}
		return a, g.side(base, g.to(a)) < 0
	}
	for {
		left, leftOK := candidate(base^1, func(a arc) arc { return g.arcs[a].next })
		right, rightOK := candidate(base, func(a arc) arc { return g.arcs[a].prev })
		switch {
		case !leftOK && !rightOK:
			return
		case !leftOK || rightOK && inCircle(g.to(left), g.from(left), g.from(right), g.to(right)):
			base = g.connect(right, base^1)
		default:
			base = g.connect(base^1, left^1)
		}
	}
}

// inCircle reports whether d lies strictly inside the circle through the counter-clockwise a, b, c.
func inCircle(a, b, c, d Point) bool {
	if d == a || d == b || d == c {
		return false
	}
	lift := func(p Point) float64 { p = p.minus(d); return p[0]*p[0] + p[1]*p[1] }
	terms := [3][2]float64{{lift(a), turn(d, b, c)}, {lift(b), turn(d, c, a)}, {lift(c), turn(d, a, b)}}
	var sum, size float64
	for _, term := range terms {
		sum, size = sum+term[0]*term[1], size+math.Abs(term[0]*term[1])
	}
	if math.Abs(sum) > 1e-15*size || size < 1<<53 {
		return sum > 0
	}
	exact := new(big.Int)
	for _, term := range terms {
		product := big.NewInt(int64(term[0]))
		exact.Add(exact, product.Mul(product, big.NewInt(int64(term[1]))))
	}
	return exact.Sign() > 0
}

func (g *subdivision) export(mesh *Mesh) {
	faces := slices.Repeat([]int{-1}, len(g.arcs))
	origin := func(a arc) int { return int(g.arcs[a].origin) }
	var sides [][3]arc
	for a := range arc(len(g.arcs)) {
		if origin(a) < 0 {
			continue
		}
		if a&1 == 0 {
			mesh.Edges = append(mesh.Edges, [2]int{origin(a), origin(a ^ 1)})
		}
		b := g.leftNext(a)
		if c := g.leftNext(b); faces[a] < 0 && g.leftNext(c) == a && g.side(a, g.from(c)) > 0 {
			faces[a], faces[b], faces[c] = len(sides), len(sides), len(sides)
			sides = append(sides, [3]arc{a, b, c})
			mesh.Triangles = append(mesh.Triangles, [3]int{origin(a), origin(b), origin(c)})
		}
	}
	for _, s := range sides {
		mesh.Neighbours = append(mesh.Neighbours, [3]int{faces[s[0]^1], faces[s[1]^1], faces[s[2]^1]})
	}
}
