package plane

import (
	"cmp"
	"math"
	"slices"

	"github.com/solverfarm/solverfarm/analysis/internal/disjoint"
)

// A Triangle runs counter-clockwise.
type Triangle [3]Point

// Centre returns the centroid.
func (t Triangle) Centre() Point {
	return Point{(t[0][0] + t[1][0] + t[2][0]) / 3, (t[0][1] + t[1][1] + t[2][1]) / 3}
}

// Contains reports whether p lies in the triangle or on its boundary.
func (t Triangle) Contains(p Point) bool {
	return turn(t[0], t[1], p) >= 0 && turn(t[1], t[2], p) >= 0 && turn(t[2], t[0], p) >= 0
}

// Circumradius returns the radius of the circle through the corners.
func (t Triangle) Circumradius() float64 {
	return t[0].Distance(t[1]) * t[1].Distance(t[2]) * t[2].Distance(t[0]) / (2 * math.Abs(turn(t[0], t[1], t[2])))
}

// A Shape is a set of triangles that do not overlap.
type Shape []Triangle

// Triangle returns the one with the given index.
func (m *Mesh) Triangle(t int) Triangle {
	corners := m.Triangles[t]
	return Triangle{m.Points[corners[0]], m.Points[corners[1]], m.Points[corners[2]]}
}

// Components groups the points that are linked by steps of radius or less, largest group first.
// Delaunay edges suffice, since they hold a minimum spanning tree.
func (m *Mesh) Components(radius float64) [][]Point {
	linked := disjoint.New(len(m.Points))
	for _, edge := range m.Edges {
		if m.Points[edge[0]].Distance(m.Points[edge[1]]) <= radius {
			linked.Join(edge[0], edge[1])
		}
	}
	components := make([][]Point, len(m.Points))
	for i, p := range m.Points {
		components[linked.Root(i)] = append(components[linked.Root(i)], p)
	}
	components = slices.DeleteFunc(components, func(c []Point) bool { return c == nil })
	slices.SortStableFunc(components, func(a, b []Point) int { return cmp.Compare(len(b), len(a)) })
	return components
}

// AlphaShape returns the tightest alpha shape (Edelsbrunner, Kirkpatrick and Seidel 1983) that is one piece and
// touches every point, with its holes filled.
func (m *Mesh) AlphaShape() Shape {
	radii, order := make([]float64, len(m.Triangles)), make([]int, len(m.Triangles))
	for t := range order {
		radii[t], order[t] = m.Triangle(t).Circumradius(), t
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(radii[a], radii[b]) })
	taken, touched := make([]bool, len(order)), make([]bool, len(m.Points))
	joined, pieces, untouched := disjoint.New(len(order)), 0, len(m.Points)
	for _, t := range order {
		taken[t] = true
		pieces++
		for i, corner := range m.Triangles[t] {
			if !touched[corner] {
				touched[corner] = true
				untouched--
			}
			other := m.Neighbours[t][i]
			if other >= 0 && taken[other] && joined.Root(t) != joined.Root(other) {
				joined.Join(t, other)
				pieces--
			}
		}
		if pieces == 1 && untouched == 0 {
			break
		}
	}
	return m.fillHoles(taken)
}

// fillHoles returns the triangles that cannot be reached from outside the hull without crossing a taken one.
func (m *Mesh) fillHoles(taken []bool) Shape {
	open := disjoint.New(len(taken) + 1) // 0 is the outside
	for t, neighbours := range m.Neighbours {
		for _, other := range neighbours {
			if !taken[t] && (other < 0 || !taken[other]) {
				open.Join(t+1, other+1)
			}
		}
	}
	var shape Shape
	for t := range taken {
		if open.Root(t+1) != 0 {
			shape = append(shape, m.Triangle(t))
		}
	}
	return shape
}

// Outline returns the shape's boundary.
func (s Shape) Outline() Region {
	unmatched := map[segment]bool{}
	for _, t := range s {
		for i := range t {
			if reverse := (segment{t[(i+1)%3], t[i]}); unmatched[reverse] {
				delete(unmatched, reverse)
			} else {
				unmatched[segment{t[i], t[(i+1)%3]}] = true
			}
		}
	}
	onward := map[Point][]Point{}
	for side := range unmatched {
		onward[side[0]] = append(onward[side[0]], side[1])
	}
	starts := make([]Point, 0, len(onward))
	for p, ends := range onward {
		starts = append(starts, p)
		slices.SortFunc(ends, compare)
	}
	slices.SortFunc(starts, compare)
	region := Region{}
	for _, p := range starts {
		// A walk that meets itself sheds the loop, so every ring is simple.
		var path Ring
		places := map[Point]int{}
		for len(onward[p]) > 0 {
			places[p], path = len(path), append(path, p)
			onward[p], p = onward[p][1:], onward[p][0]
			if place, met := places[p]; met {
				for _, q := range path[place:] {
					delete(places, q)
				}
				region, path = append(region, slices.Clone(path[place:])), path[:place]
			}
		}
	}
	return region
}
