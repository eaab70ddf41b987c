package compare

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/solverfarm/solverfarm/results/table"
	"github.com/solverfarm/solverfarm/results/table/runs"
)

// PrimalGap is the distance of an objective from the best known one, from 0 to 1 (Berthold 2013). NaN is no solution.
func PrimalGap(objective, best float64) float64 {
	switch {
	case objective == best:
		return 0
	case !(objective*best >= 0):
		return 1
	}
	return math.Abs(objective-best) / max(math.Abs(objective), math.Abs(best))
}

// An Anytime says how good a solver's solutions were while it ran, as means over the instances.
type Anytime struct {
	Name string `json:"name"`
	// Integral is the primal integral up to the time limit, in seconds, and MeanGap is that over the limit.
	Integral Number `json:"primal_integral"`
	MeanGap  Number `json:"mean_gap"`
	// Gaps is the primal gap at each of the moments.
	Gaps []float64 `json:"-"`
}

// anytimeMoments is enough for a smooth curve.
const anytimeMoments = 200

// AnytimeOf follows the solvers that have incumbents and were never raced. The others' progress is unknown. The moments
// are spaced logarithmically up to the time limit.
func AnytimeOf(set *runs.Set) (moments []float64, solvers []Anytime) {
	if len(set.Incumbents) == 0 || set.Limit == 0 {
		return nil, nil
	}
	followed := make([]bool, len(set.Solvers))
	first := set.Limit / 10
	for r, incumbents := range set.Incumbents {
		followed[set.Runs[r].Solver] = true
		first = min(first, max(incumbents[0].Seconds, 1e-4))
	}
	runCounts := map[[2]int32]float64{}
	for _, run := range set.Runs {
		runCounts[[2]int32{run.Solver, run.Instance}]++
		if run.Status == runs.Cutoff {
			followed[run.Solver] = false
		}
	}
	moments = floats.LogSpan(make([]float64, anytimeMoments), first/2, set.Limit)
	moments[len(moments)-1] = set.Limit
	curves := make([]gapCurve, len(set.Solvers))
	for s := range curves {
		curves[s] = gapCurve{moments: moments, falls: make([]float64, len(moments))}
	}
	best := bestObjectives(set)
	for r, run := range set.Runs {
		weight := 1 / (runCounts[[2]int32{run.Solver, run.Instance}] * float64(len(set.Instances)))
		curves[run.Solver].add(solutionsOf(set, r), best[run.Instance], weight)
	}
	for s, curve := range curves {
		if followed[s] {
			solvers = append(solvers, curve.anytime(set.Solvers[s].Name))
		}
	}
	return moments, solvers
}

// solutionsOf returns a run's incumbents, and then its final objective. A wrong run has none that can be believed.
func solutionsOf(set *runs.Set, r int) []runs.Incumbent {
	run, solutions := set.Runs[r], set.Incumbents[r]
	switch {
	case run.Status == runs.Wrong:
		return nil
	case math.IsNaN(run.Objective) || math.IsNaN(run.Seconds):
		return solutions
	}
	final := runs.Incumbent{Seconds: run.Seconds, Objective: run.Objective}
	if len(solutions) > 0 { // Lines are stamped by the wall clock, which may be ahead of the run's.
		final.Seconds = max(final.Seconds, solutions[len(solutions)-1].Seconds)
	}
	return append(slices.Clip(solutions), final)
}

// bestObjectives returns each instance's optimum if a solver proved one, and otherwise the best objective of any run.
func bestObjectives(set *runs.Set) []float64 {
	best, proven := table.Blank(len(set.Instances)), make([]bool, len(set.Instances))
	for _, run := range set.Runs {
		if set.Measure == table.Time && run.Status == runs.OK && !math.IsNaN(run.Objective) {
			best[run.Instance], proven[run.Instance] = run.Objective, true
		}
	}
	sign := 1.0
	if maximizes(set) {
		sign = -1
	}
	for r, run := range set.Runs {
		for _, solution := range solutionsOf(set, r) {
			if !proven[run.Instance] && !(sign*solution.Objective >= sign*best[run.Instance]) {
				best[run.Instance] = solution.Objective
			}
		}
	}
	return best
}

// maximizes reads the direction from the incumbents in a sweep that compares times, and so need not state it.
func maximizes(set *runs.Set) bool {
	if set.Measure == table.Objective || set.Maximize {
		return set.Maximize
	}
	rises := 0
	for _, incumbents := range set.Incumbents {
		rises += cmp.Compare(incumbents[len(incumbents)-1].Objective, incumbents[0].Objective)
	}
	return rises > 0
}

// A gapCurve adds up the step functions of several runs, each of which starts at a gap of 1.
type gapCurve struct {
	moments []float64
	falls   []float64 // of the gap, since the moment before
	saved   float64   // of the integral
}

func (c *gapCurve) add(solutions []runs.Incumbent, best, weight float64) {
	limit := c.moments[len(c.moments)-1]
	gap := 1.0
	for _, solution := range solutions {
		if solution.Seconds > limit {
			return
		}
		fall := gap - PrimalGap(solution.Objective, best)
		gap -= fall
		moment, _ := slices.BinarySearch(c.moments, solution.Seconds)
		c.falls[moment] += weight * fall
		c.saved += weight * fall * (limit - solution.Seconds)
	}
}

func (c *gapCurve) anytime(name string) Anytime {
	limit := c.moments[len(c.moments)-1]
	gaps := floats.CumSum(make([]float64, len(c.falls)), c.falls)
	for i, fallen := range gaps {
		gaps[i] = max(1-fallen, 0)
	}
	integral := limit - c.saved
	return Anytime{Name: name, Integral: Number(integral), MeanGap: Number(integral / limit), Gaps: gaps}
}
