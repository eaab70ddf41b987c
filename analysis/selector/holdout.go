package selector

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/solverfarm/solverfarm/analysis/learn"
	"github.com/solverfarm/solverfarm/results/table"
)

// A heldOut has for every row a decision, and the single best solver, that were found without the row's fold.
type heldOut struct {
	decisions []Decision
	baseline  []int
}

// holdOut calls fit once for each fold, with the rows outside it and those in it. The folds divide the given rows.
func (tr *trainer) holdOut(ctx context.Context, rows []int, folds learn.Folds, fit func(train, test []int) *Model) (heldOut, error) {
	h := heldOut{make([]Decision, len(rows)), make([]int, len(rows))}
	for _, fold := range distinct(folds) {
		if err := context.Cause(ctx); err != nil {
			return heldOut{}, err
		}
		outside, inside := folds.Split(fold)
		train, test := table.Pick(rows, outside), table.Pick(rows, inside)
		single := tr.singleBest(train)
		for i, decision := range tr.decide(fit(train, test), test) {
			h.decisions[inside[i]], h.baseline[inside[i]] = decision, single
		}
	}
	return h, nil
}

func distinct(folds learn.Folds) []int { return slices.Compact(slices.Sorted(slices.Values(folds))) }

// fitToScore is fit for a model that is only scored. On many rows it grows a third of the default's trees, which take
// most of the time. Their leaves are large there, so the score is only a little lower than that of the whole forest.
func (tr *trainer) fitToScore(best finalist, rows []int) *Model {
	const manyRows = 15_000
	if committee, ok := best.learner.(learn.Committee); ok && len(rows) > manyRows {
		committee.Trees /= 3
		best.learner = committee
	}
	return tr.fit(best, rows)
}

// crossValidate scores the chosen setting on all rows, by the table's own folds if it has some.
func (tr *trainer) crossValidate(ctx context.Context, best finalist, s *Study, progress func(string)) error {
	all := table.UpTo(tr.Table.Len())
	folds, own := learn.Folds(tr.Table.Folds), true
	if len(distinct(folds)) < 2 {
		folds, own = tr.folds(all, splitStream), false
	}
	s.Folds = len(distinct(folds))
	importance := tr.newImportance(s.Folds)
	h, err := tr.holdOut(ctx, all, folds, func(train, test []int) *Model {
		progress(fmt.Sprintf("scoring out of sample, fold %d of %d", importance.folds+1, s.Folds))
		m := tr.fitToScore(best, tr.refitRows(best.kind, train))
		importance.add(m, test)
		return m
	})
	if err != nil {
		return err
	}
	hindsight := tr.singleBest(all)
	s.Decisions, s.Importance = h.decisions, importance.ranking()
	s.Score = scoreRows(tr.Scorer, all, h.decisions, slices.Repeat([]int{hindsight}, len(all)))
	if own {
		s.OwnFolds = &OwnFolds{Folds: s.Folds, Score: s.Score, Hindsight: s.Score.SingleBest, HindsightAverage: s.Score.Baseline.Average}
	}
	return nil
}

func (tr *trainer) families(ctx context.Context, best finalist, progress func(string)) (*Families, error) {
	// Beyond mostFits sources, several are held out together. So many fits would take long on more than mostRows.
	const mostFits, mostRows, mostListed = 20, 20_000, 50
	var names []string
	var members [][]int
	numbers, family := map[string]int{}, make([]int, len(tr.Table.Sources))
	for row, source := range tr.Table.Sources {
		if _, ok := numbers[source]; !ok {
			numbers[source] = len(names)
			names = append(names, source)
			members = append(members, nil)
		}
		family[row] = numbers[source]
		members[family[row]] = append(members[family[row]], row)
	}
	if len(names) < 2 {
		return nil, nil
	}
	folds := learn.GroupedFolds(family, nil, mostFits, random(tr.options.Seed, foldStream, 1))
	// A parameter set that two sources share would teach the model the very rows that are held out.
	for fold := range folds.Count() {
		if train, _ := folds.Split(fold); len(tr.unrelated(train)) == 0 {
			return nil, nil
		}
	}
	all, fits := table.UpTo(len(family)), 0
	h, err := tr.holdOut(ctx, all, folds, func(train, _ []int) *Model {
		fits++
		progress(fmt.Sprintf("holding out whole families, fit %d of %d", fits, folds.Count()))
		return tr.fitToScore(best, tr.sample(tr.unrelated(train), mostRows, 0))
	})
	if err != nil {
		return nil, err
	}
	// What is drawn at random here is a family, so the pooled interval draws families too.
	byFamily := new(*tr.Scorer)
	byFamily.Groups = family
	result := &Families{Pooled: scoreRows(byFamily, all, h.decisions, h.baseline)}
	order := table.UpTo(len(names))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(len(members[b]), len(members[a])) })
	for _, f := range order[:min(len(order), mostListed)] {
		rows := members[f]
		result.Each = append(result.Each, Family{names[f], scoreRows(tr.Scorer, rows, table.Pick(h.decisions, rows), table.Pick(h.baseline, rows))})
	}
	return result, nil
}

// unrelated returns those of the rows whose whole group is among them.
func (tr *trainer) unrelated(rows []int) []int {
	absent := make([]int, tr.Table.Len()) // by group
	for _, group := range tr.Groups {
		absent[group]++
	}
	for _, row := range rows {
		absent[tr.Groups[row]]--
	}
	return slices.DeleteFunc(slices.Clone(rows), func(row int) bool { return absent[tr.Groups[row]] > 0 })
}
