package farmpb

import (
	"time"

	"github.com/solverfarm/solverfarm/internal/usage"
)

// Finished reports whether every job is done or has failed.
func (p *Progress) Finished() bool { return p.Done+p.Failed >= p.Jobs }

// Status describes a revision that is not being measured.
func (s *RevisionState) Status() *SweepStatus {
	r := s.Revision
	return RestingStatus(&Head{
		Name: r.Sweep.Name, LatestRevision: r.Number, RevisionId: r.Id, Owner: r.Owner, SubmittedUnix: r.SubmittedUnix, Progress: s.Progress,
	})
}

// RestingStatus describes a sweep that is not being measured.
func RestingStatus(head *Head) *SweepStatus {
	status := &SweepStatus{
		Name: head.Name, Revision: head.LatestRevision, RevisionId: head.RevisionId, Owner: head.Owner,
		SubmittedUnix: head.SubmittedUnix, Progress: head.Progress,
	}
	if !status.Ended() {
		status.Blocked = true
		status.Waiting = []*Waiting{{Jobs: status.Pending(), Reason: "no coordinator is serving the sweep: start one, or run the sweep again"}}
	}
	return status
}

// Pending counts the jobs that are neither finished nor running.
func (s *SweepStatus) Pending() uint32 {
	return s.Progress.Jobs - s.Progress.Done - s.Progress.Failed - s.Running
}

// Ended reports whether nothing more will happen to the sweep.
func (s *SweepStatus) Ended() bool { return s.Progress.Finished() || s.Progress.Cancelled }

// Stuck reports whether all that is left waits for another worker.
func (s *SweepStatus) Stuck() bool { return !s.Ended() && s.Blocked }

// State is one word: damaged, finished, cancelled, waiting or running.
func (s *SweepStatus) State() string {
	switch {
	case s.Damage != "":
		return "damaged"
	case s.Progress.Finished():
		return "finished"
	case s.Progress.Cancelled:
		return "cancelled"
	case s.Stuck():
		return "waiting"
	}
	return "running"
}

// TimeLeft is 0 if it cannot be estimated.
func (s *SweepStatus) TimeLeft() time.Duration {
	const longest = 1e8 // Seconds.
	if s.SecondsLeft <= 0 || s.Ended() || s.Stuck() {
		return 0
	}
	return time.Duration(min(s.SecondsLeft, longest)+1) * time.Second
}

// Narrow leaves only the named sweep. An empty name leaves all.
func (f *FarmStatus) Narrow(name string) error {
	var names []string
	for _, sweep := range f.Sweeps {
		names = append(names, sweep.Name)
		if sweep.Name == name {
			f.Sweeps = []*SweepStatus{sweep}
			return nil
		}
	}
	if name == "" {
		return nil
	}
	return usage.Unknown("sweep", name, names)
}

// Describe says where the damage is, and what it is.
func (d *Damage) Describe() string {
	if d.Sweep == "" {
		return d.What
	}
	return d.Sweep + ": " + d.What
}
