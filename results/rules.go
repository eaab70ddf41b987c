package results

import (
	"bytes"
	"slices"

	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

// Rules decide which recorded runs count for a revision, and as what. They are safe for concurrent use.
type Rules struct {
	revision *farmpb.Revision
	sweep    *farmpb.Sweep
	// columnOf gives the position of the column that a key's runs count for.
	columnOf map[uint64]int
	// outdated says what has changed in a list of late files, by its id.
	outdated map[uint64]string
}

// NewRules returns a revision's rules.
func NewRules(revision *farmpb.Revision) *Rules {
	r := &Rules{revision: revision, sweep: revision.Sweep, columnOf: map[uint64]int{}, outdated: outdatedLists(revision)}
	for position, column := range r.sweep.Columns {
		r.columnOf[column.Key] = position
	}
	// The latest changes come first, so that a chain of them leads from the oldest key to today's.
	for _, change := range slices.Backward(revision.Harmless) {
		position, leadsHere := r.columnOf[change.NewKey]
		_, taken := r.columnOf[change.OldKey]
		if leadsHere && !taken {
			r.columnOf[change.OldKey] = position
		}
	}
	return r
}

// Row builds an instance's row from all of its records, oldest first. cpuModel is the model that the revision is
// bound to. The row points into the records, and does not change them.
func (r *Rules) Row(instance *farmpb.Instance, cpuModel string, records []*farmpb.Record) *Row {
	var usable []*farmpb.Record
	for _, record := range records {
		switch {
		case record.Revision > r.revision.Number:
		case record.Failure == "":
			usable = append(usable, record)
		case record.Revision == r.revision.Number: // A later revision tries again.
			row := r.rowOfModel(instance, record.Host.GetCpuModel(), nil)
			row.Failure = record.Failure
			row.Records = []*farmpb.Record{record}
			return row
		}
	}
	if r.sweep.Cpu != farmpb.AnyCPU {
		return r.rowOfModel(instance, cpuModel, usable)
	}
	return r.rowOfAnyModel(instance, usable)
}

// rowOfAnyModel never mixes models. It prefers one that completes the row, and then the one that measured last.
func (r *Rules) rowOfAnyModel(instance *farmpb.Instance, records []*farmpb.Record) *Row {
	var rows []*Row
	for _, record := range slices.Backward(records) {
		model := record.Host.GetCpuModel()
		if slices.ContainsFunc(rows, func(row *Row) bool { return row.CPUModel == model }) {
			continue
		}
		row := r.rowOfModel(instance, model, records)
		if row.Done() {
			return row
		}
		rows = append(rows, row)
	}
	if len(rows) == 0 {
		return r.rowOfModel(instance, "", nil)
	}
	return rows[0]
}

func (r *Rules) rowOfModel(instance *farmpb.Instance, model string, records []*farmpb.Record) *Row {
	row := newRow(r.sweep, instance, model)
	if len(r.outdated) > 0 {
		records = r.withoutOutdated(row, records)
	}
	identifier := identifyingRecord(instance, records)
	row.Hash = identifier.GetHash()
	row.Unverified = identifier != nil && identifier.Maker != instance.Maker
	readings := readingsOf(records)

	var certifier, newest *farmpb.Record
	for _, record := range records {
		if r.sweep.Cpu == farmpb.AnyCPU && record.Host.GetCpuModel() == model {
			newest = record // It decides which model an unfinished row has.
		}
		switch {
		case !sameBytes(record, identifier):
			r.notePassedOver(row, record, OtherBytes)
			continue
		case record.Host.GetCpuModel() != model:
			r.notePassedOver(row, record, OtherCPU)
			continue
		}
		if certifier == nil && record.Answer != nil && record.Maker == identifier.Maker {
			certifier = record
		}
		if r.sweep.Features != nil && record.FeatureKey == r.sweep.FeatureKey {
			row.Features = record
		}
		for _, cell := range record.Cells {
			r.offerCell(row, record, cell, readings)
		}
	}
	for _, record := range records {
		if record == identifier || record == certifier || record == newest || row.drawsOn(record) || row.isRecheckedBy(record) {
			row.Records = append(row.Records, record)
		}
	}

	row.endCellsAtStops()
	row.checkAnswers(certifier.GetAnswer())
	r.forgetRetried(row)
	row.forgetUnprovenCuts()
	return row
}

// identifyingRecord returns the record that says what the instance's bytes are. That is one of today's maker or,
// as a guess until a worker has made the instance again, the newest.
func identifyingRecord(instance *farmpb.Instance, records []*farmpb.Record) *farmpb.Record {
	for _, record := range records {
		if record.Maker == instance.Maker {
			return record
		}
	}
	if len(records) == 0 {
		return nil
	}
	return records[len(records)-1]
}

func sameBytes(a, b *farmpb.Record) bool {
	return a.Maker == b.Maker || len(a.Hash) > 0 && bytes.Equal(a.Hash, b.Hash)
}

// notePassedOver remembers why a record's runs do not count, in case nothing replaces them.
func (r *Rules) notePassedOver(row *Row, record *farmpb.Record, cause Cause) {
	for _, cell := range record.Cells {
		position, known := r.columnOf[cell.Column]
		if !known {
			continue
		}
		row.Cells[position].explainGaps(cause)
	}
}

type readingKey struct {
	log     string
	reading uint64
}

// reading is a run's result as read from its log by a later record.
type reading struct {
	result *pluginpb.RunResult
	record *farmpb.Record
}

func readingsOf(records []*farmpb.Record) map[readingKey]reading {
	var readings map[readingKey]reading
	for _, record := range records {
		for _, read := range record.Readings {
			if readings == nil {
				readings = map[readingKey]reading{}
			}
			readings[readingKey{string(read.Result.GetLogId()), read.Key}] = reading{read.Result, record}
		}
	}
	return readings
}

// offerCell puts each of a cell's runs in its place, if it holds under today's limits and the place has no better.
func (r *Rules) offerCell(row *Row, record *farmpb.Record, cell *farmpb.Cell, readings map[readingKey]reading) {
	position, known := r.columnOf[cell.Column]
	if !known || r.lateChange(record, cell.LateFiles) != "" {
		return
	}
	column, places := r.sweep.Columns[position], row.Cells[position]
	// Format 1 kept no logs, and had the patterns in the key. So whoever calls that key's change harmless covers them.
	readAlike := cell.Reading == column.Reading || cell.Reading == 0
	for i, result := range cell.Runs {
		number := int(cell.FirstRun) + i
		if number >= len(places) {
			return
		}
		run := Run{Result: result, Record: record, Seed: cell.Seeds[i], cell: cell}
		if !readAlike {
			run.readAgain(readings[readingKey{string(result.LogId), column.Reading}])
		}
		r.holdToLimits(&run, column)
		if run.replaces(&places[number]) {
			places[number] = run
		}
	}
}

// forgetRetried leaves gaps for the runs that the user has asked to have measured again.
func (r *Rules) forgetRetried(row *Row) {
	for _, retry := range r.revision.Retries {
		for position, cell := range row.Cells {
			for i := range cell {
				if r.retries(retry, r.sweep.Columns[position], &cell[i]) {
					row.forget(position, i, Retried)
				}
			}
		}
	}
}

func (r *Rules) retries(retry *farmpb.Retry, column *farmpb.Column, run *Run) bool {
	if !run.Measured() || run.Record.Revision >= retry.Revision {
		return false
	}
	status := run.Status
	if run.Shortened && retry.Revision < r.revision.Number { // The limit may have been lowered after the retry.
		status = run.Result.Status
	}
	switch {
	case retry.Solver != "" && retry.Solver != column.Solver && retry.Solver != column.Name:
		return false
	case retry.Host != "" && retry.Host != run.Record.Host.GetName():
		return false
	case len(retry.Statuses) > 0:
		return slices.Contains(retry.Statuses, status)
	}
	// A run that timed out by waiting may have met an outage, such as a licence server's.
	waited := !r.sweep.ByWall && (run.Result.Limit == pluginpb.Limit_WALL_TIME || run.Result.WaitedNanos > 0)
	return Flawed(status) || status == pluginpb.Status_MEMOUT || status == pluginpb.Status_TIMEOUT && waited
}
