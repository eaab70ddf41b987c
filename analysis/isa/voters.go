package isa

import (
	"errors"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/solverfarm/solverfarm/analysis/internal/kdtree"
	"github.com/solverfarm/solverfarm/analysis/internal/parallel"
	"github.com/solverfarm/solverfarm/analysis/learn"
	"github.com/solverfarm/solverfarm/analysis/portfolio"
	"github.com/solverfarm/solverfarm/results/table"
)

// mostVoters bounds the size of a stored space.
const mostVoters = 20_000

// Voters estimate a solver's chance of being good at a place from the K nearest instances (Cover and Hart 1967).
// Votes weigh less with their rank. One more vote is shared out as all instances would, so that a close call goes to
// the solver that is good more often.
type Voters struct {
	K      int         `json:"k"`
	Axes   [][]float64 `json:"axes"`   // the voters' standardised coordinates
	Good   [][]int     `json:"good"`   // by voter: the solvers that are good on it
	Shares []float64   `json:"shares"` // by solver: the share of the instances on which it is good
}

// fitVoters takes the K whose chances have the least squared error (Brier 1950) when no instance hears the votes of its
// own parameter set.
func fitVoters(l lesson, rng *rand.Rand) *Voters {
	rows := learn.Sample(l.table.Len(), mostVoters, rng)
	v := &Voters{Axes: rowsOf(l.axes, rows)}
	for _, row := range rows {
		v.Good = append(v.Good, table.Where(len(l.labels.Good), func(s int) bool { return l.labels.Good[s][row] }))
	}
	for _, good := range l.labels.Good {
		v.Shares = append(v.Shares, float64(portfolio.Count(good))/float64(len(good)))
	}

	const judgedRows = 2000
	sizes := []int{3, 5, 8, 12, 18, 27, 40, 60, 90, 135, 200}
	squaredErrors, chances := make([]float64, len(sizes)), make([]float64, len(v.Shares))
	points, groups := matrixOf(v.Axes), table.Pick(l.groups, rows)
	searcher := kdtree.New(points, table.UpTo(len(rows))).Searcher()
	for _, voter := range learn.Sample(len(rows), judgedRows, rng) {
		nearest := searcher.Nearest(points.RawRowView(voter), slices.Max(sizes), func(other int) bool { return groups[other] != groups[voter] })
		for i, k := range sizes {
			v.count(nearest[:min(k, len(nearest))], chances)
			for _, s := range v.Good[voter] {
				chances[s]--
			}
			squaredErrors[i] += floats.Dot(chances, chances)
		}
	}
	v.K = sizes[floats.MinIdx(squaredErrors)]
	return v
}

// count writes each solver's share of the vote.
func (v *Voters) count(nearest []kdtree.Neighbour, chances []float64) {
	copy(chances, v.Shares)
	total := 1.0
	for rank, neighbour := range nearest {
		weight := 2 * float64(len(nearest)-rank) / float64(len(nearest))
		total += weight
		for _, s := range v.Good[neighbour.Row] {
			chances[s] += weight
		}
	}
	floats.Scale(1/total, chances)
}

// chances returns them by solver and row of z.
func (v *Voters) chances(z *mat.Dense) [][]float64 {
	tree, rows := kdtree.New(matrixOf(v.Axes), table.UpTo(len(v.Good))), z.RawMatrix().Rows
	chances := make([][]float64, len(v.Shares))
	for s := range chances {
		chances[s] = make([]float64, rows)
	}
	parallel.Chunks(rows, func(from, to int) {
		searcher, own := tree.Searcher(), make([]float64, len(chances))
		for row := from; row < to; row++ {
			v.count(searcher.Nearest(z.RawRowView(row), v.K, nil), own)
			for s, chance := range own {
				chances[s][row] = chance
			}
		}
	})
	return chances
}

func (v *Voters) check(dims, solvers int) error {
	ragged := slices.ContainsFunc(v.Axes, func(axis []float64) bool { return len(axis) != len(v.Good) })
	unknown := slices.ContainsFunc(slices.Concat(v.Good...), func(s int) bool { return s < 0 || s >= solvers })
	if v.K < 1 || len(v.Good) == 0 || len(v.Axes) != dims || len(v.Shares) != solvers || ragged || unknown {
		return errors.New("the voters do not match the axes and the solvers")
	}
	return nil
}
