package results

import (
	"math"
	"time"

	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/results/bundle"
)

// Instance is an instance with its runs, in plain Go values. The words are those of a bundle's files.
type Instance struct {
	Name, Source string
	// Status is as in instances.csv.
	Status string
	// Failure says why the job failed as a whole. It then has no runs.
	Failure string
	// Runs are ordered by solver, as in the sweep, and then by number.
	Runs []RunLine
}

// RunLine is a line of runs.csv.
type RunLine struct {
	Solver string
	// Number counts a solver's runs on the instance from 1.
	Number int
	// Status is "ok", or says why the run gives no time, such as "timeout" or "wrong".
	Status string
	// Time is the one by which the sweep compares solvers. Unless the status is "ok", it is only a bound.
	Time, CPU, Wall time.Duration
	// Objective is the answer or, for a run that did not finish, its last incumbent. It may be empty.
	Objective string
	// Disputed says that the status is "wrong" only because the answers differ, and nothing decides between them.
	Disputed bool
	// Confirmed says that the answer agrees with a certificate, a check, a known answer or another solver.
	Confirmed bool
	// Metrics holds the solver's counters and metrics by name.
	Metrics map[string]float64
	Seed    uint32
	// PeakMemory is in bytes, and 0 if it was not measured.
	PeakMemory int64
	Host       string
	Reason     string
	// LogID names what the run printed. It is nil if that was not kept.
	LogID []byte
}

// ReadInstance decodes a row of a page, and reports whether its job is done or has failed.
func ReadInstance(revision *farmpb.Revision, cpuModel string, entry *farmpb.Row) (instance Instance, finished bool, err error) {
	records, err := Decode(entry.Records)
	if err != nil {
		return Instance{}, false, err
	}
	sweep := revision.Sweep
	row := NewRules(revision).Row(entry.Instance, cpuModel, records)
	instance = Instance{Name: sweep.InstanceName(entry.Instance), Source: entry.Source, Status: row.Status(), Failure: row.Failure}
	for position, number := range row.shownRuns() {
		instance.Runs = append(instance.Runs, row.lineOf(position, number))
	}
	return instance, instance.Status != bundle.StatusPending, nil
}

func (r *Row) lineOf(position, number int) RunLine {
	column, run := r.sweep.Columns[position], &r.Cells[position][number]
	result := run.Result
	line := RunLine{
		Solver: column.Name, Number: number + 1, Status: run.Status.Word(), Objective: run.Answer.Text(), Metrics: map[string]float64{},
		Time: time.Duration(run.Nanos(r.sweep)), CPU: time.Duration(run.CPUNanos), Wall: time.Duration(run.WallNanos),
		Seed: run.Seed, PeakMemory: result.PeakMemory, Host: run.Record.Host.GetName(), Reason: run.Reason, LogID: result.LogId,
		Disputed: run.Disputed, Confirmed: run.OK() && r.Confirmed,
	}
	if run.Shortened {
		return line
	}
	for i := range min(len(result.Counters), len(column.Counters)) {
		line.Metrics[column.Counters[i]] = float64(result.Counters[i])
	}
	for i := range min(len(result.Metrics), len(column.Metrics)) {
		if !math.IsNaN(result.Metrics[i]) {
			line.Metrics[column.Metrics[i]] = result.Metrics[i]
		}
	}
	return line
}
