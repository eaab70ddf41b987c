package selector

import (
	"cmp"
	"slices"

	"github.com/solverfarm/solverfarm/analysis/learn"
	"github.com/solverfarm/solverfarm/analysis/portfolio"
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/results/table"
)

// A trainer fits models to rows of one table. A fit sees nothing of the other rows.
type trainer struct {
	*portfolio.Scorer
	options Options
	columns [][]float64
}

func newTrainer(input *table.Table, options Options) (*trainer, error) {
	t, err := usable(input, options)
	if err != nil {
		return nil, err
	}
	wanted := options.Kinds
	if options.Small {
		if slices.ContainsFunc(wanted, func(kind Kind) bool { return kind != Runtime }) {
			return nil, usage.Errorf("only the model %s comes in a small size", Runtime)
		}
		wanted = []Kind{Runtime}
	}
	options.Kinds = slices.DeleteFunc(Kinds(), func(kind Kind) bool { return len(wanted) > 0 && !slices.Contains(wanted, kind) })
	tr := &trainer{newScorer(t, options.Seed), options, valuesOf(t.Features)}
	if sets := slices.Max(tr.Groups) + 1; sets < LeastParameterSets {
		return nil, usage.Errorf("%s has %d instances of %d different parameter sets, and training needs %d sets: repetitions stay on one side of a split",
			t.Name, t.Len(), sets, LeastParameterSets)
	}
	return tr, nil
}

func (tr *trainer) grid(kind Kind) []learn.Learner {
	if tr.options.Small {
		return []learn.Learner{learn.LeastRegret{Trees: 8, Leaves: 64}}
	}
	return kind.grid()
}

// folds deals rows into folds that keep groups together and spread each solver's wins evenly.
func (tr *trainer) folds(rows []int, stream uint64) learn.Folds {
	return learn.GroupedFolds(table.Pick(tr.Groups, rows), table.Pick(tr.Labels.Best, rows), foldCount, random(tr.options.Seed, stream, 0))
}

// split sets the first fold aside. That always has the largest group, so where that is huge, the next one goes instead.
func (tr *trainer) split() (train, test []int) {
	folds := tr.folds(table.UpTo(tr.Table.Len()), splitStream)
	for fold := range foldCount {
		if train, test = folds.Split(fold); 2*len(test) <= len(train) {
			break
		}
	}
	return train, test
}

// sample returns at most n of the rows.
func (tr *trainer) sample(rows []int, n, index int) []int {
	return table.Pick(rows, learn.Sample(len(rows), n, random(tr.options.Seed, sampleStream, index)))
}

func (tr *trainer) refitRows(kind Kind, rows []int) []int {
	if _, limit := kind.rowLimits(); !tr.options.Exhaustive {
		return tr.sample(rows, limit, 0)
	}
	return rows
}

// singleBest prefers, of solvers with equal means, the one with most results.
func (tr *trainer) singleBest(rows []int) int {
	sums, stopped := make([]float64, len(tr.Charges)), make([]int, len(tr.Charges))
	for s, solver := range tr.Table.Solvers {
		for _, row := range rows {
			if sums[s] += tr.Loss(tr.Charges[s][row]); solver.Statuses[row] != table.Measured {
				stopped[s]++
			}
		}
	}
	return slices.MinFunc(table.UpTo(len(sums)), func(a, b int) int {
		return cmp.Or(cmp.Compare(sums[a], sums[b]), cmp.Compare(stopped[a], stopped[b]))
	})
}

// A lesson is training rows, scaled and labelled.
type lesson struct {
	learn.Examples
	scaler learn.Scaler
}

func (tr *trainer) lesson(rows []int) lesson {
	// Where no solver finished, no pick is better than another.
	if solved := slices.DeleteFunc(slices.Clone(rows), func(row int) bool { return tr.Labels.Best[row] == portfolio.None }); len(solved) > 0 {
		rows = solved
	}
	scaler := learn.FitScaler(tr.columns, rows)
	l := lesson{learn.Examples{X: scaler.Matrix(tr.columns, rows), Classes: len(tr.Charges), Regrets: tr.regrets(rows)}, scaler}
	for _, row := range rows {
		l.Labels = append(l.Labels, tr.Oracle(row))
	}
	return l
}

type fitted struct {
	tr         *trainer
	rows       int
	scaler     learn.Scaler
	classifier learn.Classifier
}

func (tr *trainer) fit(learner learn.Learner, rows []int) fitted {
	l := tr.lesson(rows)
	return fitted{tr, len(rows), l.scaler, learner.Fit(l.Examples, random(tr.options.Seed, fitStream, 0))}
}

func (f fitted) pick(rows []int) []int {
	return learn.Predict(f.classifier, f.scaler.Matrix(f.tr.columns, rows), len(f.tr.Charges))
}

// A tally counts picks.
type tally struct{ picks, best, good int }

func (tr *trainer) tally(rows, picks []int) tally {
	t := tally{picks: len(rows)}
	for i, row := range rows {
		if tr.IsBest(picks[i], row) {
			t.best++
		}
		if tr.Labels.Good[picks[i]][row] {
			t.good++
		}
	}
	return t
}

func (t tally) accuracy() float64  { return float64(t.best) / float64(t.picks) }
func (t tally) goodShare() float64 { return float64(t.good) / float64(t.picks) }
