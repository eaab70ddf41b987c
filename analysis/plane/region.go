package plane

import "slices"

// A Region is bounded by rings: counter-clockwise around pieces and clockwise around holes.
type Region []Ring

// Area returns the area, without the holes.
func (r Region) Area() float64 {
	area := 0.0
	for _, ring := range r {
		area += ring.Area()
	}
	return area
}

type segment [2]Point

// A Locator answers questions about one region, from its boundary sorted into horizontal bands.
type Locator struct {
	low, high Point
	bands     [][]segment
}

// Locator indexes the region.
func (r Region) Locator() *Locator {
	vertices := slices.Concat(r...)
	if len(vertices) == 0 {
		return &Locator{}
	}
	l := &Locator{bands: make([][]segment, min(1+len(vertices)/4, 1024))}
	l.low, l.high = Bounds(vertices)
	for _, ring := range r {
		for i, p := range ring {
			q := ring[(i+1)%len(ring)]
			for band := l.band(min(p[1], q[1])); band <= l.band(max(p[1], q[1])); band++ {
				l.bands[band] = append(l.bands[band], segment{p, q})
			}
		}
	}
	return l
}

func (l *Locator) band(y float64) int {
	if y <= l.low[1] {
		return 0
	}
	return int(min(float64(len(l.bands))*(y-l.low[1])/(l.high[1]-l.low[1]), float64(len(l.bands)-1)))
}

func (l *Locator) misses(low, high Point) bool {
	return l.bands == nil || high[0] < l.low[0] || high[1] < l.low[1] || low[0] > l.high[0] || low[1] > l.high[1]
}

// Contains reports whether p lies in the region or on its boundary.
func (l *Locator) Contains(p Point) bool {
	if l.misses(p, p) {
		return false
	}
	inside := false
	for _, s := range l.bands[l.band(p[1])] {
		side := turn(s[0], s[1], p)
		if side == 0 && (s[0][0]-p[0])*(s[1][0]-p[0]) <= 0 && (s[0][1]-p[1])*(s[1][1]-p[1]) <= 0 {
			return true
		}
		if rises := s[1][1] > p[1]; (s[0][1] > p[1]) != rises && (side > 0) == rises {
			inside = !inside
		}
	}
	return inside
}

// Overlaps reports whether the triangle and the region share some area.
func (l *Locator) Overlaps(t Triangle) bool {
	low, high := Bounds(t[:])
	if l.misses(low, high) {
		return false
	}
	for _, band := range l.bands[l.band(low[1]) : l.band(high[1])+1] {
		if slices.ContainsFunc(band, t.crossedBy) {
			return true
		}
	}
	return l.Contains(t.Centre())
}

// crossedBy reports whether s passes through the triangle's interior: no side of either separates them.
func (t Triangle) crossedBy(s segment) bool {
	left, right := false, false
	for i, corner := range t {
		if next := t[(i+1)%3]; turn(corner, next, s[0]) <= 0 && turn(corner, next, s[1]) <= 0 {
			return false
		}
		side := turn(s[0], s[1], corner)
		left, right = left || side > 0, right || side < 0
	}
	return left && right
}
