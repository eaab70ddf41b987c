package results

import (
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// Decode reads records as the ledger stores them.
func Decode(encoded [][]byte) ([]*farmpb.Record, error) {
	records := make([]*farmpb.Record, len(encoded))
	for i, data := range encoded {
		records[i] = &farmpb.Record{}
		if err := proto.Unmarshal(data, records[i]); err != nil {
			return nil, err
		}
	}
	return records, nil
}

// Prune leaves out the records that add nothing to an instance's row, so that the row stays small
// however often its solvers were recompiled.
func (r *Rules) Prune(instance *farmpb.Instance, cpuModel string, encoded [][]byte) ([][]byte, error) {
	records, err := Decode(encoded)
	if err != nil {
		return nil, err
	}
	row := r.Row(instance, cpuModel, records)
	var pruned [][]byte
	for i, record := range records {
		if slices.Contains(row.Records, record) {
			pruned = append(pruned, encoded[i])
		}
	}
	return pruned, nil
}
