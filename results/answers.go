package results

import (
	"fmt"
	"iter"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

// roundingError is the relative difference that the order of floating-point operations alone can make.
const roundingError = 1e-12

// answeredRuns yields the runs that are ok so far and whose answers are to be checked.
func (r *Row) answeredRuns() iter.Seq2[*farmpb.Column, *Run] {
	return func(yield func(*farmpb.Column, *Run) bool) {
		for position, cell := range r.Cells {
			column := r.sweep.Columns[position]
			for i := range cell {
				if cell[i].OK() && (!column.Exempt || r.sweep.ByObjective) && !yield(column, &cell[i]) {
					return
				}
			}
		}
	}
}

func (r *Run) reject(reason string) {
	r.Status = pluginpb.Status_WRONG
	r.Reason = reason
}

// checkAnswers marks the runs whose answers are wrong, and finds the row's answer.
func (r *Row) checkAnswers(certified *pluginpb.Answer) {
	if r.sweep.ByObjective {
		r.Answer, r.Confirmed = certified, certified != nil
		r.checkQuality()
		return
	}
	if certified == nil {
		r.checkBounds()
	}
	authority := r.findAnswer(certified)
	for _, run := range r.answeredRuns() {
		switch {
		case r.Answer == nil:
			run.Disputed = true
			run.reject(fmt.Sprintf("answered %s, but the answers differ and none has a majority of the solvers", run.Answer.Text()))
		case !Agree(r.sweep, run.Answer, r.Answer):
			run.reject(fmt.Sprintf("answered %s, but %s %s", run.Answer.Text(), authority, r.Answer.Text()))
		}
	}
}

// findAnswer sets the row's answer from the best evidence, and returns words that introduce it.
func (r *Row) findAnswer(certified *pluginpb.Answer) (authority string) {
	r.Confirmed = true
	if certified != nil {
		r.Answer = certified
		return "the certified answer is"
	}
	r.Answer, _ = r.majority(pluginpb.Check_PROVED)
	if r.Answer != nil {
		return "a checked solution proves"
	}
	r.Answer = r.Instance.GetKnown().GetAnswer()
	if r.Answer != nil {
		return "the known answer is"
	}
	r.Answer, _ = r.majority(pluginpb.Check_VALIDATED)
	if r.Answer != nil {
		return "most validated answers are"
	}
	var votes int
	r.Answer, votes = r.majority(pluginpb.Check_UNCHECKED)
	r.Confirmed = votes > 1
	return "most solvers answered"
}

// majority returns the answer of more than half of the solvers that gave one with at least that check.
// A solver has one vote, however many settings it runs with, and none if it contradicts itself.
func (r *Row) majority(least pluginpb.Check) (answer *pluginpb.Answer, votes int) {
	var solvers []string
	var ballots []*pluginpb.Answer
	for column, run := range r.answeredRuns() {
		voter := slices.Index(solvers, column.Solver)
		switch {
		case run.Result.Check < least:
		case voter < 0:
			solvers = append(solvers, column.Solver)
			ballots = append(ballots, run.Answer)
		case !Agree(r.sweep, run.Answer, ballots[voter]):
			ballots[voter] = nil
		}
	}
	ballots = slices.DeleteFunc(ballots, func(ballot *pluginpb.Answer) bool { return ballot == nil })
	for _, candidate := range ballots {
		votes = 0
		for _, ballot := range ballots {
			if Agree(r.sweep, ballot, candidate) {
				votes++
			}
		}
		if 2*votes > len(ballots) {
			return &pluginpb.Answer{Outcome: candidate.Outcome, Objective: candidate.Objective, Reason: candidate.Reason}, votes
		}
	}
	return nil, 0
}

// checkBounds rejects claimed optima that the best known solution or a known bound refutes.
func (r *Row) checkBounds() {
	known := r.Instance.GetKnown()
	if known == nil {
		return
	}
	for _, run := range r.answeredRuns() {
		text := run.Answer.Text()
		value, numeric := finite(text)
		refuted := known.Best != nil && (run.Answer.GetOutcome() == pluginpb.Outcome_INFEASIBLE || numeric && r.beats(*known.Best, value))
		impossible := known.Bound != nil && (run.Answer.GetOutcome() == pluginpb.Outcome_UNBOUNDED || numeric && r.beats(value, *known.Bound))
		switch {
		case refuted:
			run.reject(fmt.Sprintf("answered %s, but a solution with %s is known", text, formatNumber(*known.Best)))
		case impossible:
			run.reject(fmt.Sprintf("answered %s, but no solution is better than %s", text, formatNumber(*known.Bound)))
		}
	}
}

// checkQuality rejects a heuristic's value if it is no number, or better than any solution can be.
func (r *Row) checkQuality() {
	known := r.Instance.GetKnown()
	bound, bounded := finite(known.GetAnswer().GetObjective())
	if !bounded && known != nil && known.Bound != nil {
		bound, bounded = *known.Bound, true
	}
	for _, run := range r.answeredRuns() {
		text := run.Answer.Text()
		value, numeric := finite(text)
		switch {
		case !numeric:
			run.reject(fmt.Sprintf("the objective %q is not a number", text))
		case known.GetAnswer().GetOutcome() == pluginpb.Outcome_INFEASIBLE:
			run.reject(fmt.Sprintf("answered %s, but the instance is known to be infeasible", text))
		case bounded && r.beats(value, bound):
			run.reject(fmt.Sprintf("answered %s, but no solution is better than %s", text, formatNumber(bound)))
		}
	}
}

// beats reports whether one objective value is better than another by more than the tolerances.
func (r *Row) beats(value, other float64) bool {
	return value > other == r.sweep.Maximize && !near(r.sweep, value, other)
}

// NeedsSecondOpinion reports whether a sweep's only check may be that its solvers agree. Racing must
// then wait for two that do, or a solver that is fast and wrong would stop all who could expose it.
func NeedsSecondOpinion(sweep *farmpb.Sweep) bool { return !sweep.Certifies && sweep.ComparesSolvers() }

// Agree compares answers: numbers as numbers, within the sweep's tolerances, and other text in any letter case.
func Agree(sweep *farmpb.Sweep, first, second *pluginpb.Answer) bool {
	a, b := first.Text(), second.Text()
	if strings.EqualFold(a, b) {
		return true
	}
	if strings.EqualFold(a, b+"isfiable") || strings.EqualFold(a+"isfiable", b) { // SAT and UNSAT are also spelt out.
		return true
	}
	x, xIsNumber := finite(a)
	y, yIsNumber := finite(b)
	if !xIsNumber || !yIsNumber || !near(sweep, x, y) {
		return false
	}
	if sweep.Tolerance > 0 || sweep.AbsTolerance > 0 || x != math.Trunc(x) || y != math.Trunc(y) {
		return true
	}
	// Whole numbers are exact, and large ones can differ where their float64s do not.
	exactX, xIsExact := new(big.Rat).SetString(a)
	exactY, yIsExact := new(big.Rat).SetString(b)
	return xIsExact && yIsExact && exactX.Cmp(exactY) == 0
}

func near(sweep *farmpb.Sweep, x, y float64) bool {
	relative := max(sweep.Tolerance, roundingError) * max(math.Abs(x), math.Abs(y))
	return math.Abs(x-y) <= max(relative, sweep.AbsTolerance)
}

func finite(text string) (float64, bool) {
	value, err := strconv.ParseFloat(text, 64)
	return value, err == nil && !math.IsNaN(value) && !math.IsInf(value, 0)
}
