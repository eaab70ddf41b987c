package farmpb

import (
	"cmp"
	"slices"
)

// Task is what a worker is given: the work on one instance that needs a given number of cores, or one run of it.
type Task struct {
	Job, Cores uint32
	// Column and Number are those of a single run's RunName, and 0 for a whole task.
	Column uint64
	Number uint32
}

// TaskID names a task, whichever delivery of it.
type TaskID struct {
	Revision uint64
	Task
}

// IsRun reports whether the task is a single run.
func (t Task) IsRun() bool { return t.Number != 0 }

// Whole returns the task that a single run belongs to.
func (t Task) Whole() Task { return Task{Job: t.Job, Cores: t.Cores} }

// WithRun returns one of a whole task's runs.
func (t Task) WithRun(run *RunName) Task {
	return Task{Job: t.Job, Cores: t.Cores, Column: run.GetColumn(), Number: run.GetNumber()}
}

// Compare orders tasks by job, and a job's runs round by round.
func (t Task) Compare(other Task) int {
	return cmp.Or(cmp.Compare(t.Job, other.Job), cmp.Compare(t.Number, other.Number),
		cmp.Compare(t.Cores, other.Cores), cmp.Compare(t.Column, other.Column))
}

// Lease returns the lease on a delivery of the task.
func (t Task) Lease(revision, ticket uint64) *Lease {
	lease := &Lease{Revision: revision, Job: t.Job, Cores: t.Cores, Ticket: ticket}
	if t.IsRun() {
		lease.Run = &RunName{Column: t.Column, Number: t.Number}
	}
	return lease
}

// Task returns the task that the lease is on.
func (l *Lease) Task() Task { return Task{Job: l.GetJob(), Cores: l.GetCores()}.WithRun(l.GetRun()) }

// ID returns the task that the lease is on, with its revision.
func (l *Lease) ID() TaskID { return TaskID{l.GetRevision(), l.Task()} }

// Widths lists the columns' numbers of cores, each once, in rising order.
func (s *Sweep) Widths() []uint32 {
	var widths []uint32
	for _, column := range s.Columns {
		widths = append(widths, column.Width())
	}
	slices.Sort(widths)
	return slices.Compact(widths)
}

// RunName names a run by the positions of its column and of itself.
func (s *Sweep) RunName(column, run uint32) *RunName {
	return &RunName{Column: s.Columns[column].Key, Number: run + 1}
}

// HasRun reports whether the sweep has such a run. One that was named for an earlier revision may be gone.
func (s *Sweep) HasRun(run *RunName) bool {
	return run.GetNumber() >= 1 && run.Number <= s.Runs && slices.ContainsFunc(s.Columns, func(c *Column) bool { return c.Key == run.Column })
}
