// Package nearest finds the exact nearest neighbours, in single precision, among points with tens of coordinates.
//
// The points are ordered as in a k-d tree (Friedman, Bentley and Finkel 1977), of which only two levels are kept: leaves
// of 32 points and groups of 32 leaves, each with its bounding box. Vector instructions test 32 boxes or points at once,
// so where no box can be ruled out the search is still a fast scan. Package kdtree has filters, radii and double precision.
package nearest

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/solverfarm/solverfarm/analysis/internal/kdtree"
	"github.com/solverfarm/solverfarm/analysis/internal/simd"
)

const (
	fan       = simd.PanelSize
	groupSize = fan * fan
)

// An Index holds points and boxes as panels. Model files store its fields by name.
type Index struct {
	Count, Dims            int
	Points, Leaves, Groups []float32
}

// New indexes one or more rows of x, and reorders rows so that the index's point i is row rows[i].
func New(x *mat.Dense, rows []int) Index {
	n, dims := len(rows), x.RawMatrix().Cols
	keys := make([]uint64, n)
	for i, row := range rows {
		keys[i] = uint64(row)
	}
	order(x, keys)
	for i, key := range keys {
		rows[i] = int(uint32(key))
	}
	index := Index{Count: n, Dims: dims}
	index.Points = simd.Panels(n, dims, func(i, axis int) float32 { return float32(x.RawRowView(rows[i])[axis]) })
	index.Leaves = enclose(index.Points, n, dims, 1)
	index.Groups = enclose(index.Leaves, parents(n), dims, 2)
	return index
}

func parents(children int) int { return (children + fan - 1) / fan }

// enclose returns a box for each panel of points, which have one side, or of boxes, which have two.
func enclose(panels []float32, n, dims, sides int) []float32 {
	return simd.Panels(parents(n), 2*dims, func(panel, side int) float32 {
		values := panels[simd.Place(panel*fan, side*sides/2, dims*sides):][:min(fan, n-panel*fan)]
		if side%2 == 0 {
			return slices.Min(values)
		}
		return slices.Max(values)
	})
}

// order halves the rows again and again, between whole groups or leaves. A key's low half is its row.
func order(x *mat.Dense, keys []uint64) {
	if len(keys) <= fan {
		return
	}
	var sample [32][]float64
	for i := range sample {
		sample[i] = x.RawRowView(int(uint32(keys[i*len(keys)/len(sample)])))
	}
	axis := kdtree.WidestAxis(sample[:])
	for i, key := range keys {
		row := uint32(key)
		bits := math.Float32bits(float32(x.RawRowView(int(row))[axis]))
		bits ^= uint32(int32(bits)>>31) | 1<<31 // now ordered as the numbers are
		keys[i] = uint64(bits)<<32 | uint64(row)
	}
	unit := fan
	if len(keys) > groupSize {
		unit = groupSize
	}
	half := simd.Padded(len(keys)/2, unit)
	partition(keys, half)
	order(x, keys[:half])
	order(x, keys[half:])
}

// partition moves the k smallest of distinct keys to the front (Hoare 1961).
func partition(keys []uint64, k int) {
	for 0 < k && k < len(keys) {
		last := len(keys) - 1
		at := int(keys[last] * 0x9e3779b97f4a7c15 >> 33 % uint64(len(keys))) // as good as a random place
		keys[at], keys[last] = keys[last], keys[at]
		pivot, smaller := keys[last], 0
		for i, key := range keys[:last] {
			keys[i], keys[smaller] = keys[smaller], key
			step := 0
			if key < pivot {
				step = 1
			}
			smaller += step
		}
		keys[smaller], keys[last] = pivot, keys[smaller]
		if k <= smaller {
			keys = keys[:smaller]
		} else {
			keys, k = keys[smaller+1:], k-smaller-1
		}
	}
}

// Check reports whether an index that was read from a file can be searched with so many coordinates.
func (x *Index) Check(dims int) error {
	fits := func(panels []float32, n, values int) bool {
		return len(panels) == simd.Padded(n, fan)*values && simd.Finite(panels)
	}
	leaves := parents(x.Count)
	if x.Dims != dims || x.Count < 1 || x.Count > len(x.Points) ||
		!fits(x.Points, x.Count, dims) || !fits(x.Leaves, leaves, 2*dims) || !fits(x.Groups, parents(leaves), 2*dims) {
		return errors.New("the stored points have the wrong shape, or are not finite")
	}
	return nil
}
