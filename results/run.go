package results

import (
	"time"

	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

// Cause says why a run has to be measured.
type Cause uint8

// The causes. All but the first say why an earlier run does not count.
const (
	NeverMeasured Cause = iota
	OtherBytes
	OtherCPU
	MoreTime
	MoreWallTime
	MoreMemory
	UnprovenCut
	NoLog
	Retried
	ChangedFile
)

// Run is one place in a cell. Its status, answer and times are what the recorded result means under the
// revision's limits and checks.
type Run struct {
	// Disputed says that it counts as wrong only because the answers differ, and nothing decides between them.
	Disputed bool
	// Result is as recorded, or as last read from the log. It is nil if the run has to be measured.
	Result *pluginpb.RunResult
	Record *farmpb.Record
	Seed   uint32
	// Cause is set if the run has to be measured.
	Cause Cause
	// Unread says that the patterns or checks have changed, so that its log has to be read again.
	Unread bool
	// Shortened says that today's limits would have stopped the run earlier. Its counters then mean nothing.
	Shortened bool

	Status              pluginpb.Status
	Reason              string
	Answer              *pluginpb.Answer
	CPUNanos, WallNanos int64

	cell   *farmpb.Cell
	reader *farmpb.Record // The record that read its log again, if one did.
}

// Measured reports whether the run has a result that counts.
func (r *Run) Measured() bool { return r.Result != nil && !r.Unread }

// OK reports whether the run finished with an answer that no check has faulted.
func (r *Run) OK() bool { return r.Measured() && r.Status == pluginpb.Status_OK }

// Nanos returns the time by which the run is ranked.
func (r *Run) Nanos(sweep *farmpb.Sweep) int64 {
	switch {
	case !r.Shortened:
		return NanosOf(sweep, r.Result)
	case sweep.ByWall:
		return r.WallNanos
	}
	return r.CPUNanos
}

// NanosOf returns the time by which a result is ranked. Time spent waiting for work elsewhere counts as CPU time.
func NanosOf(sweep *farmpb.Sweep, result *pluginpb.RunResult) int64 {
	if sweep.ByWall {
		return result.WallNanos
	}
	return result.CpuNanos + result.WaitedNanos
}

func (r *Run) readAgain(read reading) {
	if read.result == nil {
		r.Unread = true
		return
	}
	r.Result = read.result
	r.reader = read.record
}

// replaces reports whether the run takes the place of one that was recorded before it.
// Within a revision the first result stands, unless racing cut it.
func (r *Run) replaces(earlier *Run) bool {
	switch {
	case earlier.Result == nil:
		return true
	case r.Result == nil:
		return false
	case r.Record.Revision != earlier.Record.Revision:
		return r.Record.Revision > earlier.Record.Revision
	}
	return earlier.Result.Status == pluginpb.Status_CUTOFF
}

// incumbentAt returns the last objective value that the run had reached by then, or nil.
func (r *Run) incumbentAt(limit time.Duration) *pluginpb.Answer {
	var answer *pluginpb.Answer
	for _, incumbent := range r.Result.Incumbents {
		if incumbent.Nanos <= limit.Nanoseconds() {
			answer = &pluginpb.Answer{Objective: formatNumber(incumbent.Objective)}
		}
	}
	return answer
}

// Flawed reports whether a status is the solver's fault rather than a limit's.
func Flawed(status pluginpb.Status) bool {
	return status == pluginpb.Status_CRASH || status == pluginpb.Status_WRONG
}

// EndsCell reports whether a solver gets no further run on an instance after one with this status.
func EndsCell(status pluginpb.Status) bool { return status != pluginpb.Status_OK && !Flawed(status) }
