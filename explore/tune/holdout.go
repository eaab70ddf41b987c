package tune

import (
	"context"
	"path/filepath"

	"github.com/solverfarm/solverfarm/analysis/compare"
	"github.com/solverfarm/solverfarm/farm"
	"github.com/solverfarm/solverfarm/jobs"
	"github.com/solverfarm/solverfarm/results/table/load"
	"github.com/solverfarm/solverfarm/results/table/runs"
)

// testBundle holds the runs of the test, in the output folder.
const testBundle = "test.bundle"

// testBest compares the incumbent with the default on the instances that were held back. One that answers wrongly there
// is out, and the one before it takes its place. Times on these instances never choose a setting.
func (t *Tuning) testBest(ctx context.Context, f *farm.Farm) (compare.Changes, error) {
	for {
		best := t.search.incumbent
		outcomes, err := t.runTest(ctx, f, best)
		if err != nil {
			return compare.Changes{}, err
		}
		for _, wrong := range t.mistakesIn(outcomes) {
			if t.search.candidates[wrong.Candidate].wrong != nil {
				continue
			}
			err := t.commit(event{Refuted: &wrong})
			if err != nil {
				return compare.Changes{}, err
			}
		}
		if best.wrong == nil || best.number == 0 {
			t.search.incumbent = best
			return t.readTest(best)
		}
	}
}

// runTest measures both settings in the same rounds, with the sweep's own limits and number of runs.
func (t *Tuning) runTest(ctx context.Context, f *farm.Farm, best *candidate) ([]outcome, error) {
	b := &batch{Candidates: []int{0}, Cap: t.search.limit}
	d := t.derivation
	d.Name, d.Jobs, d.Together = t.journal.Sweep, t.jobs[t.training:], true
	d.Columns = []jobs.DerivedColumn{t.column("default", t.space.Default)}
	if best.number != 0 {
		b.Candidates = append(b.Candidates, best.number)
		d.Columns = append(d.Columns, t.column("best", best.setting))
	}
	for instance := t.training; instance < len(t.jobs); instance++ {
		b.Instances = append(b.Instances, instance)
	}
	prepared, err := t.prepared.Derive(d)
	if err != nil {
		return nil, err
	}
	submission, err := f.SubmitPrepared(ctx, prepared)
	if err != nil {
		return nil, err
	}
	_, err = submission.Finish(ctx, filepath.Join(t.request.Out, testBundle), func(progress farm.Progress) {
		t.request.Progress("testing on the instances that were held back", int(progress.Done), int(progress.Jobs))
		t.noteTrouble(progress)
	})
	if err != nil {
		return nil, err
	}
	return t.readOutcomes(ctx, submission, b)
}

func (t *Tuning) mistakesIn(outcomes []outcome) []testMistake {
	var mistakes []testMistake
	answers := make([][]outcome, len(t.jobs))
	for _, o := range outcomes {
		switch {
		case o.is(runs.Wrong):
			mistakes = append(mistakes, testMistake{o.Candidate, mistake{o.Instance, o.Reason}})
		case o.is(runs.OK):
			answers[o.Instance] = append(answers[o.Instance], o)
		}
	}
	for instance := range answers {
		for number, reason := range t.search.refuted(answers[instance]) {
			mistakes = append(mistakes, testMistake{number, mistake{instance, reason}})
		}
	}
	return mistakes
}

func (t *Tuning) readTest(best *candidate) (compare.Changes, error) {
	set, err := load.Runs(load.RunOptions{}, filepath.Join(t.request.Out, testBundle))
	if err != nil {
		return compare.Changes{}, err
	}
	if best.number == 0 { // It is set against its own runs: measured twice, it could beat itself by chance.
		set.Solvers = append(set.Solvers, set.Solvers[0])
		set.Solvers[1].Name, set.Metrics = "best", nil
		for _, run := range set.Runs {
			run.Solver = 1
			set.Runs = append(set.Runs, run)
		}
	}
	return compare.ChangesOf(set, nil), nil
}
