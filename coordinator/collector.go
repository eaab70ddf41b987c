package coordinator

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/solverfarm/solverfarm/coordinator/ledger"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/results"
)

const (
	// commitPause gathers results for the next transaction, since each costs two syncs.
	commitPause = 25 * time.Millisecond
	// commitLimit bounds the results of one transaction, and so the collector's memory.
	commitLimit = 8192
	// maxLosses is how many workers a job may take down.
	maxLosses = 3
)

// report is a worker's results, waiting to be acknowledged.
type report struct {
	*farmpb.Report
	committed chan error
}

// handleReport answers only once the results are durable. Until then, their worker keeps them.
func (c *Coordinator) handleReport(request *farmpb.Report) (*farmpb.Empty, error) {
	r := report{request, make(chan error, 1)}
	select {
	case c.reports <- r:
		return &farmpb.Empty{}, <-r.committed
	case <-c.ctx.Done():
		return nil, errors.New("the coordinator is stopping")
	}
}

func (c *Coordinator) collect() {
	ticker := time.NewTicker(c.heartbeat()) // Setbacks are saved even when no result comes.
	defer ticker.Stop()
	for c.ctx.Err() == nil {
		var reports []report
		select {
		case r := <-c.reports:
			reports = c.waitingReports(r)
		case <-ticker.C:
		case <-c.ctx.Done():
		}
		all := &farmpb.Report{}
		for _, r := range reports {
			all.Results = append(all.Results, r.Results...)
			all.Logs = append(all.Logs, r.Logs...)
		}
		err := c.commit(all)
		for _, r := range reports {
			r.committed <- err
		}
		// A report without results is part of a long log, whose next piece should follow at once.
		if len(all.Results) > 0 && len(all.Results) < commitLimit {
			time.Sleep(commitPause)
		}
	}
}

// waitingReports adds the reports that are waiting to the first.
func (c *Coordinator) waitingReports(first report) []report {
	reports := []report{first}
	for results := len(first.Results); results < commitLimit; {
		select {
		case r := <-c.reports:
			reports = append(reports, r)
			results += len(r.Results)
		default:
			return reports
		}
	}
	return reports
}

// batch is one sweep's part of a transaction.
type batch struct {
	ledger.Change
	jobs map[uint32]*jobResults
	// experiments is the sweep's.
	experiments *experiments
}

// jobResults is what one transaction has for one job.
type jobResults struct {
	records []*farmpb.Record
	// ended lists the deliveries whose last result is among them.
	ended []endedDelivery
	spent time.Duration
	// asked is set if the job is an experiment.
	asked *farmpb.Job
	// row is kept only if the job goes on.
	row *results.Row
}

type endedDelivery struct {
	task   task
	ticket uint64
}

func (b *batch) resultsOf(job uint32) *jobResults {
	if b.jobs[job] == nil {
		b.jobs[job] = &jobResults{}
		if b.experiments != nil {
			b.jobs[job].asked = b.experiments.jobs[job]
		}
	}
	return b.jobs[job]
}

// batches are those of one transaction.
type batches map[*sweep]*batch

func (all batches) of(s *sweep) *batch {
	if all[s] == nil {
		change := ledger.Change{View: s.View, Progress: proto.CloneOf(s.progress), Setbacks: maps.Clone(s.unsaved)}
		all[s] = &batch{Change: change, jobs: map[uint32]*jobResults{}, experiments: s.experiments}
	}
	return all[s]
}

func (c *Coordinator) commit(report *farmpb.Report) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	all := c.admit(report)
	if len(all) == 0 {
		return nil
	}
	err := c.store(all)
	c.notice(&c.ledgerProblem, "results cannot be written to the ledger", err)
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for s, b := range all {
		c.apply(s, b)
	}
	c.wakeFeeder()
	return nil
}

