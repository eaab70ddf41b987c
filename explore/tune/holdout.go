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
		err = t.excludeWrong(outcomes)
		if err != nil {
			return compare.Changes{}, err
		}
		if best.wrong == nil || best.number == 0 {
			t.search.incumbent = best
			return t.readTest(best)
		}
	}
}

// runTest measures both settings in the same rounds, with the sweep's own limits and number of runs.
func (t *Tuning) runTest(ctx context.Context, f *farm.Farm, best *candidate) ([][]outcome, error) {
	d := t.derivation
	d.Name, d.Jobs, d.Together = t.state.Sweep, t.jobs[t.training:], true
	d.Columns = []jobs.DerivedColumn{t.column("default", t.space.Default)}
	if best.number != 0 {
		d.Columns = append(d.Columns, t.column("best", best.setting))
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
	return t.readOutcomes(ctx, submission, map[string]*candidate{"default": t.search.candidates[0], "best": best})
}

// readOutcomes returns the test's runs by instance.
func (t *Tuning) readOutcomes(ctx context.Context, submission *farm.Submission, bySolver map[string]*candidate) ([][]outcome, error) {
	instances := map[string]int{}
	for instance := t.training; instance < len(t.jobs); instance++ {
		instances[t.instanceName(instance)] = instance
	}
	outcomes := make([][]outcome, len(t.jobs))
	for result, err := range submission.Results(ctx) {
		if err != nil {
			return nil, err
		}
		if result.Failure != "" {
			return nil, unusable(result)
		}
		instance := instances[result.Name]
		for _, run := range result.Runs {
			outcomes[instance] = append(outcomes[instance], t.outcomeOf(bySolver[run.Solver], instance, run))
		}
	}
	return outcomes, nil
}

// excludeWrong puts the settings out that answered wrongly in the test, for a continued search too.
func (t *Tuning) excludeWrong(outcomes [][]outcome) error {
	exclude := func(c *candidate, wrong mistake) {
		if c.wrong == nil {
			t.search.disqualify(c, wrong)
			t.state.Refuted = append(t.state.Refuted, refutation{t.space.Values(c.setting), wrong, t.search.runs})
		}
	}
	for instance := range outcomes {
		var answers []outcome
		for _, o := range outcomes[instance] {
			switch {
			case o.is(runs.Wrong):
				exclude(o.candidate, mistake{instance, o.reason})
			case o.is(runs.OK):
				answers = append(answers, o)
			}
		}
		for c, reason := range t.search.refuted(answers) {
			exclude(c, mistake{instance, reason})
		}
	}
	return t.state.save()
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
