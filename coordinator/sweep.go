package coordinator

import (
	"maps"
	"math/bits"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/solverfarm/solverfarm/coordinator/ledger"
	"github.com/solverfarm/solverfarm/jobs"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/results"
)

// When a solver is added, the old ones are timed again on one job in driftEvery, within these bounds.
const (
	driftEvery   = 20
	driftAtLeast = 3
	driftAtMost  = 20
)

// task is what a worker is given: the work on one instance that needs a given number of cores, or one run of it.
type task = farmpb.Task

// sweep is a revision that is being measured. Its View, widths and driftJobs never change. Coordinator.mu guards the rest.
type sweep struct {
	*ledger.View
	// widths lists the columns' numbers of cores, each once, in rising order.
	widths []uint32
	// progress is as last committed. It is replaced, never changed, so that readers can keep it.
	progress *farmpb.Progress
	// model is the CPU model that tasks are offered to. The first result makes it final.
	model string
	// jobModels holds, under cpu = "any", the model on which a job was begun and has to be finished.
	jobModels map[uint32]string

	// open has for each job a bit for each width at which it has work left. A finished job has none.
	open []uint32
	// spread holds the single runs that have replaced a whole task.
	spread     map[task]map[task]bool
	deliveries map[task]*delivery
	// running counts the deliveries that workers hold, by job.
	running map[uint32]int
	lanes   map[laneKey]*lane
	// splits are workers' sizes at which memory classes are divided, in rising order.
	splits []int64
	// spare says by CPU model that a worker has idle cores, and no task to take.
	spare map[string]spareCores

	// setbacks and unsaved share their values, which are replaced and never changed.
	setbacks, unsaved map[uint32]*farmpb.Setbacks
	driftJobs         map[uint32]bool
	// carried maps jobs that were running when their revision was superseded to this one's.
	carried map[earlierJob]carriedJob
	// feedFrom leaves workers time to claim what they still hold from an earlier revision or coordinator.
	feedFrom time.Duration
	pace     pace
	// experiments is nil unless the revision takes them. The pointer never changes.
	experiments *experiments
}

type earlierJob struct {
	revisionID uint64
	job        uint32
}

type carriedJob struct{ job, revision uint32 }

func newSweep(survey *ledger.Survey, setbacks map[uint32]*farmpb.Setbacks) *sweep {
	s := &sweep{
		View: survey.View, widths: survey.Revision.Sweep.Widths(), progress: survey.Progress,
		model: survey.Progress.CpuModel, jobModels: map[uint32]string{},
		open: slices.Clone(survey.Open), spread: map[task]map[task]bool{}, deliveries: map[task]*delivery{}, running: map[uint32]int{},
		lanes: map[laneKey]*lane{}, spare: map[string]spareCores{},
		setbacks: setbacks, driftJobs: map[uint32]bool{}, carried: map[earlierJob]carriedJob{},
		// The collector looks at these, and so fails the jobs that have had their last chance.
		unsaved: maps.Clone(setbacks),
	}
	for job := range uint32(len(s.open)) {
		for _, t := range s.tasksOf(job) {
			l := s.laneOf(t)
			l.pending++
			l.backlog = append(l.backlog, job)
		}
	}
	candidates := len(survey.Extended)
	count := min(max(candidates/driftEvery, min(driftAtLeast, (candidates+3)/4)), driftAtMost)
	for i := range count {
		s.driftJobs[survey.Extended[(2*i+1)*candidates/(2*count)]] = true
	}
	s.pace.start(time.Now(), s.progress)
	return s
}

func (s *sweep) name() string { return s.Revision.Sweep.Name }

// tasksOf lists what is left of a job, with single runs round by round.
func (s *sweep) tasksOf(job uint32) []task {
	var tasks []task
	for open := s.open[job]; open != 0; open &= open - 1 {
		whole := task{Job: job, Cores: s.widths[bits.TrailingZeros32(open)]}
		if s.spread[whole] == nil {
			tasks = append(tasks, whole)
			continue
		}
		tasks = append(tasks, slices.SortedFunc(maps.Keys(s.spread[whole]), task.Compare)...)
	}
	return tasks
}

func (s *sweep) isOpen(whole task) bool {
	width := slices.Index(s.widths, whole.Cores)
	return width >= 0 && s.open[whole.Job]&(1<<width) != 0
}

// wants reports whether a task is pending or delivered.
func (s *sweep) wants(t task) bool {
	if t.IsRun() {
		return s.spread[t.Whole()][t]
	}
	return s.isOpen(t) && s.spread[t] == nil
}

func (s *sweep) pending(t task) bool { return s.wants(t) && s.deliveries[t] == nil }

