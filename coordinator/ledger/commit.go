package ledger

import (
	"errors"

	"go.etcd.io/bbolt"
	"google.golang.org/protobuf/proto"

	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// Change is what one commit does to one sweep's latest revision.
type Change struct {
	View     *View
	Progress *farmpb.Progress
	Setbacks map[uint32]*farmpb.Setbacks
	entries  []entry
}

type entry struct {
	job, sequence uint32
	framed        []byte
}

// Add appends a record for a job, and reports whether that finishes the job.
func (c *Change) Add(job uint32, record *farmpb.Record) (finished bool, err error) {
	record.InstanceKey = nil // The frame holds it.
	encoded, err := proto.Marshal(record)
	if err != nil {
		return false, err
	}
	row, err := c.View.Row(job, c.Progress.CpuModel, record)
	if err != nil {
		return false, err
	}
	c.entries = append(c.entries, entry{job: job, framed: frame(c.View.Plan.Key(int(job)), encoded)})
	return c.View.Count(c.Progress, job, row), nil
}

// Commit makes changes durable, all or none, and then shows them in their views.
func (l *Ledger) Commit(changes ...*Change) error {
	err := l.update(func(tx *bbolt.Tx) (err error) {
		for _, change := range changes {
			err = errors.Join(err, change.write(tx))
		}
		return err
	})
	if err != nil {
		return err
	}
	for _, change := range changes {
		change.View.mu.Lock()
		for _, entry := range change.entries {
			change.View.link(entry.job, entry.sequence)
		}
		change.View.mu.Unlock()
	}
	return nil
}

func (c *Change) write(tx *bbolt.Tx) error {
	name := c.View.Revision.Sweep.Name
	records := part(tx, name, recordsBucket)
	records.FillPercent = 1 // The log is only appended to.
	for i := range c.entries {
		sequence, err := records.NextSequence()
		c.entries[i].sequence = uint32(sequence)
		if err := errors.Join(err, records.Put(key(uint32(sequence)), c.entries[i].framed)); err != nil {
			return err
		}
	}
	for job, trouble := range c.Setbacks {
		if err := put(part(tx, name, setbacksBucket), job, trouble); err != nil {
			return err
		}
	}
	return put(part(tx, name, progressBucket), c.View.Revision.Number, c.Progress)
}

// Cancel marks a sweep's latest revision as cancelled, and returns its progress.
func (l *Ledger) Cancel(sweep string) (*farmpb.Progress, error) {
	state, err := l.Revision(sweep, 0)
	if err != nil {
		return nil, err
	}
	state.Progress.Cancelled = !state.Progress.Finished()
	return state.Progress, l.update(func(tx *bbolt.Tx) error {
		return put(part(tx, sweep, progressBucket), state.Revision.Number, state.Progress)
	})
}
