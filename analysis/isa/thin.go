package isa

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/solverfarm/solverfarm/analysis/internal/kdtree"
	"github.com/solverfarm/solverfarm/analysis/internal/parallel"
	"github.com/solverfarm/solverfarm/analysis/portfolio"
	"github.com/solverfarm/solverfarm/results/table"
)

// UniformEnough is the uniformity that the threshold rule asks for.
const UniformEnough = 0.5

// Redundancy says which of two close instances' other properties must match for the later to be removed.
// The values are the toolkit's names.
type Redundancy string

// The kinds of redundancy.
const (
	Close           Redundancy = "Ftr"
	SamePerformance Redundancy = "Ftr&AP"
	SameLabels      Redundancy = "Ftr&Good" // the paper's
	SameBoth        Redundancy = "Ftr&AP&Good"
)

// A Role is what instance selection makes of a row.
type Role uint8

// The roles. Rows that are not Removed are the critical ones.
const (
	Dissimilar Role = iota
	ViSA            // close to an earlier row, yet other solvers are good on it: it violates the similarity assumption
	Removed
)

func (r Role) String() string { return [...]string{"dissimilar", "ViSA", "removed"}[r] }

// A Thinning is the result of instance selection at one distance θ.
type Thinning struct {
	Theta      float64 `json:"theta"`
	Critical   int     `json:"critical"`
	Dissimilar int     `json:"dissimilar"`
	ViSA       int     `json:"visa"`
	ViSARatio  float64 `json:"visa_ratio"`
	Uniformity float64 `json:"uniformity"` // of the dissimilar rows
	Roles      []Role  `json:"-"`
}

// Kept returns the critical rows.
func (t Thinning) Kept() []int {
	return table.Where(len(t.Roles), func(i int) bool { return t.Roles[i] != Removed })
}

// A Selection is the chosen thinning, with the curve that it was chosen from.
type Selection struct {
	Thinning
	Instances        int        `json:"instances"`
	Features         int        `json:"features"`
	UniformityBefore float64    `json:"uniformity_before"`
	Curve            []Thinning `json:"curve"`
}

// Thin runs instance selection alone. It returns the selection, and the rows that are kept with all of the input's
// columns and with notes on what could not be used.
func Thin(input *table.Table, o Options) (*Selection, *table.Table, error) {
	if err := o.check(); err != nil {
		return nil, nil, err
	}
	t, err := prepare(input, o)
	if err != nil {
		return nil, nil, err
	}
	selection := newThinner(t, o).over(table.UpTo(len(t.Features))).choose(o.Theta, 1)
	noteUniformity(t, selection, o)
	names := map[string]bool{}
	for _, row := range selection.Kept() {
		names[t.Instances[row]] = true
	}
	kept := input.Rows(table.Where(input.Len(), func(i int) bool { return names[input.Instances[i]] }))
	kept.Maximize, kept.Notes = t.Maximize, t.Notes
	return selection, kept, nil
}

func noteUniformity(t *table.Table, s *Selection, o Options) {
	if o.Theta == nil && s.Uniformity < UniformEnough {
		t.Notef("No θ reaches a uniformity of %g with enough instances left; θ = %g comes closest, with %.2f.", UniformEnough, s.Theta, s.Uniformity)
	}
}

// A thinner holds what selection needs of a table. Distances are between features that are normalised but not clipped.
type thinner struct {
	features    []table.Column
	processed   [][]float64
	redundancy  Redundancy
	good        [][]bool
	performance [][]float64
}

func newThinner(t *table.Table, o Options) thinner {
	th := thinner{
		features: t.Features, processed: scale(fitScalers(t.Features, unclipped, o.Normalise), t.Features),
		redundancy: o.Redundancy, good: portfolio.Label(t, o.Goodness).Good,
	}
	if o.Redundancy == SamePerformance || o.Redundancy == SameBoth {
		th.performance = performance(t, o.Normalise)
	}
	return th
}

// A cloud is the rows as points in the space of some features.
type cloud struct {
	thinner
	points   *mat.Dense
	complete []int // rows that lack no feature; the others are close to nothing
	tree     *kdtree.Tree
	classes  []class
	nearest  []kdtree.Neighbour // by row
}

func (th thinner) over(features []int) *cloud {
	c := &cloud{thinner: th, points: matrixOf(table.Pick(th.processed, features))}
	incomplete := incompleteRows(table.Pick(th.features, features))
	c.complete = table.Where(len(incomplete), func(i int) bool { return !incomplete[i] })
	c.tree = kdtree.New(c.points, c.complete)
	c.classes = c.classify()
	c.nearest = make([]kdtree.Neighbour, len(incomplete))
	c.findNearest(c.nearest, c.complete, c.tree)
	return c
}

func (c *cloud) findNearest(nearest []kdtree.Neighbour, rows []int, among *kdtree.Tree) {
	parallel.Chunks(len(rows), func(from, to int) {
		searcher := among.Searcher()
		for _, row := range rows[from:to] {
			for _, found := range searcher.Nearest(c.points.RawRowView(row), 1, func(other int) bool { return other != row }) {
				nearest[row] = found
			}
		}
	})
}

