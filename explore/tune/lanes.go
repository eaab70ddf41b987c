package tune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/solverfarm/solverfarm/farm"
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/results/table/runs"
)

// A lane is a sweep in the farm, whose revisions are one batch after another. There are more lanes than the slots can
// serve, so that a slot finds work while a batch waits for its slowest run.
const (
	spareLanes = 2
	mostLanes  = 32
)

// lookPause slows a lane's looks at its batch, which would otherwise cost more than short runs do. The other lanes
// keep the slots busy meanwhile.
const lookPause = 50 * time.Millisecond

// A laneEnd is what a lane has to say when its batch has ended.
type laneEnd struct {
	lane int
	finished
	slots int
	err   error
}

func (t *Tuning) laneName(lane int) string { return fmt.Sprintf("%s-%d", t.journal.Sweep, lane+1) }

// runSearch keeps the lanes busy until the budget is spent.
func (t *Tuning) runSearch(ctx context.Context, f *farm.Farm) error {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	defer running.Wait()
	defer cancel()
	ends := make(chan laneEnd, mostLanes)
	launch := func(lane int) error {
		prepared, err := t.derive(t.laneName(lane), t.lanes[lane])
		if err != nil {
			return err
		}
		b := t.lanes[lane]
		running.Go(func() { ends <- t.runBatch(ctx, f, lane, prepared, b) })
		return nil
	}
	for lane := range t.lanes { // These were under way when the search was interrupted.
		err := launch(lane)
		if err != nil {
			return err
		}
	}
	for slots := 1; ; {
		err := t.fillLanes(slots, launch)
		if err != nil || len(t.lanes) == 0 {
			return err
		}
		t.showProgress()
		r := <-ends
		if r.err != nil {
			return r.err
		}
		slots = max(1, r.slots/t.prepared.Cores())
		err = t.commit(event{Lane: r.lane, Finished: &r.finished})
		if err != nil {
			return err
		}
	}
}

func (t *Tuning) fillLanes(slots int, launch func(lane int) error) error {
	lanes := min(slots+spareLanes, mostLanes)
	// Batches are wide enough for the lanes to hold three jobs for each slot, since half of a batch is done on average.
	width := max(1, 3*slots/lanes)
	for lane := range lanes {
		if t.lanes[lane] != nil {
			continue
		}
		b := t.search.next(width)
		if b == nil {
			return nil
		}
		s := &started{batch: *b}
		for _, c := range t.search.candidates[t.journalled:] {
			s.New = append(s.New, t.space.Values(c.setting))
		}
		err := t.commit(event{Lane: lane, Started: s})
		if err != nil {
			return err
		}
		err = launch(lane)
		if err != nil {
			return err
		}
	}
	return nil
}

// commit writes an event down, and then applies it just as a resumed search will.
func (t *Tuning) commit(e event) error {
	err := t.journal.write(e)
	if err != nil {
		return err
	}
	return t.apply(e)
}

var errStrayEvent = errors.New("it does not follow from the lines before")

func (t *Tuning) apply(e event) error {
	isStranger := func(number int) bool { return number < 0 || number >= len(t.search.candidates) }
	isOutside := func(instance int) bool { return instance < 0 || instance >= len(t.jobs) }
	switch {
	case e.Started != nil && e.Lane >= 0 && e.Lane < mostLanes:
		for _, values := range e.Started.New {
			setting, err := t.space.SettingOf(values)
			if err != nil {
				return err
			}
			t.search.add(setting)
		}
		if slices.ContainsFunc(e.Started.Candidates, isStranger) || slices.ContainsFunc(e.Started.Instances, isOutside) {
			return errStrayEvent
		}
		t.journalled = len(t.search.candidates)
		t.lanes[e.Lane] = &e.Started.batch
		t.search.start(&e.Started.batch)
	case e.Finished != nil && t.lanes[e.Lane] != nil:
		if slices.ContainsFunc(e.Finished.Outcomes, func(o outcome) bool { return isStranger(o.Candidate) || isOutside(o.Instance) }) {
			return errStrayEvent
		}
		t.search.finish(t.lanes[e.Lane], e.Finished.Outcomes)
		delete(t.lanes, e.Lane)
		// Each lane would otherwise be bound to a CPU model of its own, and their times could not be compared.
		if t.sweep.Cpu != farmpb.AnyCPU {
			t.derivation.CPU = cmp.Or(t.derivation.CPU, e.Finished.CPU)
		}
	case e.Refuted != nil && !isStranger(e.Refuted.Candidate) && !isOutside(e.Refuted.Instance):
		t.search.disqualify(t.search.candidates[e.Refuted.Candidate], e.Refuted.mistake)
	default:
		return errStrayEvent
	}
	return nil
}

