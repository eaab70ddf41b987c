package ledger

import (
	"errors"
	"fmt"

	"go.etcd.io/bbolt"
	"google.golang.org/protobuf/proto"

	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/results"
)

// Change is what one commit does to one sweep's latest revision.
type Change struct {
	View     *View
	Progress *farmpb.Progress
	Setbacks map[uint32]*farmpb.Setbacks
	// Logs must come in the same commit as the records that name them, or in an earlier one.
	Logs []*farmpb.LogChunk

	// jobs follows entries. It is empty for experiments, which are in no row.
	jobs    []uint32
	entries []entry
	// first is the sequence number that the first entry was given.
	first uint32
}

// Add appends all of the change's records for one unfinished job, and returns its row with them.
// If that is done or has failed, it counts the job in the progress.
func (c *Change) Add(job uint32, records ...*farmpb.Record) (*results.Row, error) {
	for _, record := range records {
		err := c.Append(job, record)
		if err != nil {
			return nil, err
		}
	}
	row, err := c.View.Row(job, c.Progress.CpuModel, records...)
	if err != nil {
		return nil, err
	}
	if row.Done() || row.Failure != "" {
		count(c.Progress, row)
	}
	return row, nil
}

// Append adds a record to the change as it is now, and leaves the progress alone.
func (c *Change) Append(job uint32, record *farmpb.Record) error {
	earlier, err := c.View.Records(job)
	if err != nil {
		return err
	}
	isNews := true
	if len(earlier) > 0 {
		newest := &farmpb.Record{}
		err = proto.Unmarshal(earlier[len(earlier)-1], newest)
		isNews = err != nil || factsOf(newest) != factsOf(record)
	}
	added, err := newEntry(c.View.Plan.Key(int(job)), record, isNews)
	c.jobs, c.entries = append(c.jobs, job), append(c.entries, added)
	return err
}

// Commit makes changes durable, all or none, and then shows them in their views.
func (l *Ledger) Commit(changes ...*Change) error {
	var file *bbolt.DB
	err := l.update(func(tx *bbolt.Tx) error {
		file = tx.DB()
		for _, change := range changes {
			l.logTraffic.note(tx, change.Logs)
			err := surviveDamage(func() error { return change.write(tx) })
			if err != nil {
				return change.View.noteBreak(err)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, change := range changes {
		change.show(file)
	}
	return nil
}

func (c *Change) write(tx *bbolt.Tx) error {
	revision := c.View.Revision
	s, err := knownSweep(tx, revision.Sweep.Name)
	if err != nil {
		return err
	}
	if s.head.RevisionId != revision.Id {
		return fmt.Errorf("revision %d of the sweep %s is no longer the latest", revision.Number, revision.Sweep.Name)
	}
	c.first, s.head.Progress = s.head.Records+1, c.Progress
	for job, history := range c.Setbacks {
		err = errors.Join(err, s.table(setbacksTable).putMessage(key(job), history))
	}
	return errors.Join(err, s.putLogs(c.Logs...), s.appendRecords(c.entries), s.saveHead())
}

// show adds the records to the view's index. An index of another file finds them when it is built again.
func (c *Change) show(file *bbolt.DB) {
	c.View.mu.Lock()
	defer c.View.mu.Unlock()
	if c.View.file != file {
		return
	}
	for i, job := range c.jobs {
		c.View.link(job, c.first+uint32(i))
	}
}

// Cancel marks a sweep's latest revision as cancelled, and returns its status.
func (l *Ledger) Cancel(sweep string) (status *farmpb.SweepStatus, err error) {
	err = l.update(func(tx *bbolt.Tx) error {
		s, err := knownSweep(tx, sweep)
		if err != nil {
			return err
		}
		s.head.Progress.Cancelled = !s.head.Progress.Finished()
		status = farmpb.RestingStatus(s.head)
		return s.saveHead()
	})
	return status, err
}
