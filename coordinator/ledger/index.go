package ledger

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"sync"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/solverfarm/solverfarm/jobs"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/results"
)

// scanBatch keeps reading transactions short, since an open one can stall the writer.
const scanBatch = 4096

// recordIndex finds the records of a view's jobs. It holds 4 bytes a job and 4 a record.
type recordIndex struct {
	ledger *Ledger
	// sweepID is as in the sweep's head. A new sweep takes the id of its first revision.
	sweepID uint64

	// mu guards the fields below.
	mu sync.RWMutex
	// file is the one whose sequence numbers these are. A compaction numbers the records anew.
	file     *bbolt.DB
	last     []uint32 // Per job, the sequence number of its newest record; 0 for none.
	previous []uint32 // Per sequence number, the same job's record before it.
	// damaged has the sequence numbers of the records that failed their checksum.
	damaged map[uint32]bool
	// broken is damage to the sweep's pages, after which it cannot be measured.
	broken error
}

// View indexes a sweep's records for one of its revisions.
func (l *Ledger) View(revision *farmpb.Revision) (*View, error) {
	plan, err := l.plan(revision.Sweep)
	if err != nil {
		return nil, err
	}
	return l.index(revision, plan)
}

func (l *Ledger) plan(sweep *farmpb.Sweep) (*jobs.Plan, error) {
	var blob []byte
	err := l.view(func(tx *bbolt.Tx) error {
		s, err := findSweep(tx, sweep.GetName())
		if err != nil {
			return err
		}
		chunks, err := s.planChunks(sharedStore(tx), sweep.GetPlanHash())
		blob = joinChunks(chunks)
		return err
	})
	if err != nil {
		return nil, err
	}
	return jobs.DecodePlan(sweep, blob)
}

func (l *Ledger) index(revision *farmpb.Revision, plan *jobs.Plan) (*View, error) {
	v := &View{Revision: revision, Plan: plan, rules: results.NewRules(revision), recordIndex: recordIndex{ledger: l}}
	return v, v.refresh()
}

// refresh builds the index, unless it is of the file in use.
func (v *View) refresh() error {
	v.mu.Lock()
	defer v.mu.Unlock()
	for v.file != v.ledger.db.Load() {
		file := v.ledger.db.Load()
		err := v.build(file)
		if err == nil {
			v.file = file
		} else if file == v.ledger.db.Load() {
			return err
		}
	}
	return nil
}

func (v *View) build(file *bbolt.DB) error {
	v.last, v.previous, v.damaged = make([]uint32, v.Plan.Jobs()), nil, map[uint32]bool{}
	stretches, err := v.findStretches(file)
	if err != nil || len(stretches) == 0 {
		return err
	}
	byKey := jobsByKey(v.Plan)
	visit := func(sequence uint32, stored []byte) {
		if stored == nil {
			v.damaged[sequence] = true
		} else if job, planned := byKey[jobs.Key(stored)]; planned {
			v.link(job, sequence)
		}
	}
	for _, whole := range stretches {
		for first := whole.first; first <= whole.last; first += scanBatch {
			err = viewFile(file, func(tx *bbolt.Tx) error {
				readAhead(tx)
				scanRecords(v.records(tx), stretch{first, min(first+scanBatch-1, whole.last)}, visit)
				return nil
			})
			if err != nil {
				return fmt.Errorf("reading the sweep %s: %w", v.Revision.Sweep.Name, err)
			}
		}
	}
	return nil
}

func (v *View) findStretches(file *bbolt.DB) (stretches []stretch, err error) {
	err = viewFile(file, func(tx *bbolt.Tx) error {
		s, err := findSweep(tx, v.Revision.Sweep.Name)
		if err != nil {
			return err
		}
		id := v.Revision.Id
		if s != nil {
			topics := map[uint64]bool{}
			askFor(topics, v.Revision)
			id, stretches = s.head.Id, s.stretchesOn(topics)
		}
		if v.sweepID == 0 {
			v.sweepID = id
		} else if v.sweepID != id {
			return fmt.Errorf("the sweep %s was removed", v.Revision.Sweep.Name)
		}
		return nil
	})
	return stretches, err
}

