package selector

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/solverfarm/solverfarm/analysis/learn"
	"github.com/solverfarm/solverfarm/results/table"
)

// A Run gives a solver so many seconds, from a fresh start.
type Run struct {
	Solver  int
	Seconds float64
}

// A Scheduler shares one time limit among several solvers. It finds the training instances that an instance resembles,
// and takes the schedule that would have had the least PAR10 on those, as SUNNY does with its nearest neighbours
// (Amadini, Gabbrielli and Mauro 2014). Unlike SUNNY it finds them with a forest that has learned which features matter.
//
// A time-out is censored: it says that the solver does not finish within any share of the limit, and stands for no time.
type Scheduler struct {
	Limit float64
	// Presolve runs before the features are computed, so that an easy instance never pays for them.
	Presolve []Run
	// FeatureSeconds is their mean cost in training, for planning where the true cost is not known.
	FeatureSeconds float64

	Times  [][]float64 // by training instance and solver; infinite where the solver gave no result
	Forest *learn.Neighbourhoods
}

// chance estimates whether a solver finishes within the allowed time, on an instance like one where it took so long.
// It is a logistic curve in the logarithm of time, cut off at the limit. A step would fit the slices to the exact times
// of a few training instances.
func (s *Scheduler) chance(took, allowed float64) float64 {
	if math.IsInf(took, 1) {
		return 0
	}
	if allowed >= s.Limit {
		return 1
	}
	return allowed * allowed * (s.Limit*s.Limit + took*took) / (s.Limit * s.Limit * (allowed*allowed + took*took))
}

// expect follows runs on an instance like one with the given times, after the earlier runs have failed and so many
// seconds have passed. It returns the chance that they fail too, and what their successes add to the mean time.
func (s *Scheduler) expect(times []float64, earlier, runs []Run, passed float64) (failure, seconds float64) {
	failure = 1
	for _, run := range runs {
		took := times[run.Solver]
		success := s.chance(took, run.Seconds)
		// A solver that has failed before can succeed only in the time that it did not have then.
		if i := slices.IndexFunc(earlier, func(before Run) bool { return before.Solver == run.Solver }); i >= 0 {
			before := s.chance(took, earlier[i].Seconds)
			success = max(0, success-before) / max(1-before, 1e-12)
		}
		seconds += failure * success * (passed + min(took, run.Seconds))
		failure *= 1 - success
		passed += run.Seconds
	}
	return failure, seconds
}

// expectedCharge is the PAR10 of runs that follow the presolver, when so many seconds have passed.
func (s *Scheduler) expectedCharge(times []float64, runs []Run, passed float64) float64 {
	failure, seconds := s.expect(times, s.Presolve, runs, passed)
	return seconds + failure*table.Penalty*s.Limit
}

// lonePicker returns the classifier of the solver with the least expected PAR10 if it runs alone.
func (s *Scheduler) lonePicker() learn.Classifier {
	gains := mat.NewDense(len(s.Times), len(s.Times[0]), nil)
	for row, times := range s.Times {
		// What all solvers share changes no pick, and would cost precision.
		best := min(slices.Min(times), table.Penalty*s.Limit)
		for solver, took := range times {
			gains.Set(row, solver, best-min(took, table.Penalty*s.Limit))
		}
	}
	return s.Forest.Means(gains)
}

// Seconds returns the time that runs take if they all fail.
func Seconds(runs []Run) float64 {
	sum := 0.0
	for _, run := range runs {
		sum += run.Seconds
	}
	return sum
}

func (s *Scheduler) check(features, solvers int) error {
	impossible := func(times []float64) bool { return len(times) != solvers || !(slices.Min(times) >= 0) }
	if !(s.Limit > 0) || !(s.FeatureSeconds >= 0) || s.Forest == nil || len(s.Times) == 0 ||
		slices.ContainsFunc(s.Times, impossible) || !validRuns(s.Presolve, solvers) {
		return errors.New("the scheduler does not fit the solvers")
	}
	return s.Forest.Check(features, len(s.Times))
}

func validRuns(runs []Run, solvers int) bool {
	return !slices.ContainsFunc(runs, func(run Run) bool { return run.Solver < 0 || run.Solver >= solvers || !(run.Seconds > 0) })
}
