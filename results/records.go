package results

import (
	"errors"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// Decode reads records as the ledger stores them.
func Decode(encoded [][]byte) (records []*farmpb.Record, err error) {
	for _, data := range encoded {
		record := &farmpb.Record{}
		records, err = append(records, record), errors.Join(err, proto.Unmarshal(data, record))
	}
	return records, err
}

// Prune leaves out the records that add nothing to a revision's row, so that the row stays small
// however often its solvers were recompiled.
func Prune(revision *farmpb.Revision, cpuModel string, encoded [][]byte) (pruned [][]byte, err error) {
	records, err := Decode(encoded)
	if err != nil {
		return nil, err
	}
	row := Merge(revision, cpuModel, records)
	for i, record := range records {
		if slices.Contains(row.Records, record) {
			pruned = append(pruned, encoded[i])
		}
	}
	return pruned, nil
}
