package results

import (
	"slices"

	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

// OpenWidths has a bit for each of the sweep's widths at which the row lacks something. It is 0 for a row that
// is done or has failed. Features and the check of the instance's bytes go with the narrowest.
func (r *Row) OpenWidths(widths []uint32) uint32 {
	if r.Failure != "" {
		return 0
	}
	var open uint32
	if r.Unverified || r.NeedsFeatures() {
		open = 1
	}
	for position, cell := range r.Cells {
		if r.NeedsRuns() && !cell.Complete() {
			open |= 1 << slices.Index(widths, r.sweep.Columns[position].Width())
		}
	}
	return open
}

// Wanted lists what the columns of one width lack.
func (r *Row) Wanted(cores uint32) []*farmpb.Wanted {
	var lacking []*farmpb.Wanted
	for position, cell := range r.Cells {
		if !r.NeedsRuns() || r.sweep.Columns[position].Width() != cores || cell.Complete() {
			continue
		}
		earlierRuns, earlierNanos := cell.Total(r.sweep)
		wanted := &farmpb.Wanted{Column: uint32(position), EarlierRuns: uint32(earlierRuns), EarlierNanos: earlierNanos}
		for number := range cell {
			switch run := &cell[number]; {
			case run.Result == nil:
				wanted.Runs = append(wanted.Runs, uint32(number))
			case run.Unread:
				wanted.UnreadRuns = append(wanted.UnreadRuns, uint32(number))
				wanted.UnreadLogs = append(wanted.UnreadLogs, run.Result.LogId)
			}
		}
		lacking = append(lacking, wanted)
	}
	return lacking
}

// DriftColumns lists the reused columns of one width that a new column would be compared with. Timing them
// again shows whether the machine's speed has changed. Without a wholly new column there are none.
func (r *Row) DriftColumns(cores, revision uint32) []uint32 {
	var reused []uint32
	anyNew := false
	for position, cell := range r.Cells {
		switch {
		case !r.NeedsRuns() || r.sweep.ByObjective || r.sweep.Columns[position].Width() != cores:
		case !slices.ContainsFunc(cell, func(run Run) bool { return run.Result != nil || run.Cause != NeverMeasured }):
			anyNew = true
		case cell.Complete() && cell.Status() == pluginpb.Status_OK && cell[0].Record.Revision < revision:
			reused = append(reused, uint32(position))
		}
	}
	if !anyNew {
		return nil
	}
	return reused
}
