package ledger

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"slices"
	"sync"

	"go.etcd.io/bbolt"
	"google.golang.org/protobuf/proto"

	"github.com/solverfarm/solverfarm/jobs"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/results"
)

// A stored record is a checksum, the instance's key, and the encoded Record.
const (
	keyStart    = 4
	recordStart = keyStart + len(jobs.Key{})
)

// scanBatch keeps reading transactions short, since an open one can stall the writer.
const scanBatch = 4096

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func frame(instance jobs.Key, record []byte) []byte {
	framed := slices.Concat(make([]byte, keyStart), instance[:], record)
	binary.BigEndian.PutUint32(framed, crc32.Checksum(framed[keyStart:], castagnoli))
	return framed
}

func intact(framed []byte) bool {
	return len(framed) >= recordStart && binary.BigEndian.Uint32(framed) == crc32.Checksum(framed[keyStart:], castagnoli)
}

// View reads a sweep's log as one revision sees it. It holds 4 bytes a job and 4 a record.
type View struct {
	Revision *farmpb.Revision
	Plan     *jobs.Plan
	// Damaged counts the records that failed their checksum. They count as never measured.
	Damaged int

	ledger   *Ledger
	mu       sync.RWMutex
	last     []uint32 // Per job, the sequence number of its newest record; 0 for none.
	previous []uint32 // Per sequence number, the same job's record before it.
}

// View indexes the log for a revision.
func (l *Ledger) View(revision *farmpb.Revision) (*View, error) {
	plan, err := l.plan(revision.Sweep)
	if err != nil {
		return nil, err
	}
	return l.index(revision, plan)
}

func (l *Ledger) plan(sweep *farmpb.Sweep) (*jobs.Plan, error) {
	blob, err := l.Blob(sweep.GetPlanHash())
	if err != nil {
		return nil, err
	}
	return jobs.DecodePlan(sweep, blob)
}

func (l *Ledger) index(revision *farmpb.Revision, plan *jobs.Plan) (*View, error) {
	v := &View{Revision: revision, Plan: plan, ledger: l, last: make([]uint32, plan.Jobs())}
	var byKey map[jobs.Key]uint32
	for next, more := uint32(1), true; more; {
		err := l.view(func(tx *bbolt.Tx) error {
			more = false
			records := part(tx, revision.Sweep.Name, recordsBucket)
			if records == nil {
				return nil
			}
			readAhead(tx)
			cursor, seen := records.Cursor(), 0
			for sequence, framed := cursor.Seek(key(next)); sequence != nil && !more; sequence, framed = cursor.Next() {
				if byKey == nil {
					byKey = jobsByKey(plan)
				}
				if !intact(framed) {
					v.Damaged++
				} else if job, ok := byKey[jobs.Key(framed[keyStart:recordStart])]; ok {
					v.link(job, number(sequence))
				}
				seen++
				next, more = number(sequence)+1, seen == scanBatch
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return v, nil
}

func jobsByKey(plan *jobs.Plan) map[jobs.Key]uint32 {
	byKey := make(map[jobs.Key]uint32, plan.Jobs())
	for job := range plan.Jobs() {
		byKey[plan.Key(job)] = uint32(job)
	}
	return byKey
}

func (v *View) link(job, sequence uint32) {
	v.previous = append(v.previous, make([]uint32, int(sequence)+1-len(v.previous))...)
	v.previous[sequence], v.last[job] = v.last[job], sequence
}

// Records returns a job's encoded records, oldest first.
func (v *View) Records(job uint32) (encoded [][]byte, err error) {
	var sequences []uint32
	v.mu.RLock()
	for sequence := v.last[job]; sequence != 0; sequence = v.previous[sequence] {
		sequences = append(sequences, sequence)
	}
	v.mu.RUnlock()
	if len(sequences) == 0 {
		return nil, nil
	}
	err = v.ledger.view(func(tx *bbolt.Tx) error {
		records := part(tx, v.Revision.Sweep.Name, recordsBucket)
		for _, sequence := range slices.Backward(sequences) {
			if framed := records.Get(key(sequence)); intact(framed) {
				encoded = append(encoded, bytes.Clone(framed[recordStart:]))
			}
		}
		return nil
	})
	return encoded, err
}

// Row returns what the revision knows of a job, were it bound to that CPU model and had it the new records too.
func (v *View) Row(job uint32, cpuModel string, fresh ...*farmpb.Record) (*results.Row, error) {
	encoded, err := v.Records(job)
	if err != nil {
		return nil, err
	}
	records, err := results.Decode(encoded)
	return results.Merge(v.Revision, cpuModel, append(records, fresh...)), err
}

// Page returns the rows from a job on, as many as fit in size bytes, but at least one.
func (v *View) Page(from uint32, cpuModel string, size int) (*farmpb.Rows, error) {
	page := &farmpb.Rows{CpuModel: cpuModel}
	for job := int(from); job < v.Plan.Jobs(); job++ {
		encoded, err := v.Records(uint32(job))
		if err == nil && len(encoded) > 1 {
			encoded, err = results.Prune(v.Revision, cpuModel, encoded)
		}
		if err != nil {
			return nil, err
		}
		row := &farmpb.Row{Instance: v.Plan.Instance(job), Source: v.Plan.Source(job), Records: encoded}
		if size -= proto.Size(row) + 4; size < 0 && len(page.Rows) > 0 {
			break
		}
		page.Rows = append(page.Rows, row)
	}
	return page, nil
}
