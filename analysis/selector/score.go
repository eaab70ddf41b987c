package selector

import (
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/solverfarm/solverfarm/analysis/learn"
	"github.com/solverfarm/solverfarm/analysis/portfolio"
	"github.com/solverfarm/solverfarm/results/table"
)

// Goodness says when a pick is good.
func Goodness() portfolio.Goodness { return portfolio.Goodness{Epsilon: 0.05} }

// A Performance describes one way of choosing solvers. A stopped run is never best or good.
type Performance struct {
	Accuracy learn.Estimate    `json:"accuracy"` // share of the picks that are best, or tie with it
	Good     learn.Estimate    `json:"good"`
	Average  portfolio.Average `json:"average"` // without the features' cost
	// Raced counts the picks that racing stopped. They are charged the time that they had used, which flatters them.
	Raced int `json:"raced"`
}

// A Score compares a selector's picks with the single best solver and the oracle, on rows that trained neither.
type Score struct {
	Instances int         `json:"instances"`
	Groups    int         `json:"groups"` // that the intervals resample
	Selector  Performance `json:"selector"`
	// Baseline always picks the solver with the best mean on the training rows. SingleBest names it, and is "" if
	// that differs between folds.
	Baseline   Performance       `json:"baseline"`
	SingleBest string            `json:"single_best"`
	Oracle     portfolio.Average `json:"oracle"`
	// FeatureCost is the mean in seconds. It is nil if the table does not record it, or does not measure time.
	FeatureCost *float64 `json:"feature_cost"`
	// GapClosed is the selector's share of the way from the baseline's mean to the oracle's, and NetGapClosed the same
	// with the features charged. Both are upper bounds if Selector.Raced > 0, and lower bounds if Baseline.Raced > 0.
	// They are nil if both holds, or if there is no gap.
	GapClosed    *learn.Estimate `json:"gap_closed"`
	NetGapClosed *learn.Estimate `json:"net_gap_closed"`
	Verdict      Verdict         `json:"verdict"`
}

// A Verdict says whether a selector beats the single best solver in the mean.
type Verdict string

// The verdicts. Features are charged where their cost is known.
const (
	Beats             Verdict = "beats"               // the whole interval says so, and no pick is a bound
	FeaturesTooCostly Verdict = "features_too_costly" // it is ahead only while the features are free
	Unproven          Verdict = "unproven"            // by the interval, or because racing stopped runs that decide it
	DoesNotBeat       Verdict = "does_not_beat"
)

func newScorer(t *table.Table, seed uint64) *portfolio.Scorer {
	return portfolio.NewScorer(t, portfolio.Label(t, Goodness()), func() *rand.Rand { return random(seed, intervalStream, 0) })
}

// scoreRows takes a pick and a baseline for each of the given rows.
func scoreRows(whole *portfolio.Scorer, rows, picks, baseline []int) Score {
	j := whole.Rows(rows)
	s := Score{Instances: len(rows), Groups: j.GroupCount(), Selector: performance(j, picks), Baseline: performance(j, baseline), Oracle: j.Average(j.Oracle)}
	if slices.Min(baseline) == slices.Max(baseline) {
		s.SingleBest = j.Table.Solvers[baseline[0]].Name
	}
	gapClosed := func(extra []float64) *learn.Estimate {
		closed, ok := j.GapClosed(portfolio.Picks(picks), portfolio.Picks(baseline), extra)
		if !ok || s.Selector.Raced > 0 && s.Baseline.Raced > 0 {
			return nil
		}
		return &closed
	}
	s.GapClosed = gapClosed(nil)
	if costs := j.Table.FeatureCosts; costs != nil && j.Table.Measure == table.Time {
		s.FeatureCost, s.NetGapClosed = new(stat.Mean(costs, nil)), gapClosed(costs)
	}
	s.Verdict = s.verdict()
	return s
}

func performance(j *portfolio.Scorer, picks []int) Performance {
	flags := func(test func(row int) bool) []bool { return portfolio.Flags(len(picks), test) }
	return Performance{
		Accuracy: j.Share(flags(func(i int) bool { return j.IsBest(picks[i], i) })),
		Good:     j.Share(flags(func(i int) bool { return j.Labels.Good[picks[i]][i] })),
		Average:  j.Average(portfolio.Picks(picks)),
		Raced:    portfolio.Count(flags(func(i int) bool { return j.Raced(portfolio.Picks(picks), i) })),
	}
}

// LeastGroups is the least number of which a bootstrap says anything.
const LeastGroups = 5

func (s Score) verdict() Verdict {
	net := s.GapClosed
	if s.NetGapClosed != nil {
		net = s.NetGapClosed
	}
	switch {
	case net != nil && net.Low > 0 && s.Selector.Raced == 0 && s.Groups >= LeastGroups:
		return Beats
	case s.Baseline.Raced > 0 || net != nil && net.Value > 0:
		return Unproven
	case net == nil && s.Selector.Average.Stopped < s.Baseline.Average.Stopped:
		return Unproven // With no time limit, a run with no result can be charged no more than a result.
	case net != nil && s.GapClosed.Value > 0:
		return FeaturesTooCostly
	}
	return DoesNotBeat
}
