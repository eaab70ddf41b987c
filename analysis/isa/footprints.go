package isa

import (
	"slices"

	"github.com/solverfarm/solverfarm/analysis/internal/kdtree"
	"github.com/solverfarm/solverfarm/analysis/internal/parallel"
	"github.com/solverfarm/solverfarm/analysis/plane"
	"github.com/solverfarm/solverfarm/analysis/portfolio"
	"github.com/solverfarm/solverfarm/analysis/solid"
	"github.com/solverfarm/solverfarm/results/table"
)

// Footprints hold something for the whole space, for where instances are hard, and for where each solver is good or best.
type Footprints[T any] struct {
	Space T   `json:"space"`
	Hard  T   `json:"hard"`
	Good  []T `json:"good"`
	Best  []T `json:"best"`
}

// list has Space first.
func (f Footprints[T]) list() []T { return slices.Concat([]T{f.Space, f.Hard}, f.Good, f.Best) }

// eachFootprint makes a value for every footprint of so many solvers, from its place in the list.
func eachFootprint[T any](solvers int, value func(place int) T) Footprints[T] {
	list := make([]T, 2+2*solvers)
	parallel.For(len(list), func(i int) { list[i] = value(i) })
	return Footprints[T]{Space: list[0], Hard: list[1], Good: list[2 : 2+solvers], Best: list[2+solvers:]}
}

// measuredFootprints flags the rows that bear each footprint out. All solvers that tie for best are best.
func measuredFootprints(t *table.Table, labels *portfolio.Labels) Footprints[[]bool] {
	f := Footprints[[]bool]{
		Space: slices.Repeat([]bool{true}, t.Len()),
		Hard:  portfolio.Flags(t.Len(), func(i int) bool { return !labels.Easy[i] }),
		Good:  labels.Good,
	}
	for _, solver := range t.Solvers {
		f.Best = append(f.Best, portfolio.Flags(t.Len(), func(i int) bool { return solver.Values[i] == labels.BestValue[i] }))
	}
	return f
}

// expectedFootprints flags the rows where a solver is predicted good. Of solvers that tie for best, only the one that
// the labels name is expected to be, so that the best footprints agree with the colours of the points.
func (v *View) expectedFootprints(measured Footprints[[]bool]) Footprints[[]bool] {
	f := Footprints[[]bool]{Space: measured.Space, Hard: measured.Hard, Good: v.Predicted.Good}
	for s, good := range v.Predicted.Good {
		f.Best = append(f.Best, portfolio.Flags(len(good), func(row int) bool { return good[row] && v.Labels.Best[row] == s }))
	}
	return f
}

// drawFootprints sets the space's footprints from all instances. One that is not pure enough by their measured results
// is left empty, whatever the classifiers say.
func (v *View) drawFootprints(o Options) {
	space, measured := v.Space, measuredFootprints(v.Table, v.Labels)
	space.PredictedFootprints = o.Tracer == LegacyTrace && o.PredictedFootprints
	switch {
	case o.Tracer == Trace3:
		space.Footprints, space.Bodies = trace3(v.Axes(), v.expectedFootprints(measured), measured, o)
	case o.PredictedFootprints:
		space.Footprints = trace(v.Points, v.Predicted.Good, v.Predicted.Pick, v.Labels.Easy, o.MinPurity)
	default:
		space.Footprints = trace(v.Points, v.Labels.Good, v.Labels.Best, v.Labels.Easy, o.MinPurity)
	}

	extents, agreeing, regions := space.extents(v.Axes()).list(), measured.list(), space.Footprints.list()
	impure := func(i int) bool { return extents[i].cover(agreeing[i], Coverage{}).Purity < o.MinPurity }
	space.Footprints = eachFootprint(len(space.Solvers), func(i int) plane.Region {
		if impure(i) {
			return plane.Region{}
		}
		return regions[i]
	})
	if space.Bodies != nil {
		bodies := space.Bodies.list()
		*space.Bodies = eachFootprint(len(space.Solvers), func(i int) solid.Body {
			if impure(i) {
				return solid.Body{}
			}
			return bodies[i]
		})
	}
}

// An extent is a footprint's area or volume, with the rows that lie inside.
type extent struct {
	size   float64
	inside []bool
}

// extents locates places, which are given by axis, in every footprint.
func (s *Space) extents(axes [][]float64) Footprints[extent] {
	if s.Bodies == nil {
		points, regions := pointsOf(axes), s.Footprints.list()
		return eachFootprint(len(s.Solvers), func(i int) extent {
			locator := regions[i].Locator()
			return extent{regions[i].Area(), portfolio.Flags(len(points), func(row int) bool { return locator.Contains(points[row]) })}
		})
	}
	places, bodies := newPlaces(axes), s.Bodies.list()
	return eachFootprint(len(s.Solvers), func(i int) extent {
		e := extent{bodies[i].Volume(), make([]bool, len(axes[0]))}
		searcher := places.tree.Searcher()
		for t := range bodies[i].Tetrahedra {
			for _, row := range places.ofTetrahedron(bodies[i].Tetrahedron(t), searcher).inside {
				e.inside[row] = true
			}
		}
		return e
	})
}

// A Coverage describes one footprint. Undefined figures are zero.
type Coverage struct {
	Area      float64 `json:"area"` // in three dimensions, the volume
	Instances int     `json:"instances"`
	// Purity is the share of the instances inside that bear the footprint out, by their measured values.
	Purity float64 `json:"purity"`
	// RelativeArea and RelativeDensity are multiples of the whole space's.
	RelativeArea    float64 `json:"relative_area"`
	RelativeDensity float64 `json:"relative_density"`
}

func (e extent) cover(agrees []bool, space Coverage) Coverage {
	c := Coverage{Area: e.size, Instances: portfolio.Count(e.inside)}
	agreeing := portfolio.Count(portfolio.Flags(len(e.inside), func(row int) bool { return e.inside[row] && agrees[row] }))
	c.Purity = ratioOrZero(float64(agreeing), float64(c.Instances))
	c.RelativeArea = ratioOrZero(c.Area, space.Area)
	c.RelativeDensity = ratioOrZero(ratioOrZero(float64(c.Instances), float64(space.Instances)), c.RelativeArea)
	return c
}

func ratioOrZero(a, b float64) float64 {
	if b == 0 {
		return 0
	}
	return a / b
}

func treeOf(axes [][]float64) *kdtree.Tree {
	return kdtree.New(matrixOf(axes), table.UpTo(len(axes[0])))
}
