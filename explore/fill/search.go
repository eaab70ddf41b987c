package fill

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"

	"github.com/solverfarm/solverfarm/analysis/isa"
	"github.com/solverfarm/solverfarm/analysis/plane"
	"github.com/solverfarm/solverfarm/farm"
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/results/table"
)

const (
	// batchSize is the number of instances that are made between two looks at the map.
	batchSize = 64
	// drawsPerInstance bounds the draws that are refused, for being known, invalid or too large, before the search ends.
	drawsPerInstance = 200
	// patience is the number of instances after which a search that has reached no further cell ends.
	patience = 1000
	// sight is how many cells away an empty one still draws the search.
	sight = 3
	// blindShare of the draws are at random, to find what lies far from all known parameters.
	blindShare = 0.1
)

// A candidate is an instance that the search has made.
type candidate struct {
	*farmpb.Instance
	family *family
	point  plane.Point
}

// A niche is a cell that a family has reached, with the parameters that last did so.
type niche struct {
	family *family
	cell   int
	unit   []float64
	spent  float64 // draws that started here
}

type nicheKey struct {
	family *family
	cell   int
}

// A search is MAP-Elites (Mouret and Clune 2015) with the line mutation of Vassiliades and Mouret (2018). It departs from
// them in three ways. Each generator has its own map, which starts with the bundles' instances. There is no fitness, so the
// newest instance takes a niche. And a parent is drawn by the empty cells near it, and less often the more it was tried.
type search struct {
	Options
	space    *isa.Space
	grid     *Grid
	families []*family
	sampler  *farm.Sampler
	random   *rand.Rand

	before     []int          // by square, the bundles' instances
	candidates [][]*candidate // by square
	niches     []*niche
	nicheAt    map[nicheKey]*niche
	byFamily   map[*family][]*niche
	seen       map[string]bool

	tried, failed int
	reached       int // empty cells that hold a candidate
	lateGains     int // those that the last fifth of the tries reached
	firstFailure  string
}

func newSearch(space *isa.Space, placed *isa.Placement, families []*family, sampler *farm.Sampler, o Options, random *rand.Rand) *search {
	s := &search{
		Options: o, space: space, grid: NewGrid(space.Boundary, o.Cells), families: families, sampler: sampler, random: random,
		nicheAt: map[nicheKey]*niche{}, byFamily: map[*family][]*niche{}, seen: map[string]bool{},
	}
	s.Tries = cmp.Or(o.Tries, max(3000, 25*o.Count))
	if sampler.StartsCommands() {
		s.Tries = cmp.Or(o.Tries, max(500, 5*o.Count))
	}
	s.before, s.candidates = s.grid.count(placed.Points), make([][]*candidate, len(s.grid.inside))
	points := map[string]plane.Point{}
	for row, name := range placed.Table.Instances {
		points[name] = placed.Points[row]
	}
	for _, f := range families {
		for _, set := range f.known {
			s.seen[fmt.Sprint(f.name, set.values)] = true
			if point, ok := points[set.instances[0]]; ok {
				s.settle(f, s.grid.cellOf(point), set.unit)
			}
		}
	}
	return s
}

func (s *search) settle(f *family, cell int, unit []float64) {
	if cell == outside {
		return
	}
	n := s.nicheAt[nicheKey{f, cell}]
	if n == nil {
		n = &niche{family: f, cell: cell}
		s.nicheAt[nicheKey{f, cell}], s.niches, s.byFamily[f] = n, append(s.niches, n), append(s.byFamily[f], n)
	}
	n.unit = unit
}

func (s *search) unreached(cell int) bool {
	return cell != outside && s.before[cell] == 0 && s.candidates[cell] == nil
}

func (s *search) run(ctx context.Context, progress func(tried, most, reached int)) error {
	for lastGain := 0; s.tried < s.Tries && (s.tried-lastGain < patience || s.tried-s.failed < 2*s.Count); {
		progress(s.tried, s.Tries, s.reached)
		batch, err := s.propose(ctx, min(batchSize, s.Tries-s.tried))
		if err != nil || len(batch) == 0 {
			return err
		}
		reached := s.reached
		if err := s.evaluate(ctx, batch); err != nil || s.failed == s.tried {
			return err
		}
		if s.reached > reached {
			lastGain = s.tried
		}
		if 5*s.tried > 4*s.Tries {
			s.lateGains += s.reached - reached
		}
	}
	return nil
}

// appeal returns the running sum of the niches' chances to be a parent.
func (s *search) appeal() []float64 {
	openness := make([]float64, len(s.grid.inside))
	for _, cell := range s.grid.cells {
		for up := -sight; up <= sight; up++ {
			for right := -sight; right <= sight; right++ {
				if s.unreached(s.grid.beside(cell, right, up)) {
					openness[cell] += 1 / float64(1+right*right+up*up)
				}
			}
		}
	}
	chances := make([]float64, len(s.niches))
	for i, n := range s.niches {
		chances[i] = (0.01 + openness[n.cell]) / (1 + n.spent)
	}
	return floats.CumSum(chances, chances)
}