// choose thins at the given θ or, if that is nil, by the threshold rule: the smallest θ of the grid that is uniform
// enough, or else the most uniform. The rule passes over a θ that leaves fewer than so many dissimilar rows.
func (c *cloud) choose(theta *float64, fewest int) *Selection {
	const steps = 10 // of 0.05
	s := &Selection{Instances: len(c.nearest), Features: c.points.RawMatrix().Cols, UniformityBefore: c.uniformity(c.complete)}
	s.Curve = make([]Thinning, steps+1)
	parallel.For(len(s.Curve), func(i int) { s.Curve[i] = c.thin(float64(i) / 20) })
	if theta != nil {
		s.Thinning = c.thin(*theta)
		return s
	}
	s.Thinning = s.Curve[0]
	for _, next := range s.Curve[1:] {
		if s.Uniformity < UniformEnough && next.Uniformity > s.Uniformity && next.Dissimilar >= fewest {
			s.Thinning = next
		}
	}
	return s
}

// thin is Algorithm 1 of Alipour, Muñoz and Smith-Miles (2023), in row order. Of a close pair, the later row is marked.
// It removes within each class first and finds the ViSA rows afterwards, which gives the same roles as the paper's one
// pass, without visiting every pair in a crowd of rows that differ only in their labels.
func (c *cloud) thin(theta float64) Thinning {
	t := Thinning{Theta: theta, Roles: make([]Role, len(c.nearest))}
	mayMatter := func(i int) bool { return t.Roles[i] != Removed && c.nearest[i].Squared <= theta*theta }
	for _, class := range c.classes {
		searcher := class.tree.Searcher()
		for _, i := range class.rows {
			if !mayMatter(i) {
				continue
			}
			redundant := func(j int) bool { return j > i && t.Roles[j] != Removed && c.performAlike(i, j, theta) }
			for _, near := range searcher.Within(c.points.RawRowView(i), theta, redundant) {
				t.Roles[near.Row] = Removed
			}
		}
	}
	searcher := c.tree.Searcher()
	for _, j := range c.complete {
		if mayMatter(j) && searcher.Any(c.points.RawRowView(j), theta, func(i int) bool { return i < j && t.Roles[i] != Removed }) {
			t.Roles[j] = ViSA
		}
	}
	var counts [Removed + 1]int
	for _, role := range t.Roles {
		counts[role]++
	}
	t.Dissimilar, t.ViSA, t.Critical = counts[Dissimilar], counts[ViSA], counts[Dissimilar]+counts[ViSA]
	t.ViSARatio = float64(t.ViSA) / float64(t.Critical)
	t.Uniformity = c.uniformity(slices.DeleteFunc(slices.Clone(c.complete), func(i int) bool { return t.Roles[i] != Dissimilar }))
	return t
}

// A class holds rows that can make each other redundant.
type class struct {
	rows []int
	tree *kdtree.Tree
}

// classify compares label vectors for equality, as the paper does; the toolkit asks that every solver be good on both.
func (c *cloud) classify() []class {
	if c.redundancy != SameLabels && c.redundancy != SameBoth {
		return []class{{c.complete, c.tree}}
	}
	var classes []class
	places, labels := map[string]int{}, make([]byte, len(c.good))
	for _, row := range c.complete {
		for s, good := range c.good {
			labels[s] = 0
			if good[row] {
				labels[s] = 1
			}
		}
		place, seen := places[string(labels)]
		if !seen {
			place, places[string(labels)], classes = len(classes), len(classes), append(classes, class{})
		}
		classes[place].rows = append(classes[place].rows, row)
	}
	parallel.For(len(classes), func(i int) { classes[i].tree = kdtree.New(c.points, classes[i].rows) })
	return classes
}

// performAlike is always true where performance does not count.
func (c *cloud) performAlike(i, j int, theta float64) bool {
	squared := 0.0
	for _, y := range c.performance {
		squared += (y[i] - y[j]) * (y[i] - y[j])
	}
	return squared <= theta*theta*float64(len(c.performance))/float64(c.points.RawMatrix().Cols)
}

// uniformity is one minus the coefficient of variation of the distances from each row to its nearest other one
// (Gunzburger and Burkardt 2004). It is zero if every row has a twin. Only a row whose neighbour is gone is searched again.
func (c *cloud) uniformity(rows []int) float64 {
	if len(rows) < 2 {
		return 1
	}
	member := make([]bool, len(c.nearest))
	for _, row := range rows {
		member[row] = true
	}
	nearest := slices.Clone(c.nearest)
	lostNeighbour := slices.DeleteFunc(slices.Clone(rows), func(row int) bool { return member[nearest[row].Row] })
	if len(lostNeighbour) > 0 {
		c.findNearest(nearest, lostNeighbour, kdtree.New(c.points, rows))
	}
	distances := make([]float64, len(rows))
	for i, row := range rows {
		distances[i] = math.Sqrt(nearest[row].Squared)
	}
	mean, deviation := stat.MeanStdDev(distances, nil)
	if mean == 0 {
		return 0
	}
	return 1 - deviation/mean
}
