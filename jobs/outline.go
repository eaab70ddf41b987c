package jobs

import (
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// Outline is a sweep in figures.
type Outline struct {
	Name    string   `json:"name"`
	Problem string   `json:"problem"`
	Solvers []string `json:"solvers"`
	Jobs    int      `json:"jobs"`
	Runs    int64    `json:"runs"`
	// Sources counts the jobs by their Source.
	Sources         map[string]int `json:"sources"`
	LargestInstance string         `json:"largest_instance"`
	LargestMemory   int64          `json:"largest_memory_bytes"`
	Revision        uint32         `json:"revision"`
	ReusedJobs      uint32         `json:"reused_jobs"`
	NewJobs         uint32         `json:"new_jobs"`
	NewRuns         int64          `json:"new_runs"`
	// RunsEach is the number of runs of one solver on one instance.
	RunsEach uint32 `json:"-"`
	// ReusedRuns includes RereadRuns, whose logs are read again under changed patterns or checks.
	ReusedRuns int64 `json:"reused_runs"`
	RereadRuns int64 `json:"reread_runs"`
	// Reasons divides NewRuns by solver and by why they are measured.
	Reasons []Reason `json:"reasons"`
	// NewFeatures counts the instances whose features are computed.
	NewFeatures uint32 `json:"new_features"`
	// Unverified counts the instances that are made again because their generator or reader has changed.
	// Their runs are reused if the bytes are the same.
	Unverified uint32 `json:"unverified_instances"`
	// CoreHours is what the new runs would cost, judged by those that the sweep has. It is 0 if it has none.
	CoreHours float64 `json:"core_hours"`
}

// Reason says why some of a solver's runs are measured.
type Reason struct {
	Solver string `json:"solver"`
	Runs   int64  `json:"runs"`
	Reason string `json:"reason"`
}

// NotMeasuredYet is the reason for a run that no earlier one could have replaced.
const NotMeasuredYet = "not measured yet"

// OutlineOf has only what a receipt says by itself: the name, the revision, and what is reused and measured.
func OutlineOf(receipt *farmpb.Receipt) Outline {
	o := Outline{
		Name: receipt.Name, Revision: receipt.Revision, Jobs: int(receipt.Jobs), ReusedJobs: receipt.Jobs - receipt.NewJobs, NewJobs: receipt.NewJobs,
		NewFeatures: receipt.NewFeatures, Unverified: receipt.Unverified, CoreHours: receipt.CoreSeconds / 3600, Reasons: []Reason{},
	}
	for _, work := range receipt.Work {
		o.ReusedRuns += int64(work.Reused)
		o.RereadRuns += int64(work.Unread)
		for _, runs := range work.New {
			o.NewRuns += int64(runs.Runs)
			o.Reasons = append(o.Reasons, Reason{Solver: work.Column, Runs: int64(runs.Runs), Reason: runs.Reason})
		}
	}
	return o
}

// FirstReceipt is what submitting the sweep to an empty farm would give.
func (l *Loaded) FirstReceipt() *farmpb.Receipt {
	jobs := uint32(l.Plan.Jobs())
	receipt := &farmpb.Receipt{Name: l.Sweep.Name, Revision: 1, Jobs: jobs, NewJobs: jobs, OpenJobs: jobs}
	for _, column := range l.Sweep.Columns {
		all := &farmpb.NewRuns{Runs: uint64(jobs) * uint64(l.Sweep.Runs), Reason: NotMeasuredYet}
		receipt.Work = append(receipt.Work, &farmpb.ColumnWork{Column: column.Name, New: []*farmpb.NewRuns{all}})
	}
	if l.Sweep.Features != nil {
		receipt.NewFeatures = jobs
	}
	return receipt
}

// Outline counts the sweep's work. The receipt says what of it is new.
func (l *Loaded) Outline(receipt *farmpb.Receipt) Outline {
	o := OutlineOf(receipt)
	o.Problem, o.Sources, o.RunsEach = l.Sweep.Problem, map[string]int{}, l.Sweep.Runs
	o.Runs = int64(o.Jobs) * int64(len(l.Sweep.Columns)) * int64(l.Sweep.Runs)
	for _, column := range l.Sweep.Columns {
		o.Solvers = append(o.Solvers, column.Name)
	}
	largest := 0
	for job := range o.Jobs {
		o.Sources[l.Plan.Source(job)]++
		memory := l.Plan.Memory(job)
		if memory > o.LargestMemory {
			largest, o.LargestMemory = job, memory
		}
	}
	if o.LargestMemory > 0 { // Only a plugin can tell an instance's size.
		o.LargestInstance = l.Sweep.InstanceName(l.Plan.Instance(largest))
	}
	return o
}
