package ledger

import (
	"go.etcd.io/bbolt"
	"google.golang.org/protobuf/proto"

	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// LateFiles returns a page of the lists of late files in a sweep's records. A sweep that the ledger lacks has none.
func (l *Ledger) LateFiles(request *farmpb.LateFilesRequest) (*farmpb.LateFilesPage, error) {
	page, seen, room := &farmpb.LateFilesPage{}, map[string]bool{}, latePageSize
	visit := func(sequence uint32, stored []byte) {
		if page.Next != 0 {
			return
		}
		for _, list := range lateFilesIn(stored) {
			if !seen[string(list)] {
				seen[string(list)] = true
				page.Lists = append(page.Lists, list)
				room -= len(list)
			}
		}
		if room < 0 || sequence >= request.From+mostScanned {
			page.Next = sequence + 1
		}
	}
	err := l.view(func(tx *bbolt.Tx) error {
		s, err := findSweep(tx, request.Sweep)
		if s == nil {
			return err
		}
		for _, within := range s.stretchesOn(map[uint64]bool{lateTopic: true}) {
			within.first = max(within.first, request.From)
			within.last = min(within.last, within.first+mostScanned)
			scanRecords(s.table(recordsTable), within, visit)
		}
		return nil
	})
	return page, err
}

// lateFilesIn returns none for a damaged record, which counts as never measured anyway.
func lateFilesIn(stored []byte) [][]byte {
	record := &farmpb.Record{}
	if stored == nil || proto.Unmarshal(stored[instanceKeySize:], record) != nil {
		return nil
	}
	return record.AllLateFiles()
}

const (
	// latePageSize leaves room in a message for the record that fills the page.
	latePageSize = 256 << 10
	// mostScanned bounds the records behind one page, since an open transaction can stall the writer.
	mostScanned = 4 * scanBatch
)
