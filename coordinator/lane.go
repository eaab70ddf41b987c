package coordinator

import (
	"math/bits"
	"slices"
	"time"

	"github.com/solverfarm/solverfarm/jobs/queue"
)

// smallestClass is the memory class of all jobs up to 16 MiB.
const smallestClass = 24

// laneKey says what a lane's jobs need of a worker.
type laneKey struct {
	// Memory, and for jobs that allocations have cut off twice, seconds, as powers of two.
	memoryClass, timeClass int
	// ceiling is the split of its sweep that its jobs stay within, if one lies in their class.
	ceiling int64
	// solo marks suspects: a worker vanished while it held them.
	solo bool
	// unavailable marks jobs whose file some worker could not open.
	unavailable bool
}

// lane is the jobs of one sweep with like needs, and the stream that carries a window of them.
type lane struct {
	laneKey
	least int64 // Of memory.
	// The most that any of its jobs needs.
	memory int64
	time   time.Duration
	// reason is the last for which a file was unavailable.
	reason string

	backlog, returned []uint32 // They may hold jobs that are no longer pending here.
	pending           int
	unclaimed         map[uint32]*flight
	stream            *queue.Stream
	// wanted says that a worker could run it. No stream is made before that.
	wanted    bool
	invited   map[*worker]bool
	durations []time.Duration // The latest few.
	typical   time.Duration
}

func class(amount int64) int { return bits.Len64(uint64(max(amount, 1) - 1)) }

// laneOf returns the lane in which a job belongs, given its history so far.
func (s *sweep) laneOf(job uint32) *lane {
	trouble, memory := s.troubles[job], s.memoryOf(job)
	key := laneKey{memoryClass: class(memory), solo: trouble.GetLosses() > 0, unavailable: trouble.GetUnavailable() != ""}
	if at, _ := slices.BinarySearch(s.splits, memory); at < len(s.splits) && class(s.splits[at]) == key.memoryClass {
		key.ceiling = s.splits[at]
	}
	var needed time.Duration
	if trouble.GetAllocationEnds() >= 2 {
		needed = time.Duration(trouble.LongestNanos) * 5 / 4 // An allocation like the last is not enough.
		key.timeClass = 1 + class(int64(needed.Seconds()))
	}
	l := s.lanes[key]
	if l == nil {
		l = &lane{laneKey: key, least: memory, unclaimed: map[uint32]*flight{}, invited: map[*worker]bool{}}
		s.lanes[key] = l
	}
	l.least, l.memory, l.time = min(l.least, memory), max(l.memory, memory), max(l.time, needed)
	if key.unavailable {
		l.reason = trouble.Unavailable
	}
	return l
}

// splitFor divides the lanes of which a worker with that much memory could run a part.
// Sizes are rounded down a little, so that nearly equal workers share one split.
func (s *sweep) splitFor(memory int64) {
	spare := max(0, bits.Len64(uint64(memory))-6)
	split := memory >> spare << spare
	straddles := func(l *lane) bool { return l.waiting() > 0 && l.least <= split && memory < l.memory }
	for _, l := range s.lanes {
		if straddles(l) {
			s.splits = slices.Compact(slices.Sorted(slices.Values(append(s.splits, split))))
			s.sortAgain(class(split))
			return
		}
	}
}

// sortAgain gives the waiting jobs of a memory class new lanes.
func (s *sweep) sortAgain(memoryClass int) {
	var waiting []uint32
	for key, l := range s.lanes {
		if key.memoryClass == memoryClass {
			for _, f := range l.unclaimed {
				f.land()
				waiting = append(waiting, f.job)
			}
			waiting = slices.Concat(waiting, l.returned, l.backlog)
			l.returned, l.backlog = nil, nil // The feeder may still be looking at it.
			delete(s.lanes, key)
		}
	}
	slices.Sort(waiting)
	for _, job := range slices.Compact(waiting) {
		if s.pending(job) && class(s.memoryOf(job)) == memoryClass {
			s.enqueue(job, false)
		}
	}
}

func (s *sweep) memoryOf(job uint32) int64 {
	return max(s.Plan.Memory(int(job)), s.troubles[job].GetMemory(), 1<<smallestClass)
}

// needs is the time that a worker must have left to start one of the jobs.
func (l *lane) needs() time.Duration { return max(l.time, l.typical) }

// waiting counts the jobs that no worker is known to hold.
func (l *lane) waiting() int { return l.pending + len(l.unclaimed) }

// next launches up to count of the lane's pending jobs.
func (s *sweep) next(l *lane, count int) (flights []*flight) {
	for _, list := range []*[]uint32{&l.returned, &l.backlog} {
		for ; len(*list) > 0 && len(flights) < count; *list = (*list)[1:] {
			if job := (*list)[0]; s.pending(job) && s.laneOf(job) == l && s.troubles[job].GetLosses() < maxLosses {
				flights = append(flights, s.launch(job))
			}
		}
	}
	return flights
}

// reset gives up the lane's stream. The jobs in it are not to blame.
func (l *lane) reset() {
	l.stream = nil
	for _, f := range l.unclaimed {
		f.takeBack(nil)
	}
	slices.Sort(l.returned)
}

// observe keeps the upper quartile of the latest jobs' wall times.
func (l *lane) observe(duration time.Duration) {
	var sorted [16]time.Duration
	l.durations = append(l.durations[max(0, len(l.durations)+1-len(sorted)):], duration)
	count := copy(sorted[:], l.durations)
	slices.Sort(sorted[:count])
	l.typical = sorted[count*3/4]
}
