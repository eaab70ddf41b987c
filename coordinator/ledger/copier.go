package ledger

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"

	"go.etcd.io/bbolt"
	"google.golang.org/protobuf/proto"

	"github.com/solverfarm/solverfarm/jobs"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// copier reads all of a ledger, gives a builder what is intact and wanted, and notes the rest.
type copier struct {
	ctx context.Context
	out *builder
	// keep is how many of each sweep's revisions are wanted; 0 for all.
	keep     uint32
	findings *farmpb.Findings
	// programs has, by hash, a sweep whose latest revision runs it.
	programs   map[string]string
	logTraffic logTraffic
}

func (c *copier) note(sweep, format string, args ...any) {
	c.findings.Damage = append(c.findings.Damage, &farmpb.Damage{Sweep: sweep, What: fmt.Sprintf(format, args...)})
}

func (c *copier) copyAll(tx *bbolt.Tx) error {
	readAhead(tx)
	c.programs = map[string]string{}
	var buckets []string
	reached := walk(tx.Cursor(), func(key, _ []byte) {
		if !isShared(key) {
			buckets = append(buckets, string(key))
		}
	})
	if !reached {
		c.note("", "the list of sweeps has a gap, which may hide some")
	}
	for _, bucket := range buckets {
		s := c.findOrRebuildHead(tx, bucket)
		if s != nil {
			c.copySweep(s, sharedStore(tx))
		}
	}
	for _, hash := range slices.Sorted(maps.Keys(c.programs)) {
		c.copyProgram(sharedStore(tx), hash)
	}
	return c.ctx.Err()
}

// findOrRebuildHead returns nil if nothing of the sweep can be read.
func (c *copier) findOrRebuildHead(tx *bbolt.Tx, bucket string) (s *storedSweep) {
	name := bucket[min(len(bucket), len(sweepPrefix)):]
	err := surviveDamage(func() (err error) {
		s, err = findSweep(tx, name)
		return err
	})
	if s != nil && err == nil {
		return s
	}
	err = surviveDamage(func() error {
		s = &storedSweep{tx.Bucket([]byte(bucket)), &farmpb.Head{Progress: &farmpb.Progress{}}}
		return s.rebuildHead()
	})
	if err != nil {
		c.note(name, "nothing of it can be read")
		return nil
	}
	c.note(s.head.Name, "its summary is damaged, and can be rebuilt")
	return s
}

func (s *storedSweep) rebuildHead() error {
	head := &farmpb.Head{}
	if !s.values().getMessage(identityKey, head) {
		return ErrDamaged
	}
	s.head, head.Progress = head, &farmpb.Progress{}
	s.table(revisionsTable).each(func(key, _ []byte) { head.LatestRevision = max(head.LatestRevision, number(key)) })
	first, _ := s.table(revisionsTable).bucket.Cursor().First()
	head.FirstRevision = min(number(first), head.LatestRevision)
	s.table(recordsTable).each(func(key, _ []byte) { head.Records = max(head.Records, number(key)) })
	latest := &farmpb.Revision{}
	encoded, _ := s.unpackRevision(head.LatestRevision)
	err := proto.Unmarshal(encoded, latest)
	head.RevisionId, head.Progress.CpuModel = latest.Id, s.lastModel(latest.GetSweep())
	return err
}

func (c *copier) copySweep(s *storedSweep, shared blobStore) {
	name := s.head.Name
	wanted, latest := c.copyRevisions(s, shared)
	if latest == nil {
		c.note(name, "none of its revisions can be read, so its runs are lost")
		return
	}
	c.findings.Sweeps++
	for _, hash := range programHashes(latest.Revision.Sweep) {
		c.programs[hash] = name
	}
	c.copyRecords(s, wanted)
	_ = surviveDamage(func() error {
		s.table(setbacksTable).each(c.out.addSetbacks)
		if !latest.Progress.Finished() && !latest.Progress.Cancelled {
			s.table(logsTable).each(c.out.addLogAhead)
		}
		return nil
	})
	if slices.ContainsFunc(c.findings.Damage, func(d *farmpb.Damage) bool { return d.Sweep == name }) {
		before := latest.Progress
		c.out.setProgress(&farmpb.Progress{CpuModel: before.CpuModel, Cancelled: before.Cancelled, Jobs: max(before.Jobs, 1)})
	}
	c.out.endSweep()
}

