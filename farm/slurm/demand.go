package slurm

import (
	"cmp"
	"slices"
	"time"

	"github.com/solverfarm/solverfarm/farm"
	"github.com/solverfarm/solverfarm/worker"
)

const (
	// timeMargin covers a worker's start and the warning before its end.
	timeMargin = 2 * time.Minute
	// tooSoon is the time left below which a sweep would end before another worker had started.
	tooSoon = time.Minute
)

// size is what one worker asks of SLURM.
type size struct {
	Cores  int           `json:"cores"`
	Memory int64         `json:"memory_bytes"`
	Time   time.Duration `json:"time_nanos"`
	// Jobs is how many of the jobs that it is meant for it can run at once.
	Jobs int `json:"jobs"`
}

// covers reports whether a worker of this size can do all that one of the other can.
func (s size) covers(other size) bool {
	return s.Cores >= other.Cores && s.Memory >= other.Memory && s.Time >= other.Time
}

// demand is a number of workers of one size.
type demand struct {
	size    size
	workers int
	// leastTime is the shortest allocation that is of any use.
	leastTime time.Duration
}

// sizeFor grows the request until a worker can take the most demanding of some jobs.
func (r Request) sizeFor(jobs farm.Waiting) size {
	width := max(int(jobs.Cores), 1)
	r.Cores = max(r.Cores, width)
	r.leastMemory = worker.MemoryFor(jobs.Memory, r.Cores)
	s := size{Cores: r.Cores, Memory: r.memory(), Time: max(cmp.Or(r.Time, defaultTime), leastTimeFor(jobs)), Jobs: 1}
	for s.Jobs < s.Cores/width && worker.MemoryFor(int64(s.Jobs+1)*jobs.Memory, s.Cores) <= s.Memory {
		s.Jobs++
	}
	return s
}

func leastTimeFor(jobs farm.Waiting) time.Duration {
	needed := time.Duration(jobs.Seconds * float64(time.Second))
	return (needed + timeMargin + time.Minute - 1).Truncate(time.Minute)
}

// demands says which workers could be kept busy besides those that are connected. Jobs that no worker can take come first.
// The status does not say what the other jobs need, so they get more workers of a size that is at work.
func (r Request) demands(status farm.Status, atWork size) []demand {
	var all []demand
	add := func(s size, jobs int, leastTime time.Duration) {
		at := slices.IndexFunc(all, func(d demand) bool { return d.size == s })
		if at < 0 {
			at = len(all)
			all = append(all, demand{size: s})
		}
		all[at].workers += (jobs + s.Jobs - 1) / s.Jobs
		all[at].leastTime = max(all[at].leastTime, leastTime)
	}
	queued := 0
	for _, sweep := range status.Sweeps {
		if sweep.Ended() {
			continue
		}
		others := int(sweep.Pending)
		for _, group := range sweep.Waiting {
			add(r.sizeFor(group), int(group.Jobs), leastTimeFor(group))
			others -= int(group.Jobs)
		}
		if sweep.SecondsLeft == 0 || sweep.SecondsLeft > tooSoon.Seconds() {
			queued += max(others, 0)
		}
	}
	for _, connected := range status.Workers {
		if connected.Running == 0 && len(connected.Refusals) == 0 {
			queued -= int(connected.Slots)
		}
	}
	if queued > 0 {
		add(atWork, queued, timeMargin)
	}
	return all
}

// WidestWaiting returns the most cores that one of a farm's waiting runs needs, and at least 1.
func WidestWaiting(status farm.Status) int {
	widest := 1
	for _, sweep := range status.Sweeps {
		for _, group := range sweep.Waiting {
			widest = max(widest, int(group.Cores))
		}
	}
	return widest
}
