package coordinator

import (
	"math/bits"
	"slices"
	"time"

	"github.com/solverfarm/solverfarm/jobs/queue"
)

// smallestClass is the memory class of all jobs up to 16 MiB.
const smallestClass = 24

// laneKey says what a lane's tasks need of a worker.
type laneKey struct {
	cores uint32
	// Memory, and for jobs that the end of an allocation has stopped twice, seconds, as powers of two.
	memoryClass, timeClass int
	// ceiling is the split of its sweep that its jobs stay within, if one lies in their class.
	ceiling int64
	// model is the CPU model that its jobs were begun on, under cpu = "any".
	model string
	// singleRuns marks the runs of jobs that were spread.
	singleRuns bool
	// sample marks the jobs that are measured first.
	sample bool
	// solo marks suspects: a worker vanished while it held them.
	solo bool
	// unavailable marks jobs whose file some worker could not open.
	unavailable bool
}

// lane is the tasks of one sweep with like needs, and the stream that carries a window of them.
type lane struct {
	laneKey
	leastMemory int64
	// memory and time are the most that any of its tasks needs.
	memory int64
	time   time.Duration
	// reason is the last for which a file was unavailable.
	reason string

	// backlog lists jobs whose tasks have never left the lane, and returned the other tasks.
	// Both may hold some that are no longer pending here.
	backlog   []uint32
	returned  []task
	pending   int
	unclaimed map[task]*delivery
	// stream is set by the feeder, which alone publishes to it.
	stream *queue.Stream
	// wanted says that a worker could run it. No stream is made before that.
	wanted  bool
	invited map[*worker]bool
	// durations are those of the latest few tasks.
	durations []time.Duration
	typical   time.Duration
}

func class(amount int64) int { return bits.Len64(uint64(max(amount, 1) - 1)) }

// laneOf returns the lane in which a task belongs, given its job's history so far.
func (s *sweep) laneOf(t task) *lane {
	setbacks, memory := s.setbacks[t.Job], s.memoryOf(t.Job)
	key := laneKey{
		cores: t.Cores, memoryClass: class(memory), model: s.jobModels[t.Job], singleRuns: t.IsRun(), sample: s.inSample(t.Job),
		solo: setbacks.GetLosses() > 0, unavailable: setbacks.GetUnavailable() != "",
	}
	split, _ := slices.BinarySearch(s.splits, memory)
	if split < len(s.splits) && class(s.splits[split]) == key.memoryClass {
		key.ceiling = s.splits[split]
	}
	var needed time.Duration
	if setbacks.GetAllocationEnds() >= 2 {
		needed = time.Duration(setbacks.LongestNanos) * 5 / 4 // An allocation like the last is not enough.
		key.timeClass = 1 + class(int64(needed.Seconds()))
	}
	l := s.lanes[key]
	if l == nil {
		l = &lane{laneKey: key, leastMemory: memory, unclaimed: map[task]*delivery{}, invited: map[*worker]bool{}}
		s.lanes[key] = l
	}
	l.leastMemory = min(l.leastMemory, memory)
	l.memory = max(l.memory, memory)
	l.time = max(l.time, needed)
	if key.unavailable {
		l.reason = setbacks.Unavailable
	}
	return l
}

// splitFor divides the lanes of which a worker with that much memory could run a part.
// Sizes are rounded down a little, so that nearly equal workers share one split.
func (s *sweep) splitFor(memory int64) {
	roundedBits := max(0, bits.Len64(uint64(memory))-6)
	split := memory >> roundedBits << roundedBits
	for _, l := range s.lanes {
		if l.waiting() > 0 && l.leastMemory <= split && memory < l.memory {
			s.splits = append(s.splits, split)
			slices.Sort(s.splits)
			s.splits = slices.Compact(s.splits)
			s.sortAgain(class(split))
			return
		}
	}
}

// sortAgain gives the waiting tasks of a memory class new lanes.
func (s *sweep) sortAgain(memoryClass int) {
	var waiting []task
	for key, l := range s.lanes {
		if key.memoryClass != memoryClass {
			continue
		}
		for _, d := range l.unclaimed {
			d.end()
			waiting = append(waiting, d.task)
		}
		waiting = append(waiting, l.returned...)
		for _, job := range l.backlog {
			waiting = append(waiting, task{Job: job, Cores: l.cores})
		}
		l.returned, l.backlog = nil, nil // The feeder may still be looking at it.
		delete(s.lanes, key)
	}
	slices.SortFunc(waiting, task.Compare)
	for _, t := range slices.Compact(waiting) {
		if !s.pending(t) || class(s.memoryOf(t.Job)) != memoryClass {
			continue
		}
		l := s.laneOf(t)
		l.pending++
		if t.IsRun() {
			l.returned = append(l.returned, t)
		} else {
			l.backlog = append(l.backlog, t.Job)
		}
	}
}

func (s *sweep) memoryOf(job uint32) int64 {
	least := max(s.setbacks[job].GetMemory(), 1<<smallestClass)
	if s.experiments != nil {
		return max(s.experiments.jobs[job].GetInstance().GetMemory(), least)
	}
	return max(s.Plan.Memory(int(job)), least)
}

// needs is the time that a worker must have left to start one of the tasks.
func (l *lane) needs() time.Duration { return max(l.time, l.typical) }

// waiting counts the tasks that no worker is known to hold.
func (l *lane) waiting() int { return l.pending + len(l.unclaimed) }

// next starts the delivery of up to count of the lane's pending tasks.
func (s *sweep) next(l *lane, count int) []*delivery {
	var deliveries []*delivery
	for len(deliveries) < count && len(l.returned)+len(l.backlog) > 0 {
		t := l.pop()
		if s.pending(t) && s.laneOf(t) == l && s.setbacks[t.Job].GetLosses() < maxLosses {
			deliveries = append(deliveries, s.deliver(t))
		}
	}
	return deliveries
}

func (l *lane) pop() task {
	if len(l.returned) > 0 {
		t := l.returned[0]
		l.returned = l.returned[1:]
		return t
	}
	job := l.backlog[0]
	l.backlog = l.backlog[1:]
	return task{Job: job, Cores: l.cores}
}

// reset gives up the lane's stream. The tasks in it are not to blame.
func (l *lane) reset() {
	l.stream = nil
	for _, d := range l.unclaimed {
		d.takeBack()
	}
	slices.SortFunc(l.returned, task.Compare)
}

// observe keeps the upper quartile of the latest tasks' wall times.
func (l *lane) observe(duration time.Duration) {
	var sorted [16]time.Duration
	l.durations = append(l.durations[max(0, len(l.durations)+1-len(sorted)):], duration)
	count := copy(sorted[:], l.durations)
	slices.Sort(sorted[:count])
	l.typical = sorted[count*3/4]
}