func (v *View) records(tx *bbolt.Tx) table {
	return sweepTable(tx.Bucket(sweepKey(v.Revision.Sweep.Name)), v.sweepID, recordsTable)
}

func jobsByKey(plan *jobs.Plan) map[jobs.Key]uint32 {
	byKey := make(map[jobs.Key]uint32, plan.Jobs())
	for job := range plan.Jobs() {
		byKey[plan.Key(job)] = uint32(job)
	}
	return byKey
}

// link adds a record to the index, unless it has it. The caller holds v.mu.
func (v *View) link(job, sequence uint32) {
	if int(sequence) < len(v.previous) {
		return
	}
	v.previous = append(v.previous, make([]uint32, int(sequence)+1-len(v.previous))...)
	v.previous[sequence], v.last[job] = v.last[job], sequence
}

// HasRecords reports whether a job has any record that the revision might use.
func (v *View) HasRecords(job uint32) bool {
	v.mu.RLock()
	defer v.mu.RUnlock()
	return v.last[job] != 0
}

// Records returns a job's encoded records, oldest first. It may leave out those that hold nothing but the runs of
// columns which the revision does not have. A damaged record is left out too, and counted by [View.Damaged].
func (v *View) Records(job uint32) (encoded [][]byte, err error) {
	for {
		file, sequences := v.sequences(job)
		if file == v.ledger.db.Load() {
			encoded, err = v.read(file, sequences)
			if !errors.Is(err, bolterrors.ErrDatabaseNotOpen) || file == v.ledger.db.Load() {
				return encoded, v.noteBreak(err)
			}
		}
		err = v.refresh()
		if err != nil {
			return nil, v.noteBreak(err)
		}
	}
}

// sequences lists a job's records, newest first.
func (v *View) sequences(job uint32) (file *bbolt.DB, sequences []uint32) {
	v.mu.RLock()
	defer v.mu.RUnlock()
	for sequence := v.last[job]; sequence != 0; sequence = v.previous[sequence] {
		sequences = append(sequences, sequence)
	}
	return v.file, sequences
}

func (v *View) read(file *bbolt.DB, sequences []uint32) (encoded [][]byte, err error) {
	if len(sequences) == 0 {
		return nil, nil
	}
	var lost []uint32
	err = viewFile(file, func(tx *bbolt.Tx) error {
		records := v.records(tx)
		for _, sequence := range slices.Backward(sequences) {
			stored, intact := records.get(key(sequence))
			if intact {
				encoded = append(encoded, bytes.Clone(stored[instanceKeySize:]))
			} else {
				lost = append(lost, sequence)
			}
		}
		return nil
	})
	for _, sequence := range lost {
		v.mu.Lock()
		v.damaged[sequence] = true
		v.mu.Unlock()
	}
	return encoded, err
}

// Damaged counts the records that have failed their checksum so far. Their runs count as never measured.
func (v *View) Damaged() uint32 {
	v.mu.RLock()
	defer v.mu.RUnlock()
	return uint32(len(v.damaged))
}

// checkWhole fails if records have been lost since progress was counted. The rows would then differ from what was
// measured, with nothing to show for it.
func (v *View) checkWhole(progress *farmpb.Progress) error {
	if v.Damaged() <= progress.Damaged {
		return nil
	}
	return fmt.Errorf("%w (records of the sweep %s that cannot be read: %d): submitting it again measures them again, and %s",
		ErrDamaged, v.Revision.Sweep.Name, v.Damaged(), repairAdvice)
}

// Broken returns the damage that keeps the sweep from being read or written, once that has been met.
func (v *View) Broken() error {
	v.mu.RLock()
	defer v.mu.RUnlock()
	return v.broken
}

// noteBreak returns err, and remembers it if it is damage.
func (v *View) noteBreak(err error) error {
	if errors.Is(err, ErrDamaged) {
		v.mu.Lock()
		defer v.mu.Unlock()
		v.broken = err
	}
	return err
}