// propose returns new parameter sets, fewer than wanted if few are left.
func (s *search) propose(ctx context.Context, wanted int) ([]*candidate, error) {
	var batch []*candidate
	appeal := s.appeal()
	for draws := 0; len(batch) < wanted && draws < drawsPerInstance*batchSize; draws++ {
		f, unit := s.draw(appeal)
		values := f.values(unit)
		key := fmt.Sprint(f.name, values)
		if s.seen[key] {
			continue
		}
		allowed, err := f.allows(ctx, values, s.sampler)
		if err != nil {
			return nil, err
		}
		if allowed {
			s.seen[key] = true
			batch = append(batch, &candidate{Instance: s.sampler.Instance(f.name, values), family: f})
		}
	}
	return batch, nil
}

func (s *search) draw(appeal []float64) (*family, []float64) {
	if s.Blind || len(appeal) == 0 || s.random.Float64() < blindShare {
		f := s.families[s.random.IntN(len(s.families))]
		unit := make([]float64, len(f.axes))
		for i := range unit {
			unit[i] = s.random.Float64()
		}
		return f, unit
	}
	parent := s.niches[sort.SearchFloat64s(appeal, s.random.Float64()*appeal[len(appeal)-1])]
	parent.spent++
	kin := s.byFamily[parent.family]
	other := kin[s.random.IntN(len(kin))]
	// Steps are from a fiftieth to a third of a range. Half of them also go along the line to another niche.
	step, along := math.Exp2(-5.5+4*s.random.Float64()), float64(s.random.IntN(2))*0.25*s.random.NormFloat64()
	unit := slices.Clone(parent.unit)
	for i := range unit {
		unit[i] += step*s.random.NormFloat64() + along*(other.unit[i]-parent.unit[i])
	}
	return parent.family, unit
}

// evaluate makes the instances and puts them on the map.
func (s *search) evaluate(ctx context.Context, batch []*candidate) error {
	instances, size := make([]*farmpb.Instance, len(batch)), int64(0)
	for i, c := range batch {
		instances[i], size = c.Instance, max(size, c.family.most)
	}
	samples, err := s.sampler.Sample(ctx, instances, size)
	if err != nil {
		return err
	}
	s.tried += len(batch)
	for i, c := range batch {
		failure := samples[i].Failure
		if failure == "" {
			c.point, failure = s.locate(samples[i])
		}
		if failure != "" {
			s.failed, s.firstFailure = s.failed+1, cmp.Or(s.firstFailure, s.sampler.Name(c.Instance)+": "+failure)
		} else if cell := s.grid.cellOf(c.point); cell != outside {
			if s.unreached(cell) {
				s.reached++
			}
			s.candidates[cell] = append(s.candidates[cell], c)
			s.settle(c.family, cell, c.family.unit(c.Values))
		}
	}
	return nil
}

// locate refuses an instance that lacks a feature of the space, since a stand-in value would decide its place.
func (s *search) locate(sample farm.Sample) (_ plane.Point, failure string) {
	processed := make([][]float64, len(s.space.Features))
	for f, scaler := range s.space.Features {
		at := table.IndexOf(sample.Features, scaler.Name)
		if at < 0 || math.IsNaN(sample.Values[at]) || math.IsInf(sample.Values[at], 0) {
			return plane.Point{}, "it has no value of the feature " + scaler.Name
		}
		processed[f] = []float64{scaler.Apply(sample.Values[at])}
	}
	return s.space.Projection.Apply(processed)[0], ""
}

// choose takes one candidate at a time from the cell with the fewest instances. Of empty cells, the one farthest from any
// occupied one comes first, so that large gaps are halved before small ones.
func (s *search) choose() []*candidate {
	counts, left := slices.Clone(s.before), make([][]*candidate, len(s.candidates))
	gaps := slices.Repeat([]float64{math.Inf(1)}, len(counts))
	var open []int
	for cell, candidates := range s.candidates {
		if centre := s.grid.centre(cell); candidates != nil {
			open = append(open, cell)
			left[cell] = slices.SortedStableFunc(slices.Values(candidates), func(a, b *candidate) int {
				return cmp.Compare(a.point.Distance(centre), b.point.Distance(centre))
			})
		}
	}
	occupy := func(cell int) {
		for _, other := range open {
			gaps[other] = min(gaps[other], s.grid.centre(other).Distance(s.grid.centre(cell)))
		}
	}
	for _, cell := range table.Where(len(counts), func(cell int) bool { return counts[cell] > 0 }) {
		occupy(cell)
	}
	var chosen []*candidate
	for len(chosen) < s.Count && len(open) > 0 {
		cell := slices.MinFunc(open, func(a, b int) int { return cmp.Or(cmp.Compare(counts[a], counts[b]), cmp.Compare(gaps[b], gaps[a])) })
		chosen, left[cell] = append(chosen, left[cell][0]), left[cell][1:]
		counts[cell]++
		occupy(cell)
		open = slices.DeleteFunc(open, func(cell int) bool { return len(left[cell]) == 0 })
	}
	return chosen
}

func (s *search) whyNothing() error {
	if s.failed > 0 {
		return fmt.Errorf("none of the %d instances that were tried could be placed; the first was %s", s.tried, s.firstFailure)
	}
	return usage.Errorf("found no new instance within the ranges and the size limit: try a larger --widen or --max-size")
}