func (t *Tuning) derive(name string, b *batch) (*farm.Prepared, error) {
	d := t.derivation
	d.Name, d.Runs = name, 1
	if b.Cap < t.search.limit {
		d.Timeout = time.Duration(b.Cap * float64(time.Second))
	}
	for _, instance := range b.Instances {
		d.Jobs = append(d.Jobs, t.jobs[instance])
	}
	for _, number := range b.Candidates {
		c := t.search.candidates[number]
		d.Columns = append(d.Columns, t.column(c.name(), c.setting))
	}
	return t.prepared.Derive(d)
}

// runBatch runs beside the search, and so reads nothing of it that changes.
func (t *Tuning) runBatch(ctx context.Context, f *farm.Farm, lane int, prepared *farm.Prepared, b *batch) laneEnd {
	r := laneEnd{lane: lane}
	submission, err := f.SubmitPrepared(ctx, prepared)
	if err == nil {
		_, err = submission.Wait(ctx, func(progress farm.Progress) {
			t.noteTrouble(progress)
			if progress.Done+progress.Failed < progress.Jobs {
				time.Sleep(lookPause)
			}
		})
	}
	if err == nil {
		r.Outcomes, err = t.readOutcomes(ctx, submission, b)
	}
	if err != nil {
		return laneEnd{err: err}
	}
	status, err := f.Status(ctx, prepared.Name())
	if err != nil {
		return laneEnd{err: err}
	}
	r.CPU, r.slots = status.Sweeps[0].CPUModel, int(status.Slots)
	return r
}

// readOutcomes takes a submission whose columns are a batch's candidates.
func (t *Tuning) readOutcomes(ctx context.Context, submission *farm.Submission, b *batch) ([]outcome, error) {
	instances := map[string]int{}
	for _, instance := range b.Instances {
		instances[t.instanceName(instance)] = instance
	}
	var outcomes []outcome
	for result, err := range submission.Results(ctx) {
		if err != nil {
			return nil, err
		}
		if result.Failure != "" {
			return nil, usage.Errorf("the instance %s cannot be used: %s", result.Name, result.Failure)
		}
		for _, run := range result.Runs {
			o := t.outcomeOf(run, b.Cap)
			o.Candidate, o.Instance = b.Candidates[slices.Index(submission.Outline.Solvers, run.Solver)], instances[result.Name]
			outcomes = append(outcomes, o)
		}
	}
	return outcomes, nil
}

func (t *Tuning) outcomeOf(run farm.Run, capSeconds float64) outcome {
	// Every run costs something, so that a solver which only sleeps or fails to start uses the budget up too.
	charge := max(run.CPU, time.Millisecond)
	if t.sweep.ByWall {
		charge = max(charge, run.Wall)
	}
	o := outcome{Status: run.Status, Seconds: run.Time.Seconds(), Charge: charge.Seconds(), Answer: run.Objective, Confirmed: run.Confirmed}
	// A run that idled until the wall limit would do so under any cap.
	reachedCap := t.sweep.ByWall || run.Wall < time.Duration(t.sweep.WallLimitNanos)
	switch {
	case run.Disputed: // The search settles that, from all answers on the instance.
		o.Status = runs.OK.String()
	case o.is(runs.Timeout) && capSeconds < t.search.limit && reachedCap:
		o.Status, o.Seconds = runs.Cutoff.String(), capSeconds
	case o.is(runs.Wrong) || o.is(runs.Crash):
		o.Reason = run.Reason
	}
	return o
}

// removeLanes leaves only the test's sweep in the farm.
func (t *Tuning) removeLanes(ctx context.Context, f *farm.Farm) error {
	status, err := f.Status(ctx, "")
	if err != nil {
		return err
	}
	for lane := range mostLanes {
		name := t.laneName(lane)
		if slices.ContainsFunc(status.Sweeps, func(s farm.SweepStatus) bool { return s.Name == name }) {
			err = errors.Join(err, f.Remove(ctx, name))
		}
	}
	return err
}
