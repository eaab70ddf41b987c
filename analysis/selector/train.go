package selector

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/solverfarm/solverfarm/analysis/learn"
	"github.com/solverfarm/solverfarm/analysis/portfolio"
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/results/table"
)

const (
	// One fold of five is the test rows, and the other four are dealt into five again for the search.
	foldCount = 5
	// LeastParameterSets gives every fold one.
	LeastParameterSets = 10
)

// Each purpose has random streams of its own, so that training one kind gives the same model as training all.
const (
	splitStream = iota
	foldStream
	sampleStream
	fitStream
	intervalStream
	shuffleStream
)

func random(seed, stream uint64, index int) *rand.Rand {
	return rand.New(rand.NewPCG(seed, stream<<32|uint64(index)))
}

// Train follows Herrmann et al. (2022), section 4.4: it sets a fifth of the rows aside, tunes each kind by
// cross-validation on the rest, refits it, and looks at the test rows once. Unlike the paper it keeps repetitions on
// one side of every split, scales the features within each fold, and chooses the kind before that look.
// progress is told of each stage.
func Train(ctx context.Context, input *table.Table, options Options, progress func(stage string)) (*Study, error) {
	tr, err := newTrainer(input, options)
	if err != nil {
		return nil, err
	}
	s := &Study{Options: tr.options, Table: tr.Table, Labels: tr.Labels}
	s.Train, s.Test = tr.split()

	searched := make([]finalist, len(tr.options.Kinds))
	for k, kind := range tr.options.Kinds {
		report := func(step string) { progress(fmt.Sprintf("%s (%d of %d): %s", kind, k+1, len(searched), step)) }
		if searched[k], err = tr.search(ctx, kind, s.Train, report); err != nil {
			return nil, err
		}
	}
	s.Chosen = tr.choose(searched, s.Train)

	baseline := slices.Repeat([]int{tr.singleBest(s.Train)}, len(s.Test))
	for k, best := range searched {
		if err := context.Cause(ctx); err != nil {
			return nil, err
		}
		progress(fmt.Sprintf("refitting %s: %s", best.kind, best.learner))
		fitted := tr.fit(best.learner, tr.refitRows(best.kind, s.Train))
		picks := fitted.pick(s.Test)
		validated := tr.tally(s.Train, best.picks)
		s.Contenders = append(s.Contenders, Contender{
			Kind: best.kind, Settings: best.learner.String(), Tried: len(tr.grid(best.kind)), Rows: fitted.rows,
			ValidationAccuracy: validated.accuracy(), ValidationGood: validated.goodShare(),
			Test: scoreRows(tr.Scorer, s.Test, picks, baseline),
		})
		if k == s.Chosen {
			s.Model, s.Picks = tr.model(best, fitted, s.Train), picks
		}
	}

	progress("explaining the model")
	s.Confusion, s.Importance = tr.confusion(s.Test, s.Picks), tr.importance(s.Model, s.Test)
	s.Rules = tr.rules(s.Train, s.Test, baseline)
	if s.Families, err = tr.families(ctx, searched[s.Chosen], progress); err != nil {
		return nil, err
	}
	s.OwnFolds, err = tr.ownFolds(ctx, searched[s.Chosen], progress)
	return s, err
}

// CrossValidate returns the default kind's pick for every usable row, trained without that row's fold.
// It is for comparing methods on equal folds.
func CrossValidate(ctx context.Context, input *table.Table, folds learn.Folds, seed uint64) ([]int, error) {
	tr, err := newTrainer(input, Options{Seed: seed})
	if err != nil {
		return nil, err
	}
	if len(folds) != tr.Table.Len() {
		return nil, fmt.Errorf("%s has %d usable rows, and the folds have %d", input.Name, tr.Table.Len(), len(folds))
	}
	picks, _, err := tr.holdOut(ctx, folds, func(train []int) fitted { return tr.fit(Runtime.grid()[0], train) })
	return picks, err
}

func usable(input *table.Table, options Options) (*table.Table, error) {
	if options.Maximize && input.Measure != "" && !input.Maximize {
		return nil, usage.Errorf("%s records that less is better", input.Name)
	}
	oriented := new(*input)
	oriented.Maximize = input.Maximize || options.Maximize
	t, err := portfolio.Usable(oriented, 0.2)
	if err != nil {
		return nil, err
	}
	if len(t.Solvers) < 2 {
		return nil, usage.Errorf("%s has only the solver %s, so there is nothing to choose", t.Name, t.Solvers[0].Name)
	}
	return t, nil
}

func (tr *trainer) model(best finalist, f fitted, train []int) *Model {
	t := tr.Table
	m := &Model{
		Name: t.Title(), Origin: table.Origin{Problem: t.Problem, FeatureSet: t.FeatureSet, Measure: t.Measure, Maximize: t.Maximize},
		Kind: best.kind, Settings: best.learner.String(), Solvers: t.SolverNames(), Unchecked: t.UncheckedSolvers(), SingleBest: tr.singleBest(train),
		Scaler: f.scaler, Classifier: f.classifier,
	}
	for _, feature := range t.Features {
		known := Feature{Name: feature.Name}
		if values := table.Present(table.Pick(feature.Values, train)); len(values) > 0 {
			known.Low, known.High = slices.Min(values), slices.Max(values)
		}
		m.Features = append(m.Features, known)
	}
	for _, row := range train {
		m.Seen = append(m.Seen, fingerprint(t.Features, row))
	}
	slices.Sort(m.Seen)
	m.Seen = slices.Compact(m.Seen)
	return m
}
