package selector

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/solverfarm/solverfarm/analysis/learn"
	"github.com/solverfarm/solverfarm/results/table"
)

const (
	// foldCount serves the cross-validation of all rows, the fifth that tests a search, and the search itself.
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

// Train scores a selector by cross-validation on all rows, and trains it on them all. progress is told of each stage.
//
// If the options ask for kinds with settings to search, it first follows Herrmann et al. (2022), section 4.4: see
// compareKinds. The model then leaves out the fifth of the rows that tested the kinds.
func Train(ctx context.Context, input *table.Table, options Options, progress func(stage string)) (*Study, error) {
	tr, err := newTrainer(input, options)
	if err != nil {
		return nil, err
	}
	s := &Study{Options: tr.options, Table: tr.Table, Labels: tr.Labels, Train: table.UpTo(tr.Table.Len())}
	train, test := tr.split()
	best := finalist{kind: Runtime, learner: tr.grid(Runtime)[0]}
	if s.Searched() {
		s.Train, s.Test = train, test
		best, err = tr.compareKinds(ctx, s, progress)
		if err != nil {
			return nil, err
		}
	}
	if err := tr.crossValidate(ctx, best, s, progress); err != nil {
		return nil, err
	}
	if !s.Searched() {
		progress("training on all instances")
		s.Model = tr.fit(best, s.Train)
		s.Contenders = []Contender{{
			Kind: Runtime, Settings: settingsOf(best, s.Model), Tried: 1, Rows: len(s.Train),
			ValidationAccuracy: s.Score.Selector.Accuracy.Value, ValidationGood: s.Score.Selector.Good.Value, Test: s.Score,
		}}
		s.Model.HeldOut = heldOutDecisions(tr.Table.Instances, tr.featuresOf(s.Model), s.Decisions)
	}
	tr.describe(s.Model, best, s.Train)

	s.Confusion = tr.confusion(Picks(s.Decisions))
	s.Rules = tr.rules(train, test)
	s.Families, err = tr.families(ctx, best, progress)
	return s, err
}

// compareKinds tunes each kind by cross-validation on the study's training rows, refits it, and looks at the test rows
// once. Unlike the paper it keeps repetitions on one side of every split, scales the features within each fold, and
// chooses the kind before that look. It sets the study's contenders and model, and returns the chosen setting.
func (tr *trainer) compareKinds(ctx context.Context, s *Study, progress func(string)) (finalist, error) {
	finalists := make([]finalist, len(tr.options.Kinds))
	for k, kind := range tr.options.Kinds {
		report := func(step string) { progress(fmt.Sprintf("%s (%d of %d): %s", kind, k+1, len(finalists), step)) }
		var err error
		finalists[k], err = tr.search(ctx, kind, s.Train, report)
		if err != nil {
			return finalist{}, err
		}
	}
	s.Chosen = tr.choose(finalists, s.Train)

	baseline := slices.Repeat([]int{tr.singleBest(s.Train)}, len(s.Test))
	for k, f := range finalists {
		if err := context.Cause(ctx); err != nil {
			return finalist{}, err
		}
		progress(fmt.Sprintf("refitting %s", f.kind))
		rows := tr.refitRows(f.kind, s.Train)
		m, validated := tr.fit(f, rows), tr.tally(s.Train, Picks(f.decisions))
		s.Contenders = append(s.Contenders, Contender{
			Kind: f.kind, Settings: settingsOf(f, m), Tried: len(tr.grid(f.kind)), Rows: len(rows),
			ValidationAccuracy: validated.accuracy(), ValidationGood: validated.goodShare(),
			Test: scoreRows(tr.Scorer, s.Test, tr.decide(m, s.Test), baseline),
		})
		if k == s.Chosen {
			s.Model = m
		}
	}
	return finalists[s.Chosen], nil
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
	f, err := tr.validateRuntime(ctx, table.UpTo(len(folds)), folds)
	return Picks(f.decisions), err
}

func settingsOf(f finalist, m *Model) string {
	if m.Scheduler != nil {
		return fmt.Sprintf("schedules, from %d trees", schedulerTrees)
	}
	return f.learner.String()
}

// describe adds to a model what its file records of how it was made.
func (tr *trainer) describe(m *Model, best finalist, train []int) {
	t, features := tr.Table, tr.featuresOf(m)
	m.Name, m.Origin, m.Unchecked = t.Title(), t.Origin(), t.UncheckedSolvers()
	m.Kind, m.Settings = best.kind, settingsOf(best, m)
	if t.Penalised() {
		m.TimeLimit = t.TimeLimit
	}
	for f, feature := range features {
		if values := table.Present(table.Pick(feature.Values, train)); len(values) > 0 {
			m.Features[f].Low, m.Features[f].High = slices.Min(values), slices.Max(values)
		}
	}
	columns := valuesOf(features)
	for _, row := range train {
		if hasValue(columns, row) {
			m.Seen = append(m.Seen, fingerprint("", features, row))
		}
	}
	slices.Sort(m.Seen)
	m.Seen = slices.Compact(m.Seen)
}
