package ledger

import (
	"cmp"
	"maps"
	"slices"

	"github.com/solverfarm/solverfarm/jobs"
	"github.com/solverfarm/solverfarm/jobs/cost"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/results"
)

// workCount counts the runs that a revision reuses and measures, and estimates what the new ones cost.
type workCount struct {
	view    *View
	sweep   *farmpb.Sweep
	reasons *reasons
	receipt *farmpb.Receipt
	// untouched counts the jobs without any record, by their instances' reasons.
	untouched map[string]uint64
	// measured has what all of a job's runs cost, and unknown the share of each job's runs that only it can predict.
	measured cost.Samples
	unknown  []unknownShare
}

type unknownShare struct {
	job   uint32
	share float32
}

func newWorkCount(view *View, reasons *reasons) *workCount {
	sweep := view.Revision.Sweep
	w := &workCount{
		view: view, sweep: sweep, reasons: reasons, untouched: map[string]uint64{},
		receipt: &farmpb.Receipt{Name: sweep.Name, Revision: view.Revision.Number, Jobs: uint32(view.Plan.Jobs())},
	}
	for _, column := range sweep.Columns {
		w.receipt.Work = append(w.receipt.Work, &farmpb.ColumnWork{Column: column.Name})
	}
	return w
}

func (w *workCount) reusesRuns() bool {
	return slices.ContainsFunc(w.receipt.Work, func(work *farmpb.ColumnWork) bool { return work.Reused > 0 })
}

func (w *workCount) addUntouched(job uint32) {
	w.untouched[w.reasons.ofInstance(w.view.Plan, job)]++
	w.receipt.NewJobs++
	if w.sweep.Features != nil {
		w.receipt.NewFeatures++
	}
	w.unknown = append(w.unknown, unknownShare{job, 1})
}

func (w *workCount) add(job uint32, row *results.Row) {
	if row.Failure != "" {
		return
	}
	if row.Unverified {
		w.receipt.Unverified++
	}
	anyNew := row.NeedsFeatures()
	if anyNew {
		w.receipt.NewFeatures++
	}
	if row.NeedsRuns() {
		for position := range row.Cells {
			anyNew = w.addCell(row, position) || anyNew
		}
		w.addCost(job, row)
	}
	if anyNew {
		w.receipt.NewJobs++
	}
}

// addCell reports whether the cell has runs to measure.
func (w *workCount) addCell(row *results.Row, position int) (anyNew bool) {
	work, cell := w.receipt.Work[position], row.Cells[position]
	cause := results.NeverMeasured
	for number := range cell {
		run := &cell[number]
		if run.Result != nil {
			work.Reused++
			if run.Unread {
				work.Unread++
			}
			continue
		}
		// The runs after one that was stopped were never started, for the same reason.
		cause = cmp.Or(run.Cause, cause)
		addNewRuns(work, w.reasons.ofRun(row, position, number, cause), 1)
		anyNew = true
	}
	return anyNew
}

func addNewRuns(work *farmpb.ColumnWork, reason string, count uint64) {
	for _, runs := range work.New {
		if runs.Reason == reason {
			runs.Runs += count
			return
		}
	}
	work.New = append(work.New, &farmpb.NewRuns{Reason: reason, Runs: count})
}

// addCost takes a new run to cost as much as the cell's others. One that reached a lower time-out is taken to reach the
// new one too, which ends its cell. Cells without either are left to the model.
func (w *workCount) addCost(job uint32, row *results.Row) {
	var wholeSeconds float64
	known := 0
	for position, cell := range row.Cells {
		cores := float64(w.sweep.Columns[position].Width())
		var wall int64
		timed := 0
		for number := range cell {
			if cell[number].Result != nil {
				wall += cell[number].WallNanos
				timed++
			}
		}
		mean := cores * float64(wall) / 1e9 / float64(max(timed, 1))
		newSeconds := mean * float64(len(cell)-timed)
		if slices.ContainsFunc(cell, func(run results.Run) bool { return run.Cause == results.MoreTime }) {
			newSeconds = cores * float64(w.sweep.TimeoutNanos) / 1e9
		} else if timed == 0 {
			continue
		}
		w.receipt.CoreSeconds += newSeconds
		wholeSeconds += mean*float64(timed) + newSeconds
		known++
	}
	columns := len(row.Cells)
	if known > 0 {
		w.measured.Add(w.view.Plan.CostJob(int(job)), wholeSeconds*float64(columns)/float64(known))
	}
	if known < columns {
		w.unknown = append(w.unknown, unknownShare{job, float32(columns-known) / float32(columns)})
	}
}

func (w *workCount) finish() *farmpb.Receipt {
	for _, reason := range slices.Sorted(maps.Keys(w.untouched)) {
		for position, work := range w.receipt.Work {
			text := cmp.Or(reason, w.reasons.ofColumn[position], jobs.NotMeasuredYet)
			addNewRuns(work, text, w.untouched[reason]*uint64(w.sweep.Runs))
		}
	}
	model := w.measured.Fit()
	if model == nil {
		return w.receipt
	}
	// No job costs more than all of its runs at the time-out.
	var most float64
	for _, column := range w.sweep.Columns {
		most += float64(column.Width()*w.sweep.Runs) * float64(w.sweep.TimeoutNanos) / 1e9
	}
	for _, unknown := range w.unknown {
		w.receipt.CoreSeconds += float64(unknown.share) * min(model.Seconds(w.view.Plan.CostJob(int(unknown.job))), most)
	}
	return w.receipt
}
