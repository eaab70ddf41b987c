package ledger

import (
	"errors"
	"os"

	"go.etcd.io/bbolt"

	"github.com/solverfarm/solverfarm/jobs"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// builderBatch is about the most bytes in one of a builder's transactions, and so in its memory.
const builderBatch = 8 << 20

// builder writes a new ledger, one sweep after another. After its first error it does nothing more.
type builder struct {
	db  *bbolt.DB
	tx  *bbolt.Tx
	err error
	// unsaved counts the bytes since the last commit.
	unsaved int

	// The sweep that is being written, its records that are not yet stored, and the facts of each of its instances.
	sweep   *storedSweep
	entries []entry
	facts   map[jobs.Key]uint64
}

// rebuild replaces the ledger's file by one that fill has written.
func (l *Ledger) rebuild(fill func(*builder) error) error {
	return l.replaceFile(func(path string) error { return build(path, fill) })
}

func build(path string, fill func(*builder) error) error {
	db, err := openFile(path, building)
	if err != nil {
		return err
	}
	b := &builder{db: db}
	b.tx, b.err = db.Begin(true)
	b.do(b.createTop)
	err = fill(b)
	b.flush()
	var size int64
	if b.tx != nil {
		size = b.tx.Size()
		_ = b.tx.Rollback()
	}
	err = errors.Join(err, b.err, db.Close())
	if err != nil {
		return err
	}
	return os.Truncate(path, size) // bbolt grows a file in large steps.
}

// dryBuilder takes everything, and writes nothing.
func dryBuilder() *builder { return &builder{err: errors.New("it is a dry run")} }

func (b *builder) do(step func() error) {
	if b.err == nil {
		b.err = step()
	}
}

func (b *builder) createTop() error {
	meta, err := b.tx.CreateBucket(metaBucket)
	if err != nil {
		return err
	}
	_, err = b.tx.CreateBucket(blobsBucket)
	return errors.Join(err, meta.Put(formatKey, key(FormatVersion)))
}

// grow notes that bytes were added, and commits when there are enough.
func (b *builder) grow(bytes int) {
	b.unsaved += bytes
	if b.unsaved >= builderBatch {
		b.flush()
	}
}

func (b *builder) flush() {
	b.storeEntries()
	b.do(func() error { return b.tx.Commit() })
	b.do(func() (err error) {
		b.tx, err = b.db.Begin(true)
		if err == nil && b.sweep != nil {
			b.sweep.bucket = b.tx.Bucket(sweepKey(b.sweep.head.Name))
		}
		return err
	})
	b.unsaved = 0
}

func (b *builder) storeEntries() {
	if len(b.entries) > 0 {
		b.do(func() error { return b.sweep.appendRecords(b.entries) })
		b.entries = nil
	}
}

func (b *builder) beginSweep(name string, id uint64) {
	b.facts = map[jobs.Key]uint64{}
	b.do(func() (err error) {
		b.sweep, err = createSweep(b.tx, name, id)
		return err
	})
}

// addRevision takes the revisions in rising order. Numbers that it is not given are marked as lost.
func (b *builder) addRevision(state *farmpb.RevisionState, plan []*farmpb.Chunk) {
	b.do(func() (err error) {
		s := b.sweep
		for lost := s.head.LatestRevision + 1; s.head.FirstRevision != 0 && lost < state.Revision.Number; lost++ {
			err = errors.Join(err, s.table(revisionsTable).put(key(lost)))
		}
		_, lacking := s.plans().count(state.Revision.Sweep.PlanHash)
		if lacking != nil {
			err = errors.Join(err, s.plans().put(plan...))
		}
		return errors.Join(err, s.putRevision(state.Revision, state.Progress))
	})
	b.grow(sizeOf(plan))
}

// addRecord takes a record after its logs.
func (b *builder) addRecord(instance jobs.Key, record *farmpb.Record) {
	b.do(func() error {
		added, err := newEntry(instance, record, isNews(b.facts, instance, record))
		b.entries = append(b.entries, added)
		b.unsaved += len(added.encoded)
		return err
	})
	b.grow(instanceKeySize)
}

// addGap uses up the sequence number of a record that is damaged.
func (b *builder) addGap() {
	b.storeEntries()
	b.do(func() error {
		b.sweep.head.Records++
		return nil
	})
}

// isNews compares a record with the facts that were last noted of its instance, and notes its own.
func isNews(known map[jobs.Key]uint64, instance jobs.Key, record *farmpb.Record) bool {
	before, facts := known[instance], factsOf(record)
	known[instance] = facts
	return facts != before
}

func (b *builder) addLog(chunks ...*farmpb.LogChunk) {
	for _, chunk := range chunks {
		b.do(func() error { return b.sweep.putLogs(chunk) })
		b.grow(len(chunk.Id) + len(chunk.Data))
	}
}

// addLogAhead adds a stored chunk, unless the sweep has it. Its record may be yet to come.
func (b *builder) addLogAhead(key, value []byte) {
	b.do(func() error {
		logs := b.sweep.table(logsTable)
		if logs.bucket.Get(key) != nil {
			return nil
		}
		b.unsaved += len(value)
		return logs.put(key, value)
	})
	b.grow(0)
}

func (b *builder) setProgress(progress *farmpb.Progress) {
	b.do(func() error {
		b.sweep.head.Progress = progress
		return nil
	})
}

func (b *builder) addSetbacks(job, encoded []byte) {
	b.do(func() error { return b.sweep.table(setbacksTable).put(job, encoded) })
}

func (b *builder) endSweep() {
	b.storeEntries()
	b.do(func() error { return b.sweep.saveHead() })
	b.sweep = nil
}

func (b *builder) addBlob(chunks []*farmpb.Chunk) {
	for _, chunk := range chunks {
		b.do(func() error { return sharedStore(b.tx).put(chunk) })
		b.grow(len(chunk.Data))
	}
}

func sizeOf(chunks []*farmpb.Chunk) (size int) {
	for _, chunk := range chunks {
		size += len(chunk.Data)
	}
	return size
}
