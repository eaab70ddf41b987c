package ledger

import (
	"github.com/solverfarm/solverfarm/jobs"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// recordConverter turns a record of format 1 into those that take its place. It is given a sweep's records oldest first.
// Each record that goes in or comes out has its InstanceKey.
type recordConverter func(*farmpb.Record) []*farmpb.Record

// convertSweep gives one sweep of format 1 its present meaning. It changes the revisions, which come oldest first, in
// place, and returns what converts the records. A plan's blob stays as it is.
func convertSweep(_ []*farmpb.RevisionState, _ func(*farmpb.Sweep) (*jobs.Plan, error)) (recordConverter, error) {
	return func(record *farmpb.Record) []*farmpb.Record { return []*farmpb.Record{record} }, nil
}
