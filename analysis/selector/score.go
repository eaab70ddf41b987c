package selector

import (
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/solverfarm/solverfarm/analysis/learn"
	"github.com/solverfarm/solverfarm/analysis/portfolio"
	"github.com/solverfarm/solverfarm/results/table"
)

// Goodness says when a pick is good.
func Goodness() portfolio.Goodness { return portfolio.Goodness{Epsilon: 0.05} }

// A Performance describes one way of choosing solvers. A stopped run is never best or good. Accuracy and Good are those
// of the pick, and Average that of the whole schedule, if there is one.
type Performance struct {
	Accuracy learn.Estimate    `json:"accuracy"` // share of the picks that are best, or tie with it
	Good     learn.Estimate    `json:"good"`
	Average  portfolio.Average `json:"average"` // without the features' seconds, but with the time-outs that they cause
	// Raced counts the picks that racing stopped. They are charged the time that they had used, which flatters them.
	Raced int `json:"raced"`
}

// A Score compares a selector with the single best solver and the oracle, on rows that did not train it.
type Score struct {
	Instances int         `json:"instances"`
	Groups    int         `json:"groups"` // that the intervals resample
	Selector  Performance `json:"selector"`
	// Baseline always picks one solver, the one with the best mean. SingleBest names it, and is "" if it was chosen
	// for each fold and differs between them.
	Baseline   Performance       `json:"baseline"`
	SingleBest string            `json:"single_best"`
	Oracle     portfolio.Average `json:"oracle"`
	// FeatureCost is the seconds that the features add to the selector's mean; the penalty of a time-out covers them.
	// It is nil if the table does not record them, or does not measure time.
	FeatureCost *float64 `json:"feature_cost"`
	// NetMean is the selector's mean with the features charged. With a time limit, it is PAR10 by ASlib's rules.
	NetMean float64 `json:"net_mean"`
	// Pushed counts the time-outs of picks that would have finished, had the features left them the time.
	Pushed int `json:"pushed"`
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

// scoreRows takes a decision and a baseline for each of the given rows.
func scoreRows(whole *portfolio.Scorer, rows []int, decisions []Decision, baseline []int) Score {
	sc := whole.Rows(rows)
	attempts, rivals := play(sc, table.UpTo(len(rows)), decisions), make([]attempt, len(rows))
	charges, featureSeconds := make([]float64, len(rows)), make([]float64, len(rows))
	s := Score{Instances: len(rows), Groups: sc.GroupCount(), Oracle: sc.Average(sc.Oracle)}
	for i, a := range attempts {
		rivals[i] = alone(sc, baseline[i], i)
		charges[i], featureSeconds[i] = a.charge, a.featureSeconds
		if a.pushed {
			s.Pushed++
		}
	}
	s.Selector, s.Baseline = performance(sc, attempts), performance(sc, rivals)
	if slices.Min(baseline) == slices.Max(baseline) {
		s.SingleBest = sc.Table.Solvers[baseline[0]].Name
	}
	gapClosed := func(charges []float64) *learn.Estimate {
		closed, ok := sc.GapClosed(charges, portfolio.Picks(baseline))
		if !ok || s.Selector.Raced > 0 && s.Baseline.Raced > 0 {
			return nil
		}
		return &closed
	}
	s.GapClosed, s.NetMean = gapClosed(charges), s.Selector.Average.Mean
	if sc.Table.FeatureCosts != nil && sc.Table.Measure == table.Time {
		s.FeatureCost = new(stat.Mean(featureSeconds, nil))
		s.NetMean += *s.FeatureCost
		floats.Add(charges, featureSeconds)
		s.NetGapClosed = gapClosed(charges)
	}
	s.Verdict = s.verdict(sc.Average(func(i int) int { return attempts[i].pick }).Mean)
	return s
}

func performance(sc *portfolio.Scorer, attempts []attempt) Performance {
	flags := func(test func(row int) bool) []bool { return portfolio.Flags(len(attempts), test) }
	charges := make([]float64, len(attempts))
	for i, a := range attempts {
		charges[i] = a.charge
	}
	return Performance{
		Accuracy: sc.Share(flags(func(i int) bool { return sc.IsBest(attempts[i].pick, i) })),
		Good:     sc.Share(flags(func(i int) bool { return sc.Labels.Good[attempts[i].pick][i] })),
		Average:  portfolio.AverageOf(charges, flags(func(i int) bool { return attempts[i].stopped })),
		Raced:    portfolio.Count(flags(func(i int) bool { return attempts[i].raced })),
	}
}

// LeastGroups is the least number of which a bootstrap says anything.
const LeastGroups = 5

// verdict takes the mean that the picks would have if the features took no time.
func (s Score) verdict(freeMean float64) Verdict {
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
	case net != nil && (s.GapClosed.Value > 0 || s.Pushed > 0 && freeMean < s.Baseline.Average.Mean):
		return FeaturesTooCostly
	}
	return DoesNotBeat
}
