package jobs

import (
	"slices"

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
	// NewInstances follows Solvers, and counts the instances on which each has yet to be measured.
	NewInstances []uint32 `json:"-"`
}

// OutlineOf has only what a receipt says by itself: the name, the revision and the counts of jobs.
func OutlineOf(receipt *farmpb.Receipt) Outline {
	return Outline{Name: receipt.Name, Revision: receipt.Revision, Jobs: int(receipt.Jobs), ReusedJobs: receipt.Jobs - receipt.NewJobs, NewJobs: receipt.NewJobs}
}

// FirstReceipt is what submitting the sweep to an empty farm would give.
func (l *Loaded) FirstReceipt() *farmpb.Receipt {
	jobs := uint32(l.Plan.Jobs())
	return &farmpb.Receipt{Name: l.Sweep.Name, Revision: 1, Jobs: jobs, NewJobs: jobs, NewCells: slices.Repeat([]uint32{jobs}, len(l.Sweep.Columns))}
}

// Outline counts the sweep's work. The receipt says what of it is new.
func (l *Loaded) Outline(receipt *farmpb.Receipt) Outline {
	o := OutlineOf(receipt)
	o.Problem, o.Sources, o.RunsEach, o.NewInstances = l.Sweep.Problem, map[string]int{}, l.Sweep.Runs, receipt.NewCells
	for i, column := range l.Sweep.Columns {
		o.Solvers = append(o.Solvers, column.Name)
		o.Runs += int64(o.Jobs) * int64(l.Sweep.Runs)
		o.NewRuns += int64(receipt.NewCells[i]) * int64(l.Sweep.Runs)
	}
	largest := 0
	for job := range o.Jobs {
		o.Sources[l.Plan.Source(job)]++
		if memory := l.Plan.Memory(job); memory > o.LargestMemory {
			largest, o.LargestMemory = job, memory
		}
	}
	o.LargestInstance = l.Sweep.InstanceName(l.Plan.Instance(largest))
	return o
}
