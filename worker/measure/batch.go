package measure

import (
	"context"
	"time"

	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// Batch is the jobs that a slot is given at once: one, or several that take only milliseconds.
type Batch struct {
	Sweep *Sweep
	Jobs  []*farmpb.Job
	// Reserved is the memory set aside for the batch at its start, and Most is what that could grow to.
	Reserved, Most int64
	Memory         Allowance
	// Farm may be nil if no job has runs.
	Farm Farm
}

// Allowance is a batch's claim on the worker's memory.
type Allowance interface {
	// Cover reports whether the slot's plugins may hold that many bytes, reserving more if it can.
	Cover(bytes int64) bool
	// Upgrade returns what to reserve next time for a job that Cover refused, and whether any worker has that.
	Upgrade(bytes int64) (more int64, available bool)
}

// Farm is what a slot needs of the farm while it measures. Jobs are named by their positions in the batch.
type Farm interface {
	// Record delivers the runs that a job has finished so far. The job goes on.
	Record(job int, partial Result)
	// WouldSpread reports whether other slots are idle, and could take over some of the batch's runs.
	WouldSpread() bool
	// Spread leaves the runs that a job has not started to other slots.
	Spread(job int, started, others []*farmpb.RunName)
	// Logs fetches the logs of earlier runs. One that the ledger has lost is empty.
	Logs(ctx context.Context, ids [][]byte) ([][]byte, error)
}

// Result is what a slot has measured of a job since it last reported on it.
type Result struct {
	// Record is nil if there is nothing to record.
	Record *farmpb.Record
	Logs   []Log
	// Handback is set if the job is unfinished. Without a record, it goes back in any case.
	Handback *farmpb.Handback
}

// Finished reports whether the slot has done all that the job asked for.
func (r Result) Finished() bool { return r.Record != nil && r.Handback == nil }

// Log is what a run printed, under the id by which the record names it.
type Log struct{ ID, Data []byte }

// recordEvery is how long the runs of one job may wait before they are recorded.
const recordEvery = 250 * time.Millisecond
