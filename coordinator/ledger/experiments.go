package ledger

import (
	"go.etcd.io/bbolt"
	"google.golang.org/protobuf/proto"

	"github.com/solverfarm/solverfarm/jobs"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// AddExperiment appends the record of an experiment, which it notes in the record, and counts it in the progress.
func (c *Change) AddExperiment(asked *farmpb.Job, record *farmpb.Record) error {
	record.Experiment = asked.Experiment
	added, err := newEntry(jobs.Key(asked.Instance.Key), record, false)
	c.entries = append(c.entries, added)
	c.Progress.Done++
	return err
}

// Experiments returns a sweep's next experiments, as many as fit in size bytes. An unknown sweep has none, and a
// damaged record counts as never measured.
func (l *Ledger) Experiments(request *farmpb.ExperimentsRequest, size int) (*farmpb.Experiments, error) {
	page := &farmpb.Experiments{Next: request.From}
	return page, l.view(func(tx *bbolt.Tx) error {
		s, err := findSweep(tx, request.Name)
		if s == nil {
			return err
		}
		for ; page.Next < s.head.Records; page.Next++ {
			_, record := s.record(page.Next + 1)
			if record.GetExperiment() == nil {
				continue
			}
			size -= proto.Size(record)
			if size < 0 && len(page.Records) > 0 {
				break
			}
			page.Records = append(page.Records, record)
		}
		return nil
	})
}
