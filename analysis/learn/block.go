package learn

import (
	"math"
	"slices"
)

// A block is the dual restricted to a working set, small enough for the first-level cache.
type block struct {
	rows, previous                         []int
	beta, lower, upper, residual, diagonal [workingSetSize]float64
	kernel                                 [workingSetSize][workingSetSize]float32
}

// load takes the new violators, and fills up with those rows of the last block that lie between their bounds:
// without them, successive blocks undo each other's work.
func (b *block) load(d *dual) {
	b.previous, b.rows = b.rows, b.previous[:0]
	add := func(row int) {
		if len(b.rows) < workingSetSize && !slices.Contains(b.rows, row) {
			b.rows = append(b.rows, row)
		}
	}
	for _, top := range []*topRows{&d.rises, &d.falls} {
		for _, row := range top.rows[:top.count] {
			add(row)
		}
	}
	for _, row := range b.previous {
		if d.lower[row] < d.beta[row] && d.beta[row] < d.upper[row] {
			add(row)
		}
	}
	d.cache.fetch(b.rows)
	for i, row := range b.rows {
		b.beta[i], b.lower[i], b.upper[i], b.residual[i] = d.beta[row], d.lower[row], d.upper[row], d.residual[row]
		values := d.cache.row(row)
		for j, other := range b.rows[:i+1] {
			b.kernel[i][j], b.kernel[j][i] = values[other], values[other]
		}
		b.diagonal[i] = float64(values[row])
	}
}

// optimise runs SMO with the second-order choice of pairs of Fan, Chen and Lin (2005), until no pair violates
// optimality by more than the given amount.
func (b *block) optimise(enough float64) {
	const leastCurvature = 1e-12
	residual := b.residual[:len(b.rows)]
	for range 8 * workingSetSize {
		rise, highest := -1, math.Inf(-1)
		for i, r := range residual {
			if r > highest && b.beta[i] < b.upper[i] {
				rise, highest = i, r
			}
		}
		if rise < 0 {
			return
		}
		fall, widest, gain, curvature := -1, 0.0, 0.0, 1.0
		for i, r := range residual {
			if gap := highest - r; gap > 0 && b.beta[i] > b.lower[i] {
				if gap > widest {
					widest = gap
				}
				c := b.diagonal[rise] + b.diagonal[i] - 2*float64(b.kernel[rise][i])
				if c < leastCurvature {
					c = leastCurvature
				}
				if gap*gap*curvature > gain*c {
					fall, gain, curvature = i, gap*gap, c
				}
			}
		}
		if widest < enough {
			return
		}
		headroom, legroom := b.upper[rise]-b.beta[rise], b.beta[fall]-b.lower[fall]
		step := min((highest-residual[fall])/curvature, headroom, legroom)
		// Bounds are set exactly, since rows are classed by comparing with them.
		b.beta[rise] += step
		if step == headroom {
			b.beta[rise] = b.upper[rise]
		}
		b.beta[fall] -= step
		if step == legroom {
			b.beta[fall] = b.lower[fall]
		}
		up, down := &b.kernel[rise], &b.kernel[fall]
		for i := range residual {
			residual[i] -= step * float64(up[i]-down[i])
		}
	}
}
