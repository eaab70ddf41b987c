package plugins

import (
	"slices"
	"syscall"
	"time"

	"github.com/solverfarm/solverfarm/internal/proc"
)

// stopwatch times a solve on the process's CPU clock, and tells it when its budget is spent.
type stopwatch struct {
	stop      func() bool // Bound once, so that a run allocates nothing.
	startWall time.Time
	startCPU  time.Duration
	limit     time.Duration
	safeUntil time.Duration
	stopped   bool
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

func (w *stopwatch) time(solve func(stop func() bool) error, limit time.Duration) (lap, error) {
	w.limit, w.safeUntil, w.stopped = limit, limit, false
	children := childrenCPUTime()
	w.startWall = time.Now()
	w.startCPU = proc.CPUTime()
	err := solve(w.stop)
	cpu := proc.CPUTime() - w.startCPU
	wall := time.Since(w.startWall)
	return lap{cpu: cpu + childrenCPUTime() - children, wall: wall, stopped: w.stopped}, err
}

// expired reads the CPU clock, a system call, only when it could matter: on one core,
// CPU time cannot run ahead of the far cheaper wall clock.
func (w *stopwatch) expired() bool {
	if elapsed := time.Since(w.startWall); elapsed >= w.safeUntil && !w.stopped {
		left := w.limit - (proc.CPUTime() - w.startCPU)
		w.safeUntil, w.stopped = elapsed+left, left <= 0
	}
	return w.stopped
}

// floor returns the median reading for a solve that does nothing.
func (w *stopwatch) floor() time.Duration {
	readings := make([]time.Duration, 51)
	for i := range readings {
		lap, _ := w.time(func(func() bool) error { return nil }, time.Second)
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
