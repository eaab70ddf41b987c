package results

import (
	"math"
	"time"

	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

// Instance is an instance with its runs, in plain Go values. The words are those of a bundle's files.
type Instance struct {
	Name, Source string
	// Status is as in instances.csv.
	Status string
	// Failure says why the job failed as a whole. It then has no runs.
	Failure string
	// Runs are ordered by solver, as in the sweep, and then by number.
	Runs []Run
}

// Run is a line of runs.csv.
type Run struct {
	Solver string
	// Number counts a solver's runs on the instance from 1.
	Number int
	// Status is "ok", or says why the run gives no time, such as "timeout" or "wrong".
	Status string
	// Time is the one by which the sweep compares solvers. Unless the status is "ok", it is only a bound.
	Time, CPU, Wall time.Duration
	// Objective is the answer or, for a run that did not finish, its last incumbent. It may be empty.
	Objective string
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
	sweep, row := revision.Sweep, Merge(revision, cpuModel, records)
	instance = Instance{Name: sweep.InstanceName(entry.Instance), Source: entry.Source, Status: row.status(), Failure: row.Failure}
	for i, cell := range row.Cells {
		for j, result := range cell.GetRuns() {
			run := runOf(sweep, sweep.Columns[i], result)
			run.Number, run.Seed, run.Host = j+1, cell.Seeds[j], cell.Record.Host.GetName()
			instance.Runs = append(instance.Runs, run)
		}
	}
	return instance, instance.Status != statusPending, nil
}

func runOf(sweep *farmpb.Sweep, column *farmpb.Column, result *pluginpb.RunResult) Run {
	run := Run{
		Solver: column.Name, Status: result.Status.Word(), Objective: result.Answer.Text(), Metrics: map[string]float64{},
		Time: time.Duration(result.CpuNanos + result.WaitedNanos), CPU: time.Duration(result.CpuNanos), Wall: time.Duration(result.WallNanos),
		PeakMemory: result.PeakMemory, Reason: result.Reason, LogID: result.LogId,
	}
	if sweep.ByWall {
		run.Time = run.Wall
	}
	for i, value := range result.Counters[:min(len(result.Counters), len(column.Counters))] {
		run.Metrics[column.Counters[i]] = float64(value)
	}
	for i, value := range result.Metrics[:min(len(result.Metrics), len(column.Metrics))] {
		if !math.IsNaN(value) {
			run.Metrics[column.Metrics[i]] = value
		}
	}
	return run
}
