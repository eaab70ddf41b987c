package farm

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/solverfarm/solverfarm/coordinator/client"
	"github.com/solverfarm/solverfarm/jobs"
	"github.com/solverfarm/solverfarm/jobs/queue"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/results"
)

// An Experiment is one run of a sweep's only solver under a setting of its own.
type Experiment struct {
	// Job is the position of its instance in the sweep.
	Job int
	// Settings has the setting by name, as a plugin gets it. A command gets Arguments.
	Settings  map[string]string
	Arguments []string
	// Cutoff, unless it is 0, stops the run before the time-out. Its status is then "cutoff".
	Cutoff time.Duration
}

// A Finding is an experiment with its result. That has one run, or none if the instance failed or has no optimum.
type Finding struct {
	Experiment
	Result
	CPUModel string
}

// A Series takes experiments one by one, and yields each as soon as it is in the ledger. All of them belong to one
// sweep, so workers keep its programs and plugins from one to the next. One goroutine uses it at a time.
type Series struct {
	farm       *Farm
	prepared   *Prepared
	derivation jobs.Derivation
	// submission is nil while the series has no revision that takes experiments.
	submission *Submission
	sweep      *farmpb.Sweep
	// underWay has the experiments without a result by their ids, and unsent those that the revision has yet to get.
	underWay map[uint64]*farmpb.Job
	unsent   []*farmpb.Job
	// asked and received count the revision's experiments and results.
	asked, received uint32
	slots           int
	// latest has a record of each instance that has run, which tells its hash and its certified answer.
	latest map[uint32]*farmpb.Record
}

// OpenSeries starts or continues the series of a derivation's name, and returns what the farm has found for it before.
// The sweep must be the same as then. Of the derivation, the jobs and columns are not used.
func (f *Farm) OpenSeries(ctx context.Context, prepared *Prepared, derivation jobs.Derivation) (*Series, []Finding, error) {
	if f.client == nil {
		return nil, nil, errOnlyLedger
	}
	s := &Series{farm: f, prepared: prepared, derivation: derivation, underWay: map[uint64]*farmpb.Job{}, latest: map[uint32]*farmpb.Record{}}
	records, err := s.open(ctx)
	if err != nil {
		return nil, nil, err
	}
	earlier, err := s.read(records)
	return s, earlier, err
}

// open submits a revision that takes experiments, and returns the records of the revisions before it.
func (s *Series) open(ctx context.Context) ([]*farmpb.Record, error) {
	history := &farmpb.Experiments{}
	err := s.readHistory(ctx, history)
	if err != nil {
		return nil, err
	}
	if len(history.Records) > 0 && s.prepared.loaded.Sweep.Cpu != farmpb.AnyCPU {
		s.derivation.CPU = history.Records[0].Host.GetCpuModel()
	}
	loaded, err := s.prepared.loaded.ForExperiments(s.derivation)
	if err != nil {
		return nil, err
	}
	receipt, err := s.farm.client.Submit(ctx, loaded, client.Claim{Folder: s.prepared.folder, Replace: s.prepared.Replace})
	if err != nil {
		return nil, err
	}
	err = s.readHistory(ctx, history) // The last revision may have committed more until it was replaced.
	if err != nil {
		return nil, err
	}
	s.submission = &Submission{Outline: Outline{Name: receipt.Name, Revision: receipt.Revision}, farm: s.farm, revisionID: receipt.RevisionId}
	s.sweep, s.asked, s.received = loaded.Sweep, 0, 0
	return history.Records, nil
}

func (s *Series) readHistory(ctx context.Context, history *farmpb.Experiments) error {
	for {
		page, err := s.farm.client.Experiments(ctx, s.derivation.Name, history.Next)
		if err != nil || len(page.Records) == 0 {
			return err
		}
		history.Records, history.Next = append(history.Records, page.Records...), page.Next
	}
}

// Slots says how many experiments the farm could run at once, as far as the last call of Next has told.
func (s *Series) Slots() int { return s.slots }

// UnderWay counts the experiments that were added and have no result yet.
func (s *Series) UnderWay() int { return len(s.underWay) }

