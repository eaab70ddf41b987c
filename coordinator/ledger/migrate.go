package ledger

import (
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"slices"

	"go.etcd.io/bbolt"
	"google.golang.org/protobuf/proto"

	"github.com/solverfarm/solverfarm/jobs"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// Format 1 has the bucket "blobs", with a bucket of chunks for each hash, and the bucket "sweeps", with a bucket for each
// name. That holds "revisions" and "progress" by number, "records" by sequence, and "troubles" by job. Only records have
// a checksum, which does not cover their key.

// migration copies a ledger of format 1, which it never writes to.
type migration struct {
	tx     *bbolt.Tx
	out    *builder
	damage []*farmpb.Damage
}

// migrate fills a new ledger from one of format 1. If some of the old file cannot be read, that file is kept.
func (l *Ledger) migrate(old *bbolt.DB, out *builder) error {
	damage, err := convertFormat1(old, out)
	if err != nil || len(damage) == 0 {
		return err
	}
	return l.keepDamagedFile()
}

// readAsPresentFormat replaces a file of format 1, for this process only, by a converted copy that has no name.
func (l *Ledger) readAsPresentFormat() (damage []*farmpb.Damage, err error) {
	old := l.db.Load()
	format, err := formatOf(old)
	if err != nil || format == FormatVersion {
		return nil, err
	}
	converted, err := openTemporary(func(file *os.File) error {
		return build(file.Name(), func(out *builder) (err error) {
			damage, err = convertFormat1(old, out)
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	l.db.Store(converted)
	return damage, old.Close()
}

func convertFormat1(old *bbolt.DB, out *builder) ([]*farmpb.Damage, error) {
	m := &migration{out: out}
	err := viewFile(old, func(tx *bbolt.Tx) error {
		readAhead(tx)
		m.tx = tx
		sweeps := tx.Bucket([]byte("sweeps"))
		var names []string
		if !walk(sweeps.Cursor(), func(name, _ []byte) { names = append(names, string(name)) }) {
			m.note("", "the list of sweeps has a gap")
		}
		programs := map[string]bool{}
		for _, name := range names {
			err := surviveDamage(func() error { return m.copySweep(name, sweeps.Bucket([]byte(name)), programs) })
			if errors.Is(err, ErrDamaged) && out.sweep == nil {
				m.note(name, "the sweep cannot be read")
			} else if err != nil {
				return fmt.Errorf("converting the sweep %s to format %d: %w", name, FormatVersion, err)
			}
		}
		for hash := range programs {
			out.addBlob(m.blob(hash)) // Submitting the sweep again brings back a program that is damaged.
		}
		return nil
	})
	return m.damage, err
}

func (m *migration) note(sweep, what string) {
	m.damage = append(m.damage, &farmpb.Damage{Sweep: sweep, What: what})
}

// copySweep also adds the programs that the sweep's latest revision runs.
func (m *migration) copySweep(name string, sweep *bbolt.Bucket, programs map[string]bool) error {
	states := m.revisions(name, sweep)
	if len(states) == 0 {
		return ErrDamaged
	}
	convert, err := convertSweep(states, func(sweep *farmpb.Sweep) (*jobs.Plan, error) {
		return jobs.DecodePlan(sweep, joinChunks(m.blob(sweep.PlanHash)))
	})
	if err != nil {
		return err
	}
	latest := states[len(states)-1]
	m.out.beginSweep(name, states[0].Revision.Id)
	for _, state := range states {
		m.out.addRevision(state, m.blob(state.Revision.Sweep.PlanHash))
	}
	if !m.copyRecords(sweep, convert) {
		m.note(name, "some records cannot be read")
	}
	_ = surviveDamage(func() error { // The histories only steer the scheduler.
		return sweep.Bucket([]byte("troubles")).ForEach(func(job, history []byte) error {
			m.out.addSetbacks(slices.Clone(job), history)
			return nil
		})
	})
	m.out.endSweep()
	for _, hash := range programHashes(latest.Revision.Sweep) {
		programs[hash] = true
	}
	return nil
}

// revisions returns those that can be read, and whose plans can.
func (m *migration) revisions(name string, sweep *bbolt.Bucket) (states []*farmpb.RevisionState) {
	intact := true
	reached := walk(sweep.Bucket([]byte("revisions")).Cursor(), func(number, encoded []byte) {
		state := &farmpb.RevisionState{Revision: &farmpb.Revision{}, Progress: &farmpb.Progress{}}
		progress := sweep.Bucket([]byte("progress")).Get(number)
		err := errors.Join(proto.Unmarshal(encoded, state.Revision), proto.Unmarshal(progress, state.Progress))
		revision := state.Revision
		if err != nil || !slices.Equal(number, key(revision.Number)) || revision.Sweep.GetName() != name || m.blob(revision.Sweep.PlanHash) == nil {
			intact = false
			return
		}
		states = append(states, state)
	})
	if !reached || !intact {
		m.note(name, "some revisions cannot be read")
	}
	slices.SortFunc(states, func(a, b *farmpb.RevisionState) int { return int(a.Revision.Number) - int(b.Revision.Number) })
	return states
}

// copyRecords reports whether all of them could be read. Each that cannot leaves a gap, so it counts as damage still.
func (m *migration) copyRecords(sweep *bbolt.Bucket, convert recordConverter) (whole bool) {
	var records *bbolt.Bucket
	var count uint64
	err := surviveDamage(func() error {
		records = sweep.Bucket([]byte("records"))
		count = min(records.Sequence(), uint64(m.tx.Size())/uint64(instanceKeySize))
		return nil
	})
	whole = err == nil
	for sequence := range uint32(count) {
		record := readFormat1Record(records, sequence+1)
		if record == nil {
			whole = false
			m.out.addGap()
			continue
		}
		for _, converted := range convert(record) {
			m.out.addRecord(jobs.Key(converted.InstanceKey), converted)
		}
	}
	return whole
}

// readFormat1Record returns nil for a damaged record.
func readFormat1Record(records *bbolt.Bucket, sequence uint32) *farmpb.Record {
	const recordStart = checksumSize + instanceKeySize
	record := &farmpb.Record{}
	err := surviveDamage(func() error {
		stored := records.Get(key(sequence))
		if len(stored) < recordStart || number(stored) != crc32.Checksum(stored[checksumSize:], castagnoli) {
			return ErrDamaged
		}
		err := proto.Unmarshal(stored[recordStart:], record)
		record.InstanceKey = slices.Clone(stored[checksumSize:recordStart])
		return err
	})
	if err != nil {
		return nil
	}
	return record
}

// blob returns nil unless the blob has its hash.
func (m *migration) blob(hash string) (chunks []*farmpb.Chunk) {
	err := surviveDamage(func() error {
		blob := m.tx.Bucket(blobsBucket).Bucket([]byte(hash))
		for index := range uint32(blob.Sequence()) {
			data := blob.Get(key(index))
			if data == nil {
				return ErrDamaged
			}
			chunks = append(chunks, &farmpb.Chunk{Hash: hash, Index: index, Data: data, Last: uint64(index)+1 == blob.Sequence()})
		}
		if jobs.BlobHash(joinChunks(chunks)) != hash {
			return ErrDamaged
		}
		return nil
	})
	if err != nil {
		return nil
	}
	return chunks
}
