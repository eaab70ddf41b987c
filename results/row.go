package results

import (
	"iter"
	"math"
	"slices"

	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
	"github.com/solverfarm/solverfarm/results/bundle"
)

// Row is what one revision knows of one instance.
type Row struct {
	Instance *farmpb.Instance
	// Failure says why the job failed as a whole.
	Failure string
	// Hash is that of the instance's plain file, if a generator or a reader made it.
	Hash []byte
	// Unverified says that another version of the generator or reader made it. The runs stand if today's makes the same bytes.
	Unverified bool
	CPUModel   string
	// Answer is the one that the runs' answers were held to.
	Answer *pluginpb.Answer
	// Confirmed says that more than one solver's word stands behind the answer.
	Confirmed bool
	// Features is the record that holds the current features.
	Features *farmpb.Record
	// Cells follows the sweep's columns.
	Cells []Cell
	// Records are those that the row draws on, oldest first.
	Records []*farmpb.Record
	// LateChanges says, by column, which file is meant by the cause ChangedFile.
	LateChanges map[int]string

	sweep *farmpb.Sweep
}

func newRow(sweep *farmpb.Sweep, instance *farmpb.Instance, model string) *Row {
	row := &Row{Instance: instance, CPUModel: model, sweep: sweep, Cells: make([]Cell, len(sweep.Columns))}
	perCell := int(sweep.Runs)
	places := make([]Run, len(row.Cells)*perCell)
	for i := range row.Cells {
		row.Cells[i] = places[i*perCell : (i+1)*perCell : (i+1)*perCell]
	}
	return row
}

func (r *Row) drawsOn(record *farmpb.Record) bool {
	for _, cell := range r.Cells {
		for i := range cell {
			if cell[i].Record == record || cell[i].reader == record {
				return true
			}
		}
	}
	return record == r.Features
}

// isRecheckedBy reports whether the record timed old cells again beside runs that the row has.
func (r *Row) isRecheckedBy(record *farmpb.Record) bool {
	if len(record.Rechecks) == 0 || record.Host.GetCpuModel() != r.CPUModel {
		return false
	}
	return slices.ContainsFunc(r.Cells, func(cell Cell) bool { return cell[0].Record.GetRevision() == record.Revision })
}

// endCellsAtStops hides the runs after one that reached a limit. They exist if they ran beside it, or under higher limits.
func (r *Row) endCellsAtStops() {
	for position, cell := range r.Cells {
		for i := range cell {
			if cell[i].Result != nil && EndsCell(cell[i].Status) {
				r.Cells[position] = cell[:i+1]
				break
			}
		}
	}
}

// forget leaves a gap for a run. If that run had ended its cell, the places after it are open again.
func (r *Row) forget(position, number int, cause Cause) {
	cell := r.Cells[position]
	cell[number] = Run{Cause: cause}
	if number < len(cell)-1 {
		return
	}
	whole := cell[:cap(cell)]
	for i := len(cell); i < len(whole); i++ {
		whole[i] = Run{Cause: cause}
	}
	r.Cells[position] = whole
}

// forgetUnprovenCuts leaves gaps for the runs that racing stopped, unless their solver is still clearly beaten.
// The leader of that time may since have crashed, been removed or become slower.
func (r *Row) forgetUnprovenCuts() {
	if r.sweep.Cutoff == 0 {
		return
	}
	best := float64(r.BestNanos())
	for position, cell := range r.Cells {
		last := &cell[len(cell)-1]
		if !last.Measured() || last.Status != pluginpb.Status_CUTOFF {
			continue
		}
		// Half of the cutoff, on a logarithmic scale, is left for noise. A higher cutoff has to be shown in full.
		shown := float64(last.cell.BeatenByNanos) * last.cell.Cutoff
		needed := best * math.Sqrt(r.sweep.Cutoff)
		if r.sweep.Cutoff > last.cell.Cutoff {
			needed = best * r.sweep.Cutoff
		}
		if best == 0 || shown < needed {
			r.forget(position, len(cell)-1, UnprovenCut)
		}
	}
}

// BestNanos returns the time to beat in a race: the least mean of a cell whose runs are all ok so far, or 0.
func (r *Row) BestNanos() int64 {
	var best int64
	for position, cell := range r.Cells {
		runs, nanos := cell.Total(r.sweep)
		if runs > 0 && cell.Status() == pluginpb.Status_OK && r.sweep.MayLead(r.sweep.Columns[position]) {
			best = Better(best, nanos/int64(runs))
		}
	}
	return best
}

// Better returns the lesser of two times, of which best is 0 if there is none yet.
func Better(best, nanos int64) int64 {
	nanos = max(nanos, 1)
	if best == 0 || nanos < best {
		return nanos
	}
	return best
}

// NeedsFeatures reports whether the features have yet to be computed.
func (r *Row) NeedsFeatures() bool { return r.Features == nil && r.sweep.Features != nil }

// NeedsRuns is false for a job that failed, and for an instance that is certain to have no optimum.
func (r *Row) NeedsRuns() bool {
	return r.Failure == "" && (!r.Answer.GetCertified() || r.Answer.Outcome == pluginpb.Outcome_OPTIMAL)
}

// Done reports whether the row is complete.
func (r *Row) Done() bool {
	if r.Failure != "" || r.Unverified || r.NeedsFeatures() {
		return false
	}
	for _, cell := range r.Cells {
		if r.NeedsRuns() && !cell.Complete() {
			return false
		}
	}
	return true
}

// Status returns the instance's status as bundles spell it.
func (r *Row) Status() string {
	_, numeric := finite(r.Answer.GetObjective())
	switch {
	case r.Failure != "":
		return bundle.StatusFailed
	case !r.Done():
		return bundle.StatusPending
	case !r.Confirmed:
		return bundle.StatusUnknown
	case r.Answer.Outcome == pluginpb.Outcome_OPTIMAL && !numeric:
		return bundle.StatusSolved
	}
	return r.Answer.Outcome.Word()
}

// Compared reports whether the solvers' results on the instance belong in tables and summaries.
func (r *Row) Compared() bool { return r.Done() && r.NeedsRuns() }

// Flaws lists the job's failure, or else its cells that crashed or answered wrongly.
func (r *Row) Flaws() []*farmpb.Failure {
	if r.Failure != "" {
		return []*farmpb.Failure{{Instance: r.sweep.InstanceName(r.Instance), Status: bundle.StatusFailed, Reason: r.Failure}}
	}
	var flaws []*farmpb.Failure
	for position, cell := range r.Cells {
		gravest := cell.gravest()
		if gravest == nil || !Flawed(gravest.Status) {
			continue
		}
		flaws = append(flaws, &farmpb.Failure{
			Instance: r.sweep.InstanceName(r.Instance), Solver: r.sweep.Columns[position].Name,
			Status: gravest.Status.Word(), Reason: gravest.Reason,
		})
	}
	return flaws
}

// shownRuns yields the column's position and the run's number for each run that a bundle lists.
func (r *Row) shownRuns() iter.Seq2[int, int] {
	return func(yield func(position, number int) bool) {
		for position, cell := range r.Cells {
			for number := range cell {
				if cell[number].Measured() && !r.Unverified && !yield(position, number) {
					return
				}
			}
		}
	}
}