// admit picks the results that are still wanted, and adds what the sweeps have to save besides.
func (c *Coordinator) admit(report *farmpb.Report) batches {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closeAbandoned()
	all := batches{}
	var logged *sweep
	for _, chunk := range report.Logs {
		if logged == nil || logged.name() != chunk.Sweep {
			logged = c.named(chunk.Sweep)
		}
		if logged != nil {
			all.of(logged).Logs = append(all.of(logged).Logs, chunk)
		}
	}
	for _, result := range report.Results {
		c.admitResult(all, result)
	}
	for _, s := range c.active {
		for job, setbacks := range s.unsaved {
			b := all.of(s)
			if setbacks.Losses >= maxLosses && s.open[job] != 0 && b.jobs[job] == nil {
				failure := fmt.Sprintf("%d workers vanished while running it, the last on %s", setbacks.Losses, setbacks.LastLoss)
				b.resultsOf(job).records = []*farmpb.Record{{Revision: s.Revision.Number, Failure: failure}}
			}
		}
	}
	return all
}

func (c *Coordinator) admitResult(all batches, result *farmpb.Result) {
	s, t, revision := c.resolve(result.Lease)
	if s == nil {
		return
	}
	key, record := s.keyOf(t.Job), result.Record
	if !bytes.Equal(record.GetInstanceKey(), key[:]) || !s.accepts(record.Host.GetCpuModel()) {
		return // The task comes back when its worker stops claiming it.
	}
	if s.experiments != nil && result.Partial && len(record.Cells) == 0 {
		return
	}
	s.bind(record.Host.GetCpuModel())
	s.laneOf(t).observe(time.Duration(result.WallNanos))
	record.Revision = revision

	b := all.of(s)
	b.Progress.CpuModel = s.model
	job := b.resultsOf(t.Job)
	job.records = append(job.records, record)
	job.spent += time.Duration(result.CoreNanos)
	if !result.Partial {
		job.ended = append(job.ended, endedDelivery{t, result.Lease.Ticket})
	}
}

func (c *Coordinator) store(all batches) error {
	var changes []*ledger.Change
	for _, b := range all {
		for _, job := range slices.Sorted(maps.Keys(b.jobs)) {
			err := b.add(job)
			if err != nil {
				return err
			}
		}
		changes = append(changes, &b.Change)
	}
	return c.ledger.Commit(changes...)
}

// add puts a job's results into the change.
func (b *batch) add(job uint32) error {
	added := b.jobs[job]
	if added.asked != nil { // It has one run, and the first result stands.
		return b.AddExperiment(added.asked, added.records[0])
	}
	row, err := b.Add(job, added.records...)
	if err == nil && !row.Done() && row.Failure == "" {
		added.row = row
	}
	return err
}

func (c *Coordinator) apply(s *sweep, b *batch) {
	s.progress = b.Progress
	s.model = cmp.Or(s.progress.CpuModel, s.model)
	for job, saved := range b.Setbacks {
		if s.unsaved[job] == saved {
			delete(s.unsaved, job)
		}
	}
	if s.experiments != nil {
		s.finishExperiments(b)
		return
	}
	for job, committed := range b.jobs {
		s.pace.charge(job, committed.spent)
		if committed.row == nil {
			s.finish(job)
		} else {
			s.goOn(job, committed)
		}
	}
	s.pace.note(time.Now())
	if s.progress.Finished() {
		c.rest(s)
		c.log.Info().Str("sweep", s.name()).Uint32("done", s.progress.Done).Uint32("failed", s.progress.Failed).Msg("a sweep has ended")
	}
}

// goOn follows a commit that leaves a job unfinished. A task that has ended may still be wanted: a log that was read
// again can call for further runs, and so can a race whose leader did not hold up.
func (s *sweep) goOn(job uint32, committed *jobResults) {
	s.follow(job, committed.row)
	for _, ended := range committed.ended {
		d := s.deliveries[ended.task]
		if d != nil && d.ticket == ended.ticket {
			d.takeBack()
		}
	}
	// Lost workers and ended allocations count against a job only while it makes no progress.
	setbacks := s.setbacks[job]
	progressed := slices.ContainsFunc(committed.records, func(record *farmpb.Record) bool { return len(record.Cells) > 0 })
	if progressed && setbacks.GetLosses()+setbacks.GetAllocationEnds() > 0 {
		s.addSetback(job, func(setbacks *farmpb.Setbacks) {
			setbacks.Losses, setbacks.AllocationEnds, setbacks.LongestNanos = 0, 0, 0
		})
	}
}