// copyRevisions begins the sweep with the first revision that it can read. wanted is nil if all records are.
func (c *copier) copyRevisions(s *storedSweep, shared blobStore) (wanted *selection, latest *farmpb.RevisionState) {
	head := s.head
	firstKept := head.FirstRevision
	if c.keep > 0 && head.LatestRevision-head.FirstRevision >= c.keep {
		firstKept, wanted = head.LatestRevision-c.keep+1, newSelection()
	}
	var lost []uint32
	for number := head.FirstRevision; number <= head.LatestRevision && c.ctx.Err() == nil; number++ {
		state, plan, err := s.revisionWithPlan(number, shared)
		switch {
		case err != nil:
			lost = append(lost, number)
			continue
		case state == nil:
			continue
		case number < firstKept:
			c.findings.DroppedRevisions++
			wanted.noteSolvers(state.Revision)
			continue
		case latest == nil:
			c.out.beginSweep(head.Name, head.Id)
		}
		latest, state.Progress.Damaged = state, 0
		wanted.addKept(state.Revision, plan)
		c.out.addRevision(state, plan)
	}
	if len(lost) > 0 {
		c.note(head.Name, "revisions that cannot be read: %d, from number %d on", len(lost), lost[0])
		return nil, latest // It is unknown which runs those use.
	}
	wanted.addOtherLimits()
	return wanted, latest
}

// revisionWithPlan returns no state and no error for a revision that an earlier repair has lost.
func (s *storedSweep) revisionWithPlan(number uint32, shared blobStore) (state *farmpb.RevisionState, plan []*farmpb.Chunk, err error) {
	err = surviveDamage(func() error {
		if s.isLost(number) {
			return nil
		}
		state, err = s.revision(number)
		if err == nil {
			plan, err = s.planChunks(shared, state.Revision.Sweep.PlanHash)
		}
		return err
	})
	return state, plan, err
}

func (c *copier) copyRecords(s *storedSweep, wanted *selection) {
	var lostRecords, lostLogs int
	for instance, record := range s.allRecords() {
		switch {
		case c.ctx.Err() != nil:
			return
		case record == nil:
			lostRecords++
		case !wanted.holds(instance, record):
			c.findings.DroppedRuns += runsIn(record)
		default:
			c.findings.Runs += runsIn(record)
			lostLogs += c.copyLogs(s, record)
			c.out.addRecord(instance, record)
		}
	}
	if lostRecords > 0 {
		c.note(s.head.Name, "records that cannot be read, each with some runs of one instance: %d of %d", lostRecords, s.head.Records)
	}
	if lostLogs > 0 {
		c.note(s.head.Name, "logs that cannot be read: %d", lostLogs)
	}
}

func (c *copier) copyLogs(s *storedSweep, record *farmpb.Record) (lost int) {
	for _, id := range logsOf(record) {
		var chunks []*farmpb.LogChunk
		_ = surviveDamage(func() error {
			chunks = wholeLog(s.table(logsTable), id)
			return nil
		})
		if chunks == nil {
			lost++
		}
		c.out.addLog(chunks...)
		c.logTraffic.note(s.bucket.Tx(), chunks)
	}
	return lost
}

// copyProgram does not count as damage a program that is absent, since an earlier repair may have dropped it.
func (c *copier) copyProgram(shared blobStore, hash string) {
	chunks, err := shared.chunks(hash)
	if errors.Is(err, ErrDamaged) {
		c.note(c.programs[hash], "one of its stored programs is damaged: submit the sweep again to repair it")
	}
	c.out.addBlob(chunks)
}

// allRecords yields a sweep's records in order, with nil for each that cannot be read.
func (s *storedSweep) allRecords() iter.Seq2[jobs.Key, *farmpb.Record] {
	return func(yield func(jobs.Key, *farmpb.Record) bool) {
		for sequence := range s.head.Records {
			if !yield(s.record(sequence + 1)) {
				return
			}
		}
	}
}

func (s *storedSweep) record(sequence uint32) (instance jobs.Key, record *farmpb.Record) {
	record = &farmpb.Record{}
	err := surviveDamage(func() error {
		stored, intact := s.table(recordsTable).get(key(sequence))
		if !intact {
			return ErrDamaged
		}
		instance = jobs.Key(stored)
		return proto.Unmarshal(stored[instanceKeySize:], record)
	})
	if err != nil {
		return instance, nil
	}
	return instance, record
}

func runsIn(record *farmpb.Record) (runs uint64) {
	for _, cell := range record.GetCells() {
		runs += uint64(len(cell.Runs))
	}
	return runs
}
