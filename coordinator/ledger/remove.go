package ledger

import (
	"errors"
	"fmt"

	"go.etcd.io/bbolt"

	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// Remove deletes a sweep with all its revisions, runs and logs, and returns what it held. It also deletes a sweep that
// cannot be read. The file reuses the space at once, and a compaction gives it back.
func (l *Ledger) Remove(removal *farmpb.Removal) (*farmpb.Contents, error) {
	contents := &farmpb.Contents{}
	var blobs []string
	err := l.readSweep(removal.Name, func(s *storedSweep) error {
		contents.Status, blobs = farmpb.RestingStatus(s.head), s.blobs()
		if removal.DryRun {
			s.count(contents)
		}
		return nil
	})
	if errors.Is(err, ErrDamaged) {
		contents.Status, err = damagedStatus(removal.Name, err), nil
	}
	if err != nil || removal.DryRun {
		return contents, err
	}
	if removal.RevisionId != 0 && removal.RevisionId != contents.Status.RevisionId {
		return nil, fmt.Errorf("the sweep %s has changed in the meantime, and was not removed", removal.Name)
	}
	err = l.discard(func(*bbolt.Tx) *bbolt.Bucket { return nil }, sweepKey(removal.Name))
	if err != nil {
		return nil, err
	}
	l.dropUnusedBlobs(blobs)
	return contents, nil
}

func (s *storedSweep) count(contents *farmpb.Contents) {
	contents.Revisions = s.head.LatestRevision - s.head.FirstRevision + 1
	for _, record := range s.allRecords() {
		contents.Runs += runsIn(record)
		contents.Logs += uint64(len(logsOf(record)))
	}
}
