package simd

// PanelSize is the number of points in a panel, which holds their first coordinates, then their second, and so on.
// Model files hold panels, so it cannot change.
const PanelSize = 32

// Panels stores n points as panels, and fills the last one with zeros.
func Panels(n, dims int, coordinate func(point, axis int) float32) []float32 {
	panels := make([]float32, Padded(n, PanelSize)*dims)
	for point := range n {
		for axis := range dims {
			panels[Place(point, axis, dims)] = coordinate(point, axis)
		}
	}
	return panels
}

// Place returns the index of a point's coordinate in panels.
func Place(point, axis, dims int) int {
	return (point/PanelSize*dims+axis)*PanelSize + point%PanelSize
}

// Narrow sets query to the first values of point.
func Narrow(query []float32, point []float64) {
	for axis := range query {
		query[axis] = float32(point[axis])
	}
}

// Distances fills out with the squared distances from the query to the points of whole panels.
func Distances(out, panels, query []float32) {
	if filled(out, PanelSize) {
		fastest.distances(out, panels[:len(out)*len(query)], query)
	}
}

// Dots fills out with the inner products of the query with the points of whole panels.
func Dots(out, panels, query []float32) {
	if filled(out, PanelSize) {
		fastest.dots(out, panels[:len(out)*len(query)], query)
	}
}

// BoxDistances is Distances for boxes, which have a low and then a high coordinate for each axis. Even with rounding,
// no point is nearer than a box that holds it.
func BoxDistances(out, panels, query []float32) {
	if filled(out, PanelSize) {
		fastest.boxDistances(out, panels[:2*len(out)*len(query)], query)
	}
}

// Below returns a mask with bit i set if values[i] < bound.
func Below(values *[PanelSize]float32, bound float32) uint32 { return fastest.below(values, bound) }
