package isa

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/solverfarm/solverfarm/analysis/internal/parallel"
	"github.com/solverfarm/solverfarm/analysis/learn"
	"github.com/solverfarm/solverfarm/analysis/portfolio"
	"github.com/solverfarm/solverfarm/results/table"
)

// A SolverScore describes one solver and its classifier.
type SolverScore struct {
	Name      string            `json:"name"`
	Unchecked bool              `json:"unchecked"`
	GoodCount int               `json:"good_count"`
	Good      learn.Estimate    `json:"good"` // share of the instances
	Wins      int               `json:"wins"` // without ties
	All       portfolio.Average `json:"all"`
	Selected  portfolio.Average `json:"selected"` // where it is predicted good

	Confusion learn.Confusion `json:"confusion"`
	// Rates are nil where there is nothing to count.
	Accuracy         *float64 `json:"accuracy"`
	Precision        *float64 `json:"precision"`
	Recall           *float64 `json:"recall"`
	BalancedAccuracy *float64 `json:"balanced_accuracy"`

	GoodFootprint Coverage `json:"good_footprint"`
	BestFootprint Coverage `json:"best_footprint"`
	Picks         int      `json:"picks"` // by the selector
}

// A SelectorScore describes the selector's picks. The cost of the features is not charged.
type SelectorScore struct {
	Good learn.Estimate `json:"good"`
	// Gain is its share of good picks minus that of the solver that is good most often.
	Gain      learn.Estimate    `json:"gain"`
	All       portfolio.Average `json:"all"`
	Selected  portfolio.Average `json:"selected"`  // where some solver is predicted good
	Precision *float64          `json:"precision"` // good picks among those
	Recall    *float64          `json:"recall"`    // good picks among the instances that have a good solver
	// GapClosed is its share of the way from the single best solver's mean to the oracle's. It is nil if there is no
	// gap, or if a mean at either end or its own holds a run stopped by racing, whose cost is unknown.
	GapClosed *learn.Estimate `json:"gap_closed"`
}

// Scores compare predictions with measurements.
type Scores struct {
	Solvers  []SolverScore     `json:"solvers"`
	Selector *SelectorScore    `json:"selector"` // nil if a solver that it may pick was not measured
	Oracle   portfolio.Average `json:"oracle"`
	Solvable float64           `json:"solvable"` // share of the instances with a good solver
	Ties     int               `json:"ties"`     // instances with several best solvers

	// Leader is good most often, and Lead is its share minus that of RunnerUp, which is "" if there is no other solver.
	Leader   string         `json:"leader"`
	RunnerUp string         `json:"runner_up"`
	Lead     learn.Estimate `json:"lead"`
	// SingleBest has the best mean. That is proven if it would hold whatever the stopped runs had needed.
	SingleBest       string `json:"single_best"`
	SingleBestProven bool   `json:"single_best_proven"`

	Space Coverage `json:"space"`
	Hard  Coverage `json:"hard"`
}

func defined(x float64) *float64 {
	if math.IsNaN(x) {
		return nil
	}
	return &x
}

func newScorer(t *table.Table, labels *portfolio.Labels, o Options) *portfolio.Scorer {
	return portfolio.NewScorer(t, labels, func() *rand.Rand { return o.random(intervalStream) })
}

// score rates the predictions for the solvers of the table. modelOf gives each solver's index in the space, or None.
// axes may end before the table does: the further rows have no place, and lie in no footprint.
func score(space *Space, t *table.Table, modelOf []int, axes [][]float64, labels *portfolio.Labels, predicted Prediction, o Options) *Scores {
	sc := newScorer(t, labels, o)
	scores := &Scores{
		Solvers: make([]SolverScore, len(t.Solvers)), Oracle: sc.Average(sc.Oracle), Ties: portfolio.Count(labels.Tied),
		Solvable: stat.Mean(portfolio.Indicator(portfolio.Flags(t.Len(), func(i int) bool { return labels.GoodCount[i] > 0 })), nil),
	}
	extents, measured := space.extents(axes), measuredFootprints(t, labels)
	scores.Space = extents.Space.cover(measured.Space, Coverage{})
	scores.Space.RelativeArea, scores.Space.RelativeDensity = 1, 1
	scores.Hard = extents.Hard.cover(measured.Hard, scores.Space)
	parallel.For(len(t.Solvers), func(s int) {
		solver, good, m := t.Solvers[s], labels.Good[s], modelOf[s]
		r := &scores.Solvers[s]
		*r = SolverScore{
			Name: solver.Name, Unchecked: solver.Unchecked, GoodCount: portfolio.Count(good), Good: sc.Share(good),
			Wins: labels.Wins[s], All: sc.Average(portfolio.Always(s)),
		}
		if m == portfolio.None {
			return
		}
		r.Selected = sc.Average(func(i int) int {
			if predicted.Good[m][i] {
				return s
			}
			return portfolio.None
		})
		r.Confusion = learn.Compare(predicted.Good[m], good)
		r.Accuracy, r.Precision = defined(r.Confusion.Accuracy()), defined(r.Confusion.Precision())
		r.Recall, r.BalancedAccuracy = defined(r.Confusion.Recall()), defined(r.Confusion.BalancedAccuracy())
		r.GoodFootprint = extents.Good[m].cover(good, scores.Space)
		r.BestFootprint = extents.Best[m].cover(measured.Best[s], scores.Space)
		r.Picks = portfolio.Count(portfolio.Flags(t.Len(), func(i int) bool { return predicted.Final[i] == m }))
	})
	leader := labels.MostOftenGood()
	scores.Leader = t.Solvers[leader].Name
	if others := slices.Delete(table.UpTo(len(t.Solvers)), leader, leader+1); len(others) > 0 {
		second, _ := portfolio.Lowest(len(others), func(i int) float64 { return -scores.Solvers[others[i]].Good.Value })
		scores.RunnerUp, scores.Lead = t.Solvers[others[second]].Name, sc.Advantage(labels.Good[leader], labels.Good[others[second]])
	}
	single := sc.SingleBest()
	scores.SingleBest, scores.SingleBestProven = t.Solvers[single].Name, sc.ProvenBest(single)
	// A table that has all of the space's solvers has them first, in the same order.
	if last := len(space.Solvers) - 1; last < len(modelOf) && modelOf[last] == last {
		scores.Selector = scoreSelector(sc, predicted)
	}
	return scores
}

func scoreSelector(sc *portfolio.Scorer, predicted Prediction) *SelectorScore {
	leader, single := sc.Labels.MostOftenGood(), sc.SingleBest()
	n, final := sc.Table.Len(), portfolio.Picks(predicted.Final)
	good := portfolio.Flags(n, func(i int) bool { return sc.Labels.Good[predicted.Final[i]][i] })
	s := &SelectorScore{
		Good: sc.Share(good), Gain: sc.Advantage(good, sc.Labels.Good[leader]),
		All: sc.Average(final), Selected: sc.Average(portfolio.Picks(predicted.Pick)),
	}
	var hits, solvable float64
	raced := false
	for i := range n {
		if good[i] && predicted.Pick[i] != portfolio.None {
			hits++
		}
		if sc.Labels.GoodCount[i] > 0 {
			solvable++
		}
		raced = raced || sc.Raced(final, i) || sc.Raced(portfolio.Always(single), i)
	}
	s.Precision, s.Recall = defined(hits/float64(s.Selected.Instances)), defined(hits/solvable)
	if closed, ok := sc.GapClosed(sc.ChargesOf(final), portfolio.Always(single)); ok && !raced {
		s.GapClosed = &closed
	}
	return s
}
