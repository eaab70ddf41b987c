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
	// A sweep of leastSampled jobs or more starts with a sample: a tenth of its jobs, and at most sampleSize.
	leastSampled = 100
	sampleSize   = 2000
	// predictedJobs bounds the open jobs whose costs are predicted to estimate the time left.
	predictedJobs = 2000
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
	// sampled has what each finished job of the sweep's sample cost, in core-seconds.
	sampled map[uint32]float64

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
	p.sampled = map[uint32]float64{}
}

// charge notes core time that a worker has spent on a job.
func (p *pace) charge(job uint32, took time.Duration) {
	p.spent[job] += took
	p.now.coreSeconds += took.Seconds()
}

func (p *pace) finish(job uint32, size cost.Job, inSample bool) {
	if inSample {
		p.sampled[job] = p.spent[job].Seconds()
	}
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

// isAmong picks about that share of all jobs. Multiples of the golden ratio spread evenly, and do not fall in step
// with a grid of parameters.
func isAmong(job uint32, share float64) bool {
	_, place := math.Modf(float64(job) * math.Phi)
	return place < share
}

func (s *sweep) inSample(job uint32) bool {
	jobs := float64(len(s.open))
	return s.experiments == nil && jobs >= leastSampled && isAmong(job, min(0.1, sampleSize/jobs))
}

func (s *sweep) coreSecondsLeft(model *cost.Model) float64 {
	open := s.progress.Jobs - s.progress.Done - s.progress.Failed
	// These must reach beyond the sample, all of which may be finished.
	share := predictedJobs/float64(max(open, 1)) + min(0.1, sampleSize/float64(len(s.open)))
	correction := s.correction(model)
	var total, predicted float64
	for job, widths := range s.open {
		if widths == 0 || !isAmong(uint32(job), share) {
			continue
		}
		expected := correction * model.Seconds(s.Plan.CostJob(job))
		total += max(expected-s.pace.spent[uint32(job)].Seconds(), expected/10)
		predicted++
	}
	return total * float64(open) / max(predicted, 1)
}

// correction is the true over the predicted cost of the sampled jobs that stand among open ones. The model has learned
// mostly from finished parts of the sweep, and these jobs show how it does on the rest (a ratio estimator).
func (s *sweep) correction(model *cost.Model) float64 {
	const leastJobs = 5
	var actual, predicted float64
	count := 0
	for job, seconds := range s.pace.sampled {
		next := min(int(job)+1, len(s.open)-1)
		if s.open[next] != 0 {
			actual += seconds
			predicted += model.Seconds(s.Plan.CostJob(int(job)))
			count++
		}
	}
	if count < leastJobs {
		return 1
	}
	return actual / predicted
}
