package builtin

import (
	"time"

	"github.com/solverfarm/solverfarm/internal/proc"
)

const (
	// longSolve is the time from which a read of the CPU clock, a system call, is lost in the noise.
	longSolve = 100 * time.Microsecond
	// longPause between loading and solving means that the collector ran or the core was lost.
	longPause = 20 * time.Microsecond
)

// split measures the CPU time to a point within a timed solve, without slowing a short one.
// For that it reads the CPU clock before the timed part, and bridges the gap by the wall clock.
type split struct {
	epoch                        time.Time // time.Since reads one clock, time.Now two
	startedCPU, started, elapsed time.Duration
}

// prepare is called last in the untimed part.
func (s *split) prepare() {
	s.startedCPU, s.epoch = proc.CPUTime(), time.Now()
}

func (s *split) start() {
	s.started = time.Since(s.epoch)
	s.startedCPU += s.started
	if s.started > longPause {
		s.startedCPU = proc.CPUTime()
	}
}

func (s *split) take() {
	s.elapsed = time.Since(s.epoch) - s.started
	if s.elapsed > longSolve {
		s.elapsed = max(proc.CPUTime()-s.startedCPU, 0)
	}
}
