package selector

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/solverfarm/solverfarm/analysis/internal/parallel"
	"github.com/solverfarm/solverfarm/analysis/learn"
	"github.com/solverfarm/solverfarm/analysis/portfolio"
	"github.com/solverfarm/solverfarm/results/table"
)

// A finalist is the best setting of a kind, with its cross-validated decision for each training row.
type finalist struct {
	kind      Kind
	learner   learn.Learner
	decisions []Decision
}

// A rung of the search tries settings on the first few folds, with so many rows to learn from and to be judged on.
type rung struct{ folds, train, judged, keep int }

// rungs are successive halving (Jamieson and Talwalkar 2016), with both rows and folds as the budget. The last rung
// is a whole cross-validation.
func (tr *trainer) rungs(kind Kind, rows int) []rung {
	whole := rung{foldCount, rows, rows, 1}
	if tr.options.Exhaustive {
		return []rung{whole}
	}
	whole.train, _ = kind.rowLimits()
	settings, most := len(tr.grid(kind)), min(rows, whole.train)
	// Judging on few rows is noise, so a small table gives the early rungs more folds.
	const enoughJudged = 1500
	folds := func(least int) int { return min(max(least, foldCount*enoughJudged/rows), foldCount) }
	return []rung{
		{folds(1), max(most/8, 1000), 4000, max(4, settings/3)},
		{folds(2), max(most/3, 3000), 8000, 2},
		whole,
	}
}

// search finds a kind's most accurate setting. Of equally accurate ones the first in the grid wins, as in the paper.
func (tr *trainer) search(ctx context.Context, kind Kind, rows []int, progress func(string)) (finalist, error) {
	grid, folds := tr.grid(kind), tr.folds(rows, foldStream)
	if kind == Runtime {
		progress("cross-validating")
		return tr.validateRuntime(ctx, rows, folds)
	}
	alive, picks := table.UpTo(len(grid)), make([][]int, len(grid))
	for _, r := range tr.rungs(kind, len(rows)) {
		right := make([]int, len(grid))
		for fold := range min(r.folds, folds.Count()) {
			if fold == 0 || tr.options.Exhaustive {
				progress(fmt.Sprintf("%d of %d settings, fold %d", len(alive), len(grid), fold+1))
			}
			train, judged := folds.Split(fold)
			judged = tr.sample(judged, r.judged, fold)
			l, judgedRows := tr.lesson(tr.sample(table.Pick(rows, train), r.train, fold)), table.Pick(rows, judged)
			x := l.scaler.Matrix(tr.columns, judgedRows)
			parallel.For(len(alive), func(i int) {
				if ctx.Err() != nil {
					return
				}
				s := alive[i]
				answers := learn.Predict(grid[s].Fit(l.Examples, random(tr.options.Seed, fitStream, 1+fold)), x, l.Classes)
				right[s] += tr.tally(judgedRows, answers).best
				if picks[s] == nil {
					picks[s] = make([]int, len(rows))
				}
				for j, place := range judged {
					picks[s][place] = answers[j]
				}
			})
			if err := context.Cause(ctx); err != nil {
				return finalist{}, err
			}
		}
		slices.SortFunc(alive, func(a, b int) int { return cmp.Or(cmp.Compare(right[b], right[a]), cmp.Compare(a, b)) })
		alive = alive[:min(r.keep, len(alive))]
	}
	return finalist{kind, grid[alive[0]], tr.decisionsOf(picks[alive[0]])}, nil
}

// validateRuntime cross-validates the default kind, which has one setting.
func (tr *trainer) validateRuntime(ctx context.Context, rows []int, folds learn.Folds) (finalist, error) {
	f := finalist{kind: Runtime, learner: tr.grid(Runtime)[0]}
	h, err := tr.holdOut(ctx, rows, folds, func(train, _ []int) *Model { return tr.fit(f, train) })
	f.decisions = h.decisions
	return f, err
}

// choose compares the finalists by their share of good picks plus the share of the gap that they close. A few slow
// instances can make up most of the gap, so the highest sum is often luck: the default kind gives way only to one whose
// whole interval is ahead.
func (tr *trainer) choose(finalists []finalist, rows []int) int {
	gap, _ := tr.gapOn(rows)
	merits := make([][]float64, len(finalists))
	for k, f := range finalists {
		merits[k] = portfolio.Indicator(portfolio.Flags(len(rows), func(i int) bool { return tr.Labels.Good[f.decisions[i].Solver][rows[i]] }))
		for i, a := range play(tr.Scorer, rows, f.decisions) {
			if gap > 0 {
				merits[k][i] -= tr.Loss(a.charge+a.featureSeconds) / gap * float64(len(rows))
			}
		}
	}
	best, _ := portfolio.Lowest(len(merits), func(k int) float64 { return -floats.Sum(merits[k]) })
	if finalists[0].kind == Runtime {
		lead := floats.SubTo(make([]float64, len(rows)), merits[best], merits[0])
		if learn.Mean(lead, table.Pick(tr.Groups, rows), tr.Random()).Low <= 0 {
			return 0
		}
	}
	return best
}