// change lets edit alter which tasks a job has, or what they need. Afterwards each of them waits in the right lane,
// and those that are no longer wanted have no delivery.
func (s *sweep) change(job uint32, edit func()) {
	before := s.tasksOf(job)
	waitedIn := map[task]*lane{}
	for _, t := range before {
		if s.deliveries[t] == nil {
			waitedIn[t] = s.laneOf(t)
			waitedIn[t].pending--
		}
	}
	edit()
	for _, t := range before {
		if s.deliveries[t] != nil && !s.wants(t) {
			s.deliveries[t].end()
		}
	}
	for _, t := range s.tasksOf(job) {
		if s.deliveries[t] != nil {
			continue
		}
		l := s.laneOf(t)
		l.pending++
		if waitedIn[t] != l {
			l.returned = append(l.returned, t)
		}
	}
}

// addSetback adds to a job's history. The job's tasks may then need another kind of worker.
func (s *sweep) addSetback(job uint32, add func(*farmpb.Setbacks)) {
	setbacks := &farmpb.Setbacks{}
	proto.Merge(setbacks, s.setbacks[job])
	add(setbacks)
	s.change(job, func() {
		s.setbacks[job] = setbacks
		s.unsaved[job] = setbacks
	})
}

// spreadRuns makes single runs into tasks, in place of the whole task that they belong to.
func (s *sweep) spreadRuns(whole task, runs []*farmpb.RunName) {
	if len(runs) == 0 {
		return
	}
	s.change(whole.Job, func() {
		if s.spread[whole] == nil {
			s.spread[whole] = map[task]bool{}
		}
		for _, run := range runs {
			s.spread[whole][whole.WithRun(run)] = true
		}
	})
}

// follow brings a job's tasks in line with its row, as just committed.
func (s *sweep) follow(job uint32, row *results.Row) {
	s.change(job, func() {
		s.open[job] = row.OpenWidths(s.widths)
		for _, cores := range s.widths {
			whole := task{Job: job, Cores: cores}
			if s.spread[whole] != nil {
				s.spreadAgain(whole, row)
			}
		}
		if s.Revision.Sweep.Cpu == farmpb.AnyCPU {
			s.jobModels[job] = row.CPUModel
		}
	})
}

// finish ends all of a job's tasks.
func (s *sweep) finish(job uint32) {
	s.change(job, func() {
		s.open[job] = 0
		s.gather(job)
		delete(s.setbacks, job)
	})
	if s.experiments != nil { // Nobody knows how many will follow, so no time left is estimated.
		s.pace.now.finished++
		return
	}
	s.pace.finish(job, s.Plan.CostJob(int(job)), s.inSample(job))
}

// keyOf returns the key of an open job's instance.
func (s *sweep) keyOf(job uint32) jobs.Key {
	if s.experiments != nil {
		return jobs.Key(s.experiments.jobs[job].Instance.Key)
	}
	return s.Plan.Key(int(job))
}

// spreadAgain keeps a task spread for as long as it has runs to measure.
func (s *sweep) spreadAgain(whole task, row *results.Row) {
	runs := map[task]bool{}
	for _, wanted := range row.Wanted(whole.Cores) {
		for _, number := range wanted.Runs {
			runs[whole.WithRun(s.Revision.Sweep.RunName(wanted.Column, number))] = true
		}
	}
	s.spread[whole] = runs
	if len(runs) == 0 {
		delete(s.spread, whole)
	}
}

// startOver lets a job that was begun on one CPU model be measured whole on any.
func (s *sweep) startOver(job uint32) {
	s.change(job, func() { s.gather(job) })
}

// gather undoes the spreading of a job, and frees it from its CPU model.
func (s *sweep) gather(job uint32) {
	delete(s.jobModels, job)
	for _, cores := range s.widths {
		delete(s.spread, task{Job: job, Cores: cores})
	}
}

// resolve finds the task that a lease is on, and the number of the revision that fed it.
// It returns a nil sweep if the job is finished or no longer wanted.
func (c *Coordinator) resolve(lease *farmpb.Lease) (s *sweep, t task, revision uint32) {
	t = lease.Task()
	s = c.active[lease.GetRevision()]
	if s != nil {
		revision = s.Revision.Number
	} else {
		for _, successor := range c.active {
			carried, found := successor.carried[earlierJob{lease.GetRevision(), lease.GetJob()}]
			if found {
				s, t.Job, revision = successor, carried.job, carried.revision
			}
		}
	}
	if s == nil || int(t.Job) >= len(s.open) || s.open[t.Job] == 0 {
		return nil, task{}, 0
	}
	return s, t, revision
}
