package selector

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/solverfarm/solverfarm/analysis/learn"
	"github.com/solverfarm/solverfarm/analysis/portfolio"
	"github.com/solverfarm/solverfarm/results/table"
)

// holdOut returns for every row the pick of a model, and the single best solver, that were found without its fold.
func (tr *trainer) holdOut(ctx context.Context, folds learn.Folds, fit func(train []int) fitted) (picks, baseline []int, err error) {
	picks, baseline = make([]int, len(folds)), make([]int, len(folds))
	for _, fold := range slices.Compact(slices.Sorted(slices.Values(folds))) {
		if err := context.Cause(ctx); err != nil {
			return nil, nil, err
		}
		train, test := folds.Split(fold)
		single := tr.singleBest(train)
		for i, pick := range fit(train).pick(test) {
			picks[test[i]], baseline[test[i]] = pick, single
		}
	}
	return picks, baseline, nil
}

// refitter trains the chosen setting again, on a sample where so many fits would take long.
func (tr *trainer) refitter(best finalist, stage string, progress func(string)) func(train []int) fitted {
	const mostRows = 20_000
	fits := 0
	return func(train []int) fitted {
		fits++
		progress(fmt.Sprintf("%s: fit %d", stage, fits))
		return tr.fit(best.learner, tr.sample(train, mostRows, 0))
	}
}

func (tr *trainer) families(ctx context.Context, best finalist, progress func(string)) (*Families, error) {
	// Beyond mostFits sources, several are held out together.
	const mostFits, mostListed = 20, 50
	var names []string
	var members [][]int
	numbers, family := map[string]int{}, make([]int, len(tr.Table.Sources))
	for row, source := range tr.Table.Sources {
		if _, ok := numbers[source]; !ok {
			numbers[source], names, members = len(names), append(names, source), append(members, nil)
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
	refit := tr.refitter(best, "holding out whole families", progress)
	picks, baseline, err := tr.holdOut(ctx, folds, func(train []int) fitted { return refit(tr.unrelated(train)) })
	if err != nil {
		return nil, err
	}
	// What is drawn at random here is a family, so the pooled interval draws families too.
	byFamily := new(*tr.Scorer)
	byFamily.Groups = family
	result := &Families{Pooled: scoreRows(byFamily, table.UpTo(len(picks)), picks, baseline)}
	order := table.UpTo(len(names))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(len(members[b]), len(members[a])) })
	for _, f := range order[:min(len(order), mostListed)] {
		rows := members[f]
		result.Each = append(result.Each, Family{names[f], scoreRows(tr.Scorer, rows, table.Pick(picks, rows), table.Pick(baseline, rows))})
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

func (tr *trainer) ownFolds(ctx context.Context, best finalist, progress func(string)) (*OwnFolds, error) {
	folds := tr.Table.Folds
	count := len(slices.Compact(slices.Sorted(slices.Values(folds))))
	if count < 2 {
		return nil, nil
	}
	picks, baseline, err := tr.holdOut(ctx, folds, tr.refitter(best, "the scenario's own folds", progress))
	if err != nil {
		return nil, err
	}
	hindsight := tr.SingleBest()
	return &OwnFolds{
		Folds: count, Score: scoreRows(tr.Scorer, table.UpTo(len(picks)), picks, baseline),
		Hindsight: tr.Table.Solvers[hindsight].Name, HindsightAverage: tr.Average(portfolio.Always(hindsight)),
	}, nil
}
