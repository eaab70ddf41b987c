package coordinator

import (
	"math"
	"time"

	"github.com/solverfarm/solverfarm/jobs/cost"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

const (
	// keptMarks is how many commits, at least a second apart, a sweep's rate is judged by.
	keptMarks = 60
	// sampledJobs bounds the open jobs whose costs are predicted to estimate the time left.
	sampledJobs = 2000
	// estimateEvery keeps clients that poll the status from keeping the coordinator busy.
	estimateEvery = 2 * time.Second
)

// pace follows how fast a sweep advances, whether its jobs take microseconds or hours.
type pace struct {
	marks []mark
	now   mark
	// spent is the core time that unfinished jobs have had.
	spent   map[uint32]time.Duration
	samples cost.Samples

	estimatedAt time.Time
	secondsLeft float64
}

type mark struct {
	at          time.Time
	finished    uint32
	coreSeconds float64
}

func (p *pace) start(now time.Time, progress *farmpb.Progress) {
	p.now = mark{at: now, finished: progress.Done + progress.Failed}
	p.marks = []mark{p.now}
	p.spent = map[uint32]time.Duration{}
}

// charge notes core time that a worker has spent on a job.
func (p *pace) charge(job uint32, took time.Duration) {
	p.spent[job] += took
	p.now.coreSeconds += took.Seconds()
}

func (p *pace) finish(job uint32, size cost.Job) {
	p.samples.Add(size, p.spent[job].Seconds())
	delete(p.spent, job)
	p.now.finished++
}

// note marks a commit.
func (p *pace) note(now time.Time) {
	p.now.at = now
	if now.Sub(p.marks[len(p.marks)-1].at) >= time.Second {
		p.marks = append(p.marks[max(0, len(p.marks)+1-keptMarks):], p.now)
	}
}

func (p *pace) jobsPerSecond(now time.Time) float64 {
	return float64(p.now.finished-p.marks[0].finished) / max(now.Sub(p.marks[0].at).Seconds(), 1e-3)
}

// secondsLeft divides the predicted cost of the open jobs by the cores that have lately worked on the sweep.
// It is 0 until a job has finished.
func (s *sweep) secondsLeft(now time.Time, busyCores uint32) float64 {
	p := &s.pace
	if p.secondsLeft > 0 && now.Sub(p.estimatedAt) < estimateEvery {
		return p.secondsLeft
	}
	// Long runs report their time only when they end, and short tasks are not all seen to be busy.
	cores := max(float64(busyCores), (p.now.coreSeconds-p.marks[0].coreSeconds)/max(now.Sub(p.marks[0].at).Seconds(), 1e-3))
	model := p.samples.Fit()
	if model == nil || cores == 0 {
		return 0
	}
	p.estimatedAt = now
	p.secondsLeft = s.coreSecondsLeft(model) / cores
	return p.secondsLeft
}

func (s *sweep) coreSecondsLeft(model *cost.Model) float64 {
	open := s.progress.Jobs - s.progress.Done - s.progress.Failed
	share := min(1, sampledJobs/float64(max(open, 1)))
	var total, sampled float64
	for job, widths := range s.open {
		if widths == 0 {
			continue
		}
		// Multiples of the golden ratio spread evenly, and do not fall in step with a grid of parameters.
		_, place := math.Modf(float64(job) * math.Phi)
		if place >= share {
			continue
		}
		expected := model.Seconds(s.Plan.CostJob(job))
		total += max(expected-s.pace.spent[uint32(job)].Seconds(), expected/10)
		sampled++
	}
	return total * float64(open) / max(sampled, 1)
}
