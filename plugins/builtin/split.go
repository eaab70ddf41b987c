package builtin

import (
	"time"

	"github.com/solverfarm/solverfarm/internal/proc"
)

// longSolve is the time from which a read of the CPU clock, a system call, is lost in the noise.
const longSolve = 100 * time.Microsecond

// split measures the CPU time to a point within a timed solve, without slowing a short one.
// It takes the lesser of two upper bounds: the wall time, which is exact unless the process lost
// its core, and the CPU time since loading, which is exact unless the collector ran in between.
type split struct {
	epoch                       time.Time // time.Since reads one clock, time.Now two
	loadedCPU, started, elapsed time.Duration
}

// prepare is called last in the untimed part.
func (s *split) prepare() {
	s.epoch, s.loadedCPU = time.Now(), proc.CPUTime()
}

func (s *split) start() {
	s.started = time.Since(s.epoch)
}

func (s *split) take() {
	if s.elapsed = time.Since(s.epoch) - s.started; s.elapsed > longSolve {
		s.elapsed = min(s.elapsed, proc.CPUTime()-s.loadedCPU)
	}
}
