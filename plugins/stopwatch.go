package plugins

import (
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/solverfarm/solverfarm/internal/proc"
)

// budget is the time that a solve may take.
type budget struct {
	limit     time.Duration
	wallClock bool
	cores     int
}

// stopwatch times a solve on the process's CPU clock, and tells it when its budget is spent.
type stopwatch struct {
	stop      func() bool // Bound once, so that a run allocates nothing.
	startWall time.Time
	startCPU  time.Duration
	budget    budget
	// A solver with several cores calls stop from several goroutines.
	safeUntil atomic.Int64
	stopped   atomic.Bool
}

type lap struct {
	cpu, wall time.Duration
	stopped   bool
}

func newStopwatch() *stopwatch {
	w := &stopwatch{}
	w.stop = w.expired
	return w
}

func (w *stopwatch) time(solve func(stop func() bool) error, allowed budget) (lap, error) {
	w.budget = allowed
	w.safeUntil.Store(int64(allowed.limit) / int64(allowed.cores))
	w.stopped.Store(false)
	children := childrenCPUTime()
	w.startWall = time.Now()
	w.startCPU = proc.CPUTime()
	err := solve(w.stop)
	cpu := proc.CPUTime() - w.startCPU
	wall := time.Since(w.startWall)
	return lap{cpu: cpu + childrenCPUTime() - children, wall: wall, stopped: w.stopped.Load()}, err
}

// expired reads the CPU clock, a system call, only when it could matter: on each core,
// CPU time cannot run ahead of the far cheaper wall clock.
func (w *stopwatch) expired() bool {
	elapsed := time.Since(w.startWall)
	if int64(elapsed) < w.safeUntil.Load() || w.stopped.Load() {
		return w.stopped.Load()
	}
	left := w.budget.limit - elapsed
	if !w.budget.wallClock {
		left = (w.budget.limit - (proc.CPUTime() - w.startCPU)) / time.Duration(w.budget.cores)
	}
	w.safeUntil.Store(int64(elapsed + left))
	if left <= 0 {
		w.stopped.Store(true)
	}
	return left <= 0
}

// floor returns the median reading for a solve that does nothing.
func (w *stopwatch) floor() time.Duration {
	readings := make([]time.Duration, 51)
	for i := range readings {
		lap, _ := w.time(func(func() bool) error { return nil }, budget{limit: time.Second, cores: 1})
		readings[i] = lap.cpu
	}
	slices.Sort(readings)
	return readings[len(readings)/2]
}

// childrenCPUTime counts the work that a solver hands to other processes.
func childrenCPUTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_CHILDREN, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
