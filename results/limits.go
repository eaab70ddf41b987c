package results

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

// LimitOf returns the size of one of a sweep's limits, or 0 if it has no such limit.
func LimitOf(sweep *farmpb.Sweep, limit pluginpb.Limit) int64 {
	switch {
	case limit == pluginpb.Limit_MEMORY:
		return sweep.MemoryLimit
	case limit == pluginpb.Limit_WALL_TIME && sweep.ByWall:
		return sweep.TimeoutNanos
	case limit == pluginpb.Limit_WALL_TIME:
		return sweep.WallLimitNanos
	case limit == pluginpb.Limit_CPU_TIME && !sweep.ByWall:
		return sweep.TimeoutNanos
	}
	return 0
}

// holdToLimits makes a run what it would have been under today's limits, or a gap if that cannot be known.
func (r *Rules) holdToLimits(run *Run, column *farmpb.Column) {
	result := run.Result
	run.Status, run.Reason, run.Answer = result.Status, result.Reason, result.Answer
	run.CPUNanos, run.WallNanos = result.CpuNanos, result.WallNanos
	if run.Status == pluginpb.Status_OK && run.Answer == nil {
		run.Answer = run.Record.Answer
	}

	exceeded := r.exceededLimit(run)
	today := LimitOf(r.sweep, result.Limit)
	switch {
	case run.Unread && (len(result.LogId) == 0 || result.LogPartial):
		*run = Run{Cause: NoLog}
	case exceeded != pluginpb.Limit_NO_LIMIT:
		r.stopAt(run, exceeded)
	case result.Status == pluginpb.Status_CUTOFF && (r.sweep.Cutoff == 0 || column.NeverCut || r.cutByOtherClock(run)):
		*run = Run{Cause: UnprovenCut}
	case result.Limit == pluginpb.Limit_NO_LIMIT || today == result.LimitSize:
	case today != 0 && today < result.LimitSize:
		r.stopAt(run, result.Limit)
	case run.Record.Revision == r.revision.Number: // Measuring it again would give it the same limits.
	case result.Limit == pluginpb.Limit_MEMORY:
		*run = Run{Cause: MoreMemory}
	case result.Limit == pluginpb.Limit_WALL_TIME && !r.sweep.ByWall:
		*run = Run{Cause: MoreWallTime}
	default:
		*run = Run{Cause: MoreTime}
	}
}

// cutByOtherClock reports whether racing stopped a run before it had reached the bar on the clock that counts today.
// That happens when measure changes between CPU and wall time.
func (r *Rules) cutByOtherClock(run *Run) bool {
	const rounding = 0.99
	bar := float64(run.cell.BeatenByNanos) * run.cell.Cutoff
	return run.Record.Revision < r.revision.Number && float64(NanosOf(r.sweep, run.Result)) < rounding*bar
}

// exceededLimit returns a limit of today's that would have stopped the run before it ended.
func (r *Rules) exceededLimit(run *Run) pluginpb.Limit {
	result := run.Result
	if result.Limit != pluginpb.Limit_NO_LIMIT && result.LimitSize == LimitOf(r.sweep, result.Limit) {
		return pluginpb.Limit_NO_LIMIT
	}
	cpuLimit := LimitOf(r.sweep, pluginpb.Limit_CPU_TIME)
	wallLimit := LimitOf(r.sweep, pluginpb.Limit_WALL_TIME)
	switch {
	// A heuristic may overrun its budget a little, and its runs count for that budget only.
	// Waiting counts as it does in the ranking, or a client would have until the wall limit to solve an instance.
	case !r.sweep.ByObjective && cpuLimit != 0 && NanosOf(r.sweep, result) > cpuLimit:
		return pluginpb.Limit_CPU_TIME
	// Wall time includes suspensions, which no limit counts. So it decides only where the limit has been lowered.
	case wallLimit < run.Record.WallLimitNanos && result.WallNanos > wallLimit:
		return pluginpb.Limit_WALL_TIME
	case r.sweep.MemoryLimit != 0 && result.PeakMemory > r.sweep.MemoryLimit:
		return pluginpb.Limit_MEMORY
	}
	return pluginpb.Limit_NO_LIMIT
}

func (r *Rules) stopAt(run *Run, limit pluginpb.Limit) {
	size := LimitOf(r.sweep, limit)
	run.Shortened = true
	run.Status = pluginpb.Status_TIMEOUT
	run.Answer = nil
	switch limit {
	case pluginpb.Limit_MEMORY:
		run.Status = pluginpb.Status_MEMOUT
		run.Reason = "it needed more than " + humanize.IBytes(uint64(size))
		return
	case pluginpb.Limit_CPU_TIME:
		run.Reason = fmt.Sprintf("it needed more than %v of CPU time", time.Duration(size))
		if run.Result.WaitedNanos > 0 {
			run.Reason += ", its waiting included"
		}
		run.WallNanos = scale(run.WallNanos, size, NanosOf(r.sweep, run.Result))
		run.CPUNanos = size
	default:
		run.Reason = fmt.Sprintf("it needed more than %v of wall time", time.Duration(size))
		run.CPUNanos = scale(run.CPUNanos, size, run.WallNanos)
		run.WallNanos = size
	}
	if size == r.sweep.TimeoutNanos {
		run.Answer = run.incumbentAt(time.Duration(size))
	}
}

// scale returns the share of one clock's time that had passed when the other clock reached part of its whole.
func scale(nanos, part, whole int64) int64 {
	if part >= whole {
		return nanos
	}
	return int64(float64(nanos) * float64(part) / float64(whole))
}
