package coordinator

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/solverfarm/solverfarm/coordinator/ledger"
	"github.com/solverfarm/solverfarm/proto/farmpb"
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
	results   []*farmpb.Result
	committed chan error
}

// handleReport answers only once the results are durable. Until then, their worker keeps them.
func (c *Coordinator) handleReport(request *farmpb.Report) (*farmpb.Empty, error) {
	r := report{request.Results, make(chan error, 1)}
	select {
	case c.reports <- r:
		return &farmpb.Empty{}, <-r.committed
	case <-c.ctx.Done():
		return nil, errors.New("the coordinator is stopping")
	}
}

func (c *Coordinator) collect() {
	ticker := time.NewTicker(c.heartbeat()) // Histories are saved even when no result comes.
	defer ticker.Stop()
	for c.ctx.Err() == nil {
		var reports []report
		select {
		case r := <-c.reports:
			reports = append(reports, r)
		case <-ticker.C:
		case <-c.ctx.Done():
		}
		var results []*farmpb.Result
		for i := 0; i < len(reports); i++ {
			if results = append(results, reports[i].results...); len(results) < commitLimit {
				select {
				case r := <-c.reports:
					reports = append(reports, r)
				default:
				}
			}
		}
		err := c.commit(results)
		for _, r := range reports {
			r.committed <- err
		}
		if len(results) > 0 && len(results) < commitLimit {
			time.Sleep(commitPause)
		}
	}
}

// batch is one sweep's part of a transaction.
type batch struct {
	ledger.Change
	records  map[uint32]*farmpb.Record
	finished []uint32
}

func (c *Coordinator) commit(results []*farmpb.Result) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	batches := c.admit(results)
	if len(batches) == 0 {
		return nil
	}
	err := c.store(batches)
	c.notice(&c.ledgerProblem, "results cannot be written to the ledger", err)
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for s, b := range batches {
		c.apply(s, b)
	}
	c.wakeFeeder()
	return nil
}

// admit picks the results that are still wanted, and adds what the sweeps have to save besides.
func (c *Coordinator) admit(results []*farmpb.Result) map[*sweep]*batch {
	c.mu.Lock()
	defer c.mu.Unlock()
	batches := map[*sweep]*batch{}
	batchOf := func(s *sweep) *batch {
		if batches[s] == nil {
			change := ledger.Change{View: s.View, Progress: proto.CloneOf(s.progress), Setbacks: maps.Clone(s.unsaved)}
			batches[s] = &batch{Change: change, records: map[uint32]*farmpb.Record{}}
		}
		return batches[s]
	}
	for _, result := range results {
		s, job, revision := c.resolve(result.Lease)
		if s == nil || batchOf(s).records[job] != nil {
			continue
		}
		key, record := s.Plan.Key(int(job)), result.Record
		if !bytes.Equal(record.GetInstanceKey(), key[:]) || !s.accepts(record.Host.GetCpuModel()) {
			continue // The job comes back when its worker stops claiming it.
		}
		s.bind(record.Host.GetCpuModel())
		s.laneOf(job).observe(time.Duration(result.WallNanos))
		record.Revision = revision
		batches[s].records[job], batches[s].Progress.CpuModel = record, s.model
	}
	for _, s := range c.active {
		for job, trouble := range s.unsaved {
			if b := batchOf(s); trouble.Losses >= maxLosses && !s.finished[job] && b.records[job] == nil {
				b.records[job] = &farmpb.Record{Revision: s.Revision.Number, Failure: fmt.Sprintf(
					"%d workers vanished while running it, the last on %s", trouble.Losses, trouble.LastLoss)}
			}
		}
	}
	return batches
}

func (c *Coordinator) store(batches map[*sweep]*batch) error {
	var changes []*ledger.Change
	for _, b := range batches {
		for _, job := range slices.Sorted(maps.Keys(b.records)) {
			finished, err := b.Add(job, b.records[job])
			if err != nil {
				return err
			}
			if finished {
				b.finished = append(b.finished, job)
			}
		}
		changes = append(changes, &b.Change)
	}
	return c.ledger.Commit(changes...)
}

func (c *Coordinator) apply(s *sweep, b *batch) {
	s.progress = b.Progress
	if s.progress.CpuModel != "" {
		s.model = s.progress.CpuModel
	}
	for job, saved := range b.Setbacks {
		if s.unsaved[job] == saved {
			delete(s.unsaved, job)
		}
	}
	for _, job := range b.finished {
		s.finish(job)
	}
	for job := range b.records {
		if f := s.flights[job]; f != nil { // It was fed for an earlier revision, or has shown an old cell to be stale.
			f.takeBack(nil)
		}
	}
	s.pace.note(time.Now(), s.progress.Done+s.progress.Failed)
	if s.progress.Finished() {
		c.rest(s)
		c.log.Info().Str("sweep", s.name()).Uint32("done", s.progress.Done).Uint32("failed", s.progress.Failed).Msg("a sweep has ended")
	}
}
