package tune

import (
	"cmp"
	"context"
	"time"

	"github.com/solverfarm/solverfarm/farm"
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/results/table/runs"
)

// runSearch goes on from the runs that the farm has, and keeps its slots busy until the budget is spent.
func (t *Tuning) runSearch(ctx context.Context, f *farm.Farm) error {
	derivation := t.derivation
	derivation.Name = t.state.Sweep
	series, earlier, err := f.OpenSeries(ctx, t.prepared, derivation)
	if err != nil {
		return err
	}
	t.startedOver = !t.state.isNew && len(earlier) == 0
	err = t.replay(earlier)
	if err != nil {
		return err
	}
	for {
		t.queueRuns(series)
		if series.UnderWay() == 0 {
			return nil
		}
		t.showProgress()
		findings, err := series.Next(ctx, t.noteTrouble)
		if err != nil {
			return err
		}
		for _, finding := range findings {
			err := t.learn(finding)
			if err != nil {
				return err
			}
		}
	}
}

// queueRuns asks for more runs than there are slots, so that a slot finds its next one while its last result travels.
func (t *Tuning) queueRuns(series *farm.Series) {
	slots := max(1, series.Slots())
	for series.UnderWay() < slots+slots/3+2 {
		r, found := t.search.next()
		if !found {
			return
		}
		setting := r.candidate.setting
		e := farm.Experiment{Job: t.jobs[r.instance], Settings: t.space.Values(setting)}
		if t.isCommand {
			e.Arguments = t.space.Arguments(setting)
		}
		if r.cap < t.search.limit {
			e.Cutoff = time.Duration(r.cap * float64(time.Second))
		}
		series.Add(e)
	}
}

// replay brings the search to where it was, since the order of the results alone decides which setting leads.
func (t *Tuning) replay(findings []farm.Finding) error {
	refuted := t.state.Refuted
	for _, finding := range findings {
		if finding.Failure != "" { // It may have been mended since.
			continue
		}
		err := t.learn(finding)
		for ; err == nil && len(refuted) > 0 && refuted[0].AfterRuns <= t.search.runs; refuted = refuted[1:] {
			err = t.disqualify(refuted[0])
		}
		if err != nil {
			return err
		}
	}
	for _, r := range refuted {
		err := t.disqualify(r)
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *Tuning) disqualify(r refutation) error {
	setting, err := t.space.SettingOf(r.Values)
	if err != nil || r.Instance < 0 || r.Instance >= len(t.jobs) {
		return usage.Errorf("%s is damaged: delete it to start a new search, or choose another --out", t.state.file.Name())
	}
	t.search.disqualify(t.search.add(setting), r.mistake)
	return nil
}

func (t *Tuning) learn(finding farm.Finding) error {
	if finding.Failure != "" {
		return unusable(finding.Result)
	}
	setting, err := t.space.SettingOf(finding.Settings)
	if err != nil {
		return err
	}
	// No solver is timed on an instance that is certain to have no optimum, so all cost the same there.
	run := farm.Run{Status: runs.OK.String()}
	if len(finding.Runs) > 0 {
		run = finding.Runs[0]
	}
	t.search.finish(t.outcomeOf(t.search.add(setting), t.instanceOf[finding.Job], run))
	if t.sweep.Cpu != farmpb.AnyCPU { // The test runs on the search's model.
		t.derivation.CPU = cmp.Or(t.derivation.CPU, finding.CPUModel)
	}
	return nil
}

func unusable(result farm.Result) error {
	return usage.Errorf("the instance %s cannot be used: %s", result.Name, result.Failure)
}

func (t *Tuning) outcomeOf(c *candidate, instance int, run farm.Run) outcome {
	// Every run costs something, so that a solver which only sleeps or fails to start uses the budget up too.
	charge := max(run.CPU, time.Millisecond)
	if t.sweep.ByWall {
		charge = max(charge, run.Wall)
	}
	o := outcome{
		candidate: c, instance: instance, status: run.Status, seconds: run.Time.Seconds(), charge: charge.Seconds(),
		answer: run.Objective, confirmed: run.Confirmed, reason: run.Reason,
	}
	if run.Disputed { // The search settles that, from all answers on the instance.
		o.status = runs.OK.String()
	}
	return o
}
