package ledger

import (
	"errors"
	"slices"

	"go.etcd.io/bbolt"

	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// latest returns the latest revision that has the sweep's name, or nil, and the CPU model that a new one starts from.
func (l *Ledger) latest(sweep *farmpb.Sweep) (state *farmpb.RevisionState, cpuModel string, err error) {
	err = l.view(func(tx *bbolt.Tx) error {
		s, err := findSweep(tx, sweep.Name)
		if s == nil {
			return err
		}
		cpuModel = s.lastModel(sweep)
		state, err = s.revision(0)
		return err
	})
	return state, cpuModel, err
}

// lastModel finds the model that the sweep was last bound to, among those that it now accepts.
func (s *storedSweep) lastModel(sweep *farmpb.Sweep) string {
	if sweep.Cpu == farmpb.AnyCPU {
		return ""
	}
	for revision := s.head.LatestRevision; revision >= max(s.head.FirstRevision, 1); revision-- {
		model := s.progress(revision).GetCpuModel()
		if model != "" && sweep.AcceptsCPU(model) {
			return model
		}
	}
	// It may have run under cpu = "any" so far.
	_, newest := s.record(s.head.Records)
	if sweep.AcceptsCPU(newest.GetHost().GetCpuModel()) {
		return newest.GetHost().GetCpuModel()
	}
	return ""
}

// Adopt stores a surveyed revision as its sweep's latest revision.
func (l *Ledger) Adopt(survey *Survey) error {
	revision := survey.Revision
	survey.Progress.Damaged = survey.Damaged()
	var before []string
	err := l.update(func(tx *bbolt.Tx) error {
		for _, hash := range programHashes(revision.Sweep) {
			_, err := sharedStore(tx).count(hash)
			if err != nil {
				return err
			}
		}
		s, err := findSweep(tx, revision.Sweep.Name)
		if s == nil && err == nil {
			s, err = createSweep(tx, revision.Sweep.Name, survey.sweepID)
		}
		if err != nil {
			return err
		}
		before = s.blobs()
		if s.head.RevisionId != revision.Id {
			err = s.forgetSetbacks()
		}
		return errors.Join(err, s.keepPlan(sharedStore(tx), revision.Sweep.PlanHash), s.putRevision(revision, survey.Progress), s.saveHead())
	})
	if err != nil {
		return err
	}
	now := slices.Sorted(slices.Values(sharedBlobs(revision.Sweep)))
	l.dropUnusedBlobs(slices.DeleteFunc(before, func(hash string) bool {
		_, stillUsed := slices.BinarySearch(now, hash)
		return stillUsed
	}))
	return nil
}

func (s *storedSweep) forgetSetbacks() error {
	err := s.bucket.DeleteBucket([]byte(setbacksTable))
	if err != nil {
		return err
	}
	_, err = s.bucket.CreateBucket([]byte(setbacksTable))
	return err
}

// keepPlan copies a plan from a store, unless the sweep has it whole.
func (s *storedSweep) keepPlan(from blobStore, hash string) error {
	_, err := s.plans().chunks(hash)
	if err == nil {
		return nil
	}
	chunks, err := from.chunks(hash)
	if err != nil {
		return err
	}
	return s.plans().put(chunks...)
}
