package results

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

// judge marks the runs whose answers are wrong.
func (r *Row) judge() {
	if r.sweep.ByObjective {
		r.judgeQuality()
		return
	}
	authority := "the certified answer is"
	if r.Answer == nil {
		r.Answer, r.support = r.majority()
		authority = "most solvers answered"
	}
	for i, cell := range r.Cells {
		for _, run := range cell.GetRuns() {
			switch {
			case run.Status != pluginpb.Status_OK || r.sweep.Columns[i].Exempt:
			case r.Answer == nil:
				reject(run, fmt.Sprintf("answered %s, but the answers differ and none has a majority of the solvers", run.Answer.Text()))
			case !Agree(r.sweep, run.Answer, r.Answer):
				reject(run, fmt.Sprintf("answered %s, but %s %s", run.Answer.Text(), authority, r.Answer.Text()))
			}
		}
	}
}

func reject(run *pluginpb.RunResult, reason string) {
	run.Status, run.Reason = pluginpb.Status_WRONG, reason
}

func (r *Row) judgeQuality() {
	for _, cell := range r.Cells {
		for _, run := range cell.GetRuns() {
			if _, ok := finite(run.Answer.Text()); run.Status == pluginpb.Status_OK && !ok {
				reject(run, fmt.Sprintf("the objective %q is not a number", run.Answer.Text()))
			}
		}
	}
}

// majority returns the answer of more than half of the solvers that gave one. A solver has one
// vote, however many settings it runs with, and none if it contradicts itself.
func (r *Row) majority() (answer *pluginpb.Answer, support int) {
	var solvers []string
	var votes []*pluginpb.Answer
	for i, cell := range r.Cells {
		column := r.sweep.Columns[i]
		for _, run := range cell.GetRuns() {
			switch at := slices.Index(solvers, column.Solver); {
			case run.Status != pluginpb.Status_OK || column.Exempt:
			case at < 0:
				solvers, votes = append(solvers, column.Solver), append(votes, run.Answer)
			case !Agree(r.sweep, run.Answer, votes[at]):
				votes[at] = nil
			}
		}
	}
	votes = slices.DeleteFunc(votes, func(vote *pluginpb.Answer) bool { return vote == nil })
	for _, candidate := range votes {
		support = 0
		for _, vote := range votes {
			if Agree(r.sweep, vote, candidate) {
				support++
			}
		}
		if 2*support > len(votes) {
			return &pluginpb.Answer{Outcome: candidate.GetOutcome(), Objective: candidate.GetObjective(), Reason: candidate.GetReason()}, support
		}
	}
	return nil, 0
}

// Confirmed reports whether the answer is certified, or given by more than one solver.
func (r *Row) Confirmed() bool { return r.Answer.GetCertified() || r.support > 1 }

// NeedsSecondOpinion reports whether a sweep's only check is that its solvers agree. Racing must
// then wait for two that do, or a solver that is fast and wrong would stop all who could expose it.
func NeedsSecondOpinion(sweep *farmpb.Sweep) bool { return !sweep.Certifies && sweep.ComparesSolvers() }

// Agree compares answers: numbers as numbers, within the sweep's tolerance, and other text in any letter case.
func Agree(sweep *farmpb.Sweep, first, second *pluginpb.Answer) bool {
	a, b := first.Text(), second.Text()
	if strings.EqualFold(a, b) {
		return true
	}
	x, okX := finite(a)
	y, okY := finite(b)
	if !okX || !okY || math.Abs(x-y) > sweep.Tolerance*max(math.Abs(x), math.Abs(y)) {
		return false
	}
	if sweep.Tolerance > 0 {
		return true
	}
	exactX, okX := new(big.Rat).SetString(a) // Large integers can differ where their float64s do not.
	exactY, okY := new(big.Rat).SetString(b)
	return okX && okY && exactX.Cmp(exactY) == 0
}

func finite(text string) (float64, bool) {
	value, err := strconv.ParseFloat(text, 64)
	return value, err == nil && !math.IsNaN(value) && !math.IsInf(value, 0)
}
