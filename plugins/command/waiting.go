package command

import (
	"time"

	"github.com/solverfarm/solverfarm/results/runlog"
)

// waiting adds up the time for which a program slept, as a client does while its server works.
// A program that waits for a CPU or a disk is not asleep, so a loaded machine adds nothing.
type waiting struct {
	last      runlog.Time
	wasAsleep bool
	// certain covers the stretches between two looks that both found it asleep, and likely those where one did.
	certain, likely time.Duration
}

// busy reports whether the program has computed for most of the time since the last look.
func (w *waiting) busy(now runlog.Time) bool { return now.CPU-w.last.CPU > (now.Wall-w.last.Wall)/2 }

func (w *waiting) note(now runlog.Time, asleep bool) {
	idle := max(0, (now.Wall-w.last.Wall)-(now.CPU-w.last.CPU))
	if asleep && w.wasAsleep {
		w.certain += idle
	}
	if asleep || w.wasAsleep {
		w.likely += idle
	}
	w.last, w.wasAsleep = now, asleep
}

// soFar returns 0 unless the program has slept for longer than it has computed.
func (w *waiting) soFar() time.Duration {
	if w.certain > w.last.CPU {
		return w.likely
	}
	return 0
}

// total is soFar at the program's end. If some of its children's time is known to be missing, only
// the wall clock bounds that.
func (w *waiting) total(end runlog.Time, timeIsMissing bool) time.Duration {
	if timeIsMissing {
		return max(0, end.Wall-end.CPU)
	}
	w.note(end, false)
	return w.soFar()
}
