package runlog

import (
	"fmt"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"
)

// Stop names the limit at which a run was killed.
type Stop string

// A run that ended by itself is NotStopped.
const (
	NotStopped    Stop = ""
	AtTimeLimit   Stop = "time"
	AtWallLimit   Stop = "wall"
	AtMemoryLimit Stop = "memory"
	AtOutputLimit Stop = "output"
)

// Ending says how a run ended, what it used, and under which limits it ran.
type Ending struct {
	// StartError says why the program could not be started.
	StartError string `json:"start_error,omitempty"`
	Stopped    Stop   `json:"stopped,omitempty"`
	ExitCode   int    `json:"exit_code"`
	// Signal is the number of the signal that ended the program, or 0.
	Signal int `json:"signal,omitempty"`

	CPU  time.Duration `json:"cpu_nanos"`
	Wall time.Duration `json:"wall_nanos"`
	// Waited is how long it slept while something else may have worked for it.
	Waited     time.Duration `json:"waited_nanos,omitempty"`
	PeakMemory int64         `json:"peak_memory_bytes,omitempty"`

	Limits Limits `json:"limits"`
}

// Limits are those of one run. Zero stands for none.
type Limits struct {
	// Timeout is the sweep's, and Cutoff a lower limit that racing set.
	Timeout time.Duration `json:"timeout_nanos,omitempty"`
	Cutoff  time.Duration `json:"cutoff_nanos,omitempty"`
	// Time is when the program is killed. It is later than the time-out for one that keeps its own time.
	Time time.Duration `json:"time_nanos,omitempty"`
	// WallClock says that those three apply to wall time, not to CPU time.
	WallClock bool `json:"wall_clock,omitempty"`
	// Anytime says that the time-out is a heuristic's budget.
	Anytime bool `json:"anytime,omitempty"`
	// Told says that the program was given the time-out.
	Told   bool          `json:"told,omitempty"`
	Wall   time.Duration `json:"wall_nanos,omitempty"`
	Memory int64         `json:"memory_bytes,omitempty"`
	Output int64         `json:"output_bytes,omitempty"`
}

// Clock returns the part of a time that the time-out applies to.
func (l Limits) Clock(t Time) time.Duration {
	if l.WallClock {
		return t.Wall
	}
	return t.CPU
}

// Spent returns the run's time on the clock that the time-out applies to.
func (e Ending) Spent() time.Duration { return e.Limits.Clock(Time{Wall: e.Wall, CPU: e.CPU}) }

// Exited reports whether the program ran and ended by itself, with ExitCode.
func (e Ending) Exited() bool { return e.StartError == "" && e.Stopped == NotStopped && e.Signal == 0 }

// String says what happened to the program, such as "exited with code 1".
func (e Ending) String() string {
	switch {
	case e.StartError != "":
		return "could not be started: " + e.StartError
	case e.Stopped == AtTimeLimit:
		return fmt.Sprintf("killed at its time limit of %v", e.Limits.Time)
	case e.Stopped == AtWallLimit:
		return fmt.Sprintf("killed at the wall limit of %v, having used %v of CPU time", e.Limits.Wall, e.CPU.Round(time.Millisecond))
	case e.Stopped == AtMemoryLimit:
		return "killed while holding " + humanize.IBytes(uint64(e.PeakMemory))
	case e.Stopped == AtOutputLimit:
		return "stopped at the output limit of " + humanize.IBytes(uint64(e.Limits.Output))
	case e.Signal != 0:
		return fmt.Sprintf("ended by signal %d (%v)", e.Signal, syscall.Signal(e.Signal))
	}
	return fmt.Sprintf("exited with code %d", e.ExitCode)
}
