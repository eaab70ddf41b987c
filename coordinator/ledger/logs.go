package ledger

import (
	"bytes"
	"encoding/binary"
	"slices"
	"sync/atomic"

	"go.etcd.io/bbolt"

	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// Every log that a record names has an entry, which is one empty chunk if the log never arrived whole.
// So a log that cannot be found is damage, and is never taken for one that was not kept.

// logTraffic keeps logs from filling the resident memory of the process, through which they only pass.
type logTraffic struct{ bytes atomic.Int64 }

// note counts chunks that were read or written in a transaction.
func (t *logTraffic) note(tx *bbolt.Tx, chunks []*farmpb.LogChunk) {
	const releaseEvery = 8 << 20
	var size int64
	for _, chunk := range chunks {
		size += int64(len(chunk.Data))
	}
	total := t.bytes.Add(size)
	if total > releaseEvery {
		t.bytes.Store(0)
		releasePages(tx)
	}
}

func logKey(id []byte, index uint32) []byte {
	return binary.BigEndian.AppendUint32(slices.Clip(id), index)
}

// logsOf lists the logs of the runs that a record measured.
func logsOf(record *farmpb.Record) (ids [][]byte) {
	for _, cell := range slices.Concat(record.GetCells(), record.GetRechecks()) {
		for _, run := range cell.Runs {
			if len(run.LogId) > 0 {
				ids = append(ids, run.LogId)
			}
		}
	}
	return ids
}

func (s *storedSweep) putLogs(chunks ...*farmpb.LogChunk) error {
	if len(chunks) == 0 {
		return nil
	}
	logs := s.table(logsTable)
	logs.bucket.FillPercent = 0.95 // Ids rise with time, so few are put between others.
	for _, chunk := range chunks {
		last := []byte{0}
		if chunk.Last {
			last[0] = 1
		}
		err := logs.put(logKey(chunk.Id, chunk.Index), last, chunk.Data)
		if err != nil {
			return err
		}
	}
	return nil
}

// logChunk returns nil for a chunk that is missing or damaged. The data lasts as long as the transaction.
func logChunk(logs table, id []byte, index uint32) *farmpb.LogChunk {
	value, intact := logs.get(logKey(id, index))
	if !intact {
		return nil
	}
	return &farmpb.LogChunk{Id: id, Index: index, Last: value[0] == 1, Data: value[1:]}
}

// wholeLog returns nil if any chunk is missing or damaged.
func wholeLog(logs table, id []byte) (chunks []*farmpb.LogChunk) {
	for {
		chunk := logChunk(logs, id, uint32(len(chunks)))
		if chunk == nil {
			return nil
		}
		chunks = append(chunks, chunk)
		if chunk.Last {
			return chunks
		}
	}
}

func (s *storedSweep) markMissingLogs(ids [][]byte) error {
	for _, id := range ids {
		if wholeLog(s.table(logsTable), id) != nil {
			continue
		}
		err := s.putLogs(&farmpb.LogChunk{Id: id, Last: true})
		if err != nil {
			return err
		}
	}
	return nil
}

// Logs returns the chunks of some logs in order, as many as fit in size bytes, but at least one.
func (l *Ledger) Logs(request *farmpb.LogsRequest, size int) (*farmpb.Logs, error) {
	page := &farmpb.Logs{}
	return page, l.readSweep(request.Sweep, func(s *storedSweep) error {
		err := surviveDamage(func() error { return fillPage(page, s.table(logsTable), request, size) })
		page.Damaged = err != nil
		l.logTraffic.note(s.bucket.Tx(), page.Chunks)
		return nil
	})
}

func fillPage(page *farmpb.Logs, logs table, request *farmpb.LogsRequest, size int) error {
	const overhead = 48 // Of a chunk in a message.
	ids, index := request.Ids, request.From
	for len(ids) > 0 {
		chunk := logChunk(logs, ids[0], index)
		if chunk == nil {
			return ErrDamaged
		}
		size -= len(chunk.Data) + overhead
		if size < 0 && len(page.Chunks) > 0 {
			break
		}
		chunk.Data = bytes.Clone(chunk.Data)
		page.Chunks = append(page.Chunks, chunk)
		index++
		if chunk.Last {
			ids, index = ids[1:], 0
		}
	}
	return nil
}