// Add queues an experiment, which the next call of Next starts.
func (s *Series) Add(e Experiment) {
	known := s.latest[uint32(e.Job)]
	job := &farmpb.Job{
		Instance: s.prepared.loaded.Plan.Instance(e.Job), Wanted: []*farmpb.Wanted{{Runs: []uint32{0}}},
		Hash: known.GetHash(), Answer: known.GetAnswer(),
		Experiment: &farmpb.Experiment{Id: rand.Uint64(), Job: uint32(e.Job), Settings: e.Settings, Arguments: e.Arguments, CutoffNanos: e.Cutoff.Nanoseconds()},
	}
	s.underWay[job.Experiment.Id] = job
	s.unsent = append(s.unsent, job)
}

// Next waits a fraction of a second for results, and returns those that it has not returned before. If there are none,
// it tells progress how the sweep stands. It outlasts any absence of the coordinator, and fails as [Submission.Wait] does.
func (s *Series) Next(ctx context.Context, progress func(Progress)) ([]Finding, error) {
	records, err := s.exchange(ctx, progress)
	if errors.Is(err, ErrUnreachable) && s.farm.coordinator == nil {
		progress(Progress{Problems: []string{CoordinatorAway}})
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(longestPause):
			return nil, nil
		}
	}
	if err != nil {
		return nil, err
	}
	return s.read(records)
}

func (s *Series) exchange(ctx context.Context, progress func(Progress)) ([]*farmpb.Record, error) {
	if s.submission == nil {
		return s.reopen(ctx)
	}
	if s.farm.workers != nil && len(s.unsent) > 0 {
		s.farm.workers.start()
	}
	ask := &farmpb.Ask{Revision: s.submission.revisionID, Asked: s.asked, Jobs: fitInMessage(s.unsent), Received: s.received}
	answer, err := s.farm.client.Ask(ctx, ask)
	if err != nil {
		return nil, err
	}
	s.unsent, s.asked = s.unsent[len(ask.Jobs):], s.asked+uint32(len(ask.Jobs))
	s.received, s.slots = s.received+uint32(len(answer.Records)), int(answer.Slots)
	if len(answer.Records) > 0 {
		return answer.Records, nil
	}
	_, err = s.submission.look(ctx, func(status *farmpb.FarmStatus) error {
		sweep := status.Sweeps[0]
		progress(Progress{SweepStatus: client.SweepOf(sweep), Problems: status.Problems})
		if sweep.Progress.Cancelled { // Even at a moment when all experiments were done.
			return fmt.Errorf("the sweep %s %w", sweep.Name, ErrCancelled)
		}
		return nil
	})
	if err == nil && answer.Closed {
		s.submission = nil
	}
	return nil, err
}

func fitInMessage(unsent []*farmpb.Job) []*farmpb.Job {
	room := queue.MaxPayload
	for i, job := range unsent {
		room -= proto.Size(job)
		if room < 0 && i > 0 {
			return unsent[:i]
		}
	}
	return unsent
}

// reopen follows a restart of the coordinator, or a long pause of this process. It returns the results that were missed,
// and queues the other experiments again.
func (s *Series) reopen(ctx context.Context) ([]*farmpb.Record, error) {
	records, err := s.open(ctx)
	if err != nil {
		return nil, err
	}
	missed := slices.DeleteFunc(records, func(record *farmpb.Record) bool { return s.underWay[record.Experiment.Id] == nil })
	for _, record := range missed {
		delete(s.underWay, record.Experiment.Id)
	}
	s.unsent = slices.Collect(maps.Values(s.underWay))
	return missed, nil
}

func (s *Series) read(records []*farmpb.Record) ([]Finding, error) {
	var findings []Finding
	for _, record := range records {
		e, plan := record.Experiment, s.prepared.loaded.Plan
		if int(e.Job) >= plan.Jobs() {
			return nil, fmt.Errorf("the experiments of %s were made on other instances", s.derivation.Name)
		}
		delete(s.underWay, e.Id)
		s.latest[e.Job] = record
		findings = append(findings, Finding{
			Experiment: Experiment{Job: int(e.Job), Settings: e.Settings, Arguments: e.Arguments, Cutoff: time.Duration(e.CutoffNanos)},
			Result:     results.ReadExperiment(s.sweep, plan.Instance(int(e.Job)), record),
			CPUModel:   record.Host.GetCpuModel(),
		})
	}
	return findings, nil
}
