// Package results turns the ledger's records into rows of checked measurements, and rows into a bundle.
package results

import (
	"slices"

	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

// Row is what one revision knows of one instance.
type Row struct {
	// Failure says why the job failed as a whole.
	Failure string
	Hash    []byte
	// Answer is the certified answer or, failing that, the one that most solvers agree on.
	Answer *pluginpb.Answer
	// Features is the record that holds the current features.
	Features *farmpb.Record
	// Cells follows the sweep's columns.
	Cells []Cell
	// Records are those that the row draws on, oldest first.
	Records []*farmpb.Record

	sweep   *farmpb.Sweep
	support int // The solvers behind an answer that is not certified.
}

// Cell is one column's runs on one instance. Both pointers are nil if it has yet to be measured.
type Cell struct {
	*farmpb.Cell
	Record *farmpb.Record
}

// Merge builds a revision's row from all records of an instance, oldest first. cpuModel is the
// model that the revision is bound to. Runs whose answers turn out wrong are changed in place.
func Merge(revision *farmpb.Revision, cpuModel string, records []*farmpb.Record) *Row {
	row := mergeModel(revision, "", nil)
	var tried []string
	for _, record := range slices.Backward(records) {
		model := record.Host.GetCpuModel()
		switch {
		case record.Revision > revision.Number:
		case record.Failure != "":
			if record.Revision == revision.Number { // Another revision tries again.
				row.Failure, row.Records = record.Failure, []*farmpb.Record{record}
				return row
			}
		case revision.Sweep.Cpu != farmpb.AnyCPU:
			return mergeModel(revision, cpuModel, records)
		case !slices.Contains(tried, model):
			// The next worker may be of any model, so a row is reused whole or not at all.
			if whole := mergeModel(revision, model, records); whole.Done() {
				return whole
			}
			tried = append(tried, model)
		}
	}
	return row
}

// Judge builds the row that one record gives on its own.
func Judge(revision *farmpb.Revision, record *farmpb.Record) *Row {
	return mergeModel(revision, record.Host.GetCpuModel(), []*farmpb.Record{record})
}

func mergeModel(revision *farmpb.Revision, model string, records []*farmpb.Record) *Row {
	sweep := revision.Sweep
	row := &Row{sweep: sweep, Cells: make([]Cell, len(sweep.Columns))}
	var certifier *farmpb.Record
	for _, record := range records {
		if record.Revision > revision.Number || record.Failure != "" || record.Host.GetCpuModel() != model {
			continue
		}
		row.Hash = record.Hash
		if row.Answer == nil && record.Answer != nil {
			row.Answer, certifier = record.Answer, record
		}
		if record.FeatureKey == sweep.FeatureKey && sweep.Features != nil {
			row.Features = record
		}
		for _, cell := range record.Cells {
			if at := columnIndex(sweep, cell.Column); at >= 0 {
				row.Cells[at] = Cell{cell, record}
			}
		}
	}
	for _, record := range records {
		if record == certifier || record == row.Features || slices.ContainsFunc(row.Cells, func(c Cell) bool { return c.Record == record }) {
			row.Records = append(row.Records, record)
		}
	}
	row.judge()
	row.dropStale(revision)
	return row
}

// dropStale forgets the earlier revisions' failures that were retried, and their cuts that no longer stand.
func (r *Row) dropStale(revision *farmpb.Revision) {
	best := r.BestNanos()
	for i, cell := range r.Cells {
		if cell.Cell == nil || cell.Record.Revision == revision.Number {
			continue
		}
		status := StatusOf(cell.Cell)
		retried := cell.Record.Revision < revision.RetryFrom && (Flawed(status) || status == pluginpb.Status_MEMOUT)
		if retried || status == pluginpb.Status_CUTOFF && !CutStands(r.sweep, cell.Cell, best) {
			r.Cells[i] = Cell{}
		}
	}
}

func columnIndex(sweep *farmpb.Sweep, key uint64) int {
	return slices.IndexFunc(sweep.Columns, func(column *farmpb.Column) bool { return column.Key == key })
}

// NeedsFeatures reports whether the features have yet to be computed.
func (r *Row) NeedsFeatures() bool { return r.Features == nil && r.sweep.Features != nil }

// Missing lists the columns that have yet to be measured. An instance that is certain to have no optimum needs none.
func (r *Row) Missing() []uint32 {
	if r.Failure != "" || r.Answer.GetCertified() && r.Answer.Outcome != pluginpb.Outcome_OPTIMAL {
		return nil
	}
	var missing []uint32
	for i, cell := range r.Cells {
		if cell.Cell == nil {
			missing = append(missing, uint32(i))
		}
	}
	return missing
}

// Done reports whether the row is complete.
func (r *Row) Done() bool { return r.Failure == "" && !r.NeedsFeatures() && len(r.Missing()) == 0 }

// BestNanos returns the time to beat in a race: the least mean of a cell whose runs were all ok, or 0.
func (r *Row) BestNanos() (best int64) {
	for i, cell := range r.Cells {
		if cell.Cell != nil && StatusOf(cell.Cell) == pluginpb.Status_OK && r.sweep.MayLead(r.sweep.Columns[i]) {
			best = Better(best, int64(MeanNanos(cell.Cell)))
		}
	}
	return best
}

// Flaws lists the job's failure, or else its cells that crashed or answered wrongly.
func (r *Row) Flaws(instanceName func() string) []*farmpb.Failure {
	if r.Failure != "" {
		return []*farmpb.Failure{{Instance: instanceName(), Status: statusFailed, Reason: r.Failure}}
	}
	var flaws []*farmpb.Failure
	for i, cell := range r.Cells {
		if worst := worstRun(cell.Cell); Flawed(worst.GetStatus()) {
			flaws = append(flaws, &farmpb.Failure{
				Instance: instanceName(), Solver: r.sweep.Columns[i].Name, Status: worst.Status.Word(), Reason: worst.Reason,
			})
		}
	}
	return flaws
}
