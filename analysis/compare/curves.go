package compare

import (
	"math"
	"slices"
	"sort"

	"github.com/solverfarm/solverfarm/analysis/internal/parallel"
	"github.com/solverfarm/solverfarm/results/table"
	"github.com/solverfarm/solverfarm/results/table/runs"
)

// A Distribution is the values of the solved instances, which a cactus plot or a performance profile draws.
type Distribution struct {
	Sorted []float64
	// KnownUpTo is where the curve must end, because a raced run might have finished there; else infinite.
	KnownUpTo float64
}

// Solved returns the distribution of the times of some cells.
func Solved(cells []runs.Cell) Distribution {
	return distributionOf(cells, func(i int) float64 { return cells[i].Value })
}

// Profiles returns, by solver, the distribution of its time over the instance's best (Dolan and Moré 2002). For
// objectives it is that of the primal gap.
func (s *Study) Profiles() []Distribution {
	best, floor := s.VirtualBest(), Resolution(s.Cells...)
	profiles := make([]Distribution, len(s.Cells))
	parallel.For(len(profiles), func(solver int) {
		cells := s.Cells[solver]
		profiles[solver] = distributionOf(cells, func(i int) float64 {
			if s.Measure == table.Objective {
				return PrimalGap(cells[i].Value, best[i].Value)
			}
			return max(cells[i].Value, floor) / max(best[i].Value, floor)
		})
	})
	return profiles
}

func distributionOf(cells []runs.Cell, value func(instance int) float64) Distribution {
	d := Distribution{Sorted: make([]float64, 0, len(cells)), KnownUpTo: math.Inf(1)}
	for i, cell := range cells {
		switch cell.Status {
		case runs.OK:
			d.Sorted = append(d.Sorted, value(i))
		case runs.Cutoff:
			d.KnownUpTo = min(d.KnownUpTo, value(i))
		}
	}
	slices.Sort(d.Sorted)
	d.Sorted = d.Sorted[:d.Count(d.KnownUpTo)]
	return d
}

// Count returns how many of the values are at most x.
func (d Distribution) Count(x float64) int {
	return sort.Search(len(d.Sorted), func(i int) bool { return d.Sorted[i] > x })
}
