package command

import (
	"cmp"
	"syscall"
	"time"

	"github.com/solverfarm/solverfarm/results/runlog"
)

const (
	// The supervisor shares the program's cores, so it looks rarely, and output does not wake it.
	firstLook = 2 * time.Millisecond
	rareLook  = 20 * time.Millisecond
	// closestLook spaces the looks just before the time limit.
	closestLook = 500 * time.Microsecond
	// firstMemoryLook spares short runs the dearest part of a look.
	firstMemoryLook = 8 * time.Millisecond
	// shortestNap spaces the reads of a program that fills its pipe.
	shortestNap = 50 * time.Microsecond
	// wallClockNap bounds how long a full pipe can hold up a program whose wall time counts.
	wallClockNap = 2 * time.Millisecond
	// longestTick is the most that one nap adds to the wall time, so a suspended job is not charged.
	longestTick = 5 * rareLook
	// suspension is a nap so long that load does not explain it.
	suspension = 2 * time.Second
	// lateness is how far past the time limit the scheduler may let a program run before a look.
	lateness = 5 * time.Millisecond
)

// watch holds a running task to its limits, and fills in its recording.
type watch struct {
	task
	recording   *recording
	ending      *runlog.Ending
	tree        *tree
	out, errors stream
	buffer      []byte
	started     time.Time
	waiting     waiting
	rounding    rounding

	// charged is the wall time up to lastTick, without suspensions.
	charged, lastTick time.Duration
	// filled says that a pipe has held the program up since the last look.
	filled bool
	// lastLook is the time at the last look, and finish that at which all had been read.
	lastLook, finish runlog.Time
}

// follow waits for the program, stops it at a limit, and kills what it leaves behind.
func (w *watch) follow() error {
	e := w.ending
	err := w.enforce()
	e.Wall = time.Since(w.started)
	graceful := err == nil && e.Stopped == runlog.AtTimeLimit && w.grace > 0
	if graceful {
		err = w.terminate()
	}
	w.tree.kill()
	_, drainErr := w.drain()

	e.CPU = w.tree.totalCPU()
	w.finish = runlog.Time{Wall: e.Wall, CPU: e.CPU}
	if graceful { // The grace is not part of its time. The millisecond keeps the two apart in a stored log.
		e.CPU = w.lastLook.CPU
		w.finish.Wall = time.Since(w.started) + time.Millisecond
	}
	w.mark(w.finish)
	w.recording.Stdout.Tighten(w.finish.CPU)
	w.recording.Stderr.Tighten(w.finish.CPU)
	if status := w.tree.status; status.Signaled() {
		e.Signal = int(status.Signal())
	} else {
		e.ExitCode = status.ExitStatus()
	}
	if e.Stopped == runlog.NotStopped && w.flooded() {
		e.Stopped = runlog.AtOutputLimit
	}
	// A run that is ranked by wall time needs this too, since a later revision may rank it by CPU time.
	e.Waited = w.waiting.total(runlog.Time{Wall: w.charged, CPU: e.CPU}, w.tree.losesChildren && w.tree.clock == nil)
	return cmp.Or(err, drainErr)
}

func (w *watch) enforce() error {
	nap, nextLook := firstLook, w.untilLook(firstLook)
	for w.ending.Stopped == runlog.NotStopped {
		ended := w.tree.wait(min(nap, nextLook-w.charged))
		w.tick(time.Since(w.started))
		if ended {
			return nil
		}
		var err error
		nap, err = w.pace(nap)
		switch {
		case err != nil:
			return err
		case w.flooded():
			w.ending.Stopped = runlog.AtOutputLimit
		case w.charged >= nextLook:
			w.look()
			nextLook = w.charged + w.untilLook(min(w.charged, rareLook))
		}
	}
	return nil
}

// tick charges the wall time since the last tick.
func (w *watch) tick(now time.Duration) {
	passed := now - w.lastTick
	w.charged, w.lastTick = w.charged+min(passed, longestTick), now
	w.recording.suspended = w.recording.suspended || passed > suspension
}

// untilLook uses that CPU time grows no faster than the wall clock on each core.
func (w *watch) untilLook(usual time.Duration) time.Duration {
	if w.limits.Time == 0 {
		return usual
	}
	left := w.limits.Time - w.limits.Clock(w.rounding.latest)
	if !w.limits.WallClock {
		left /= time.Duration(max(1, w.cores))
	}
	return max(closestLook, min(usual, left))
}

// look comes after a read, so that all output so far was written within the time that it finds.
func (w *watch) look() {
	w.lastLook = runlog.Time{Wall: time.Since(w.started), CPU: w.tree.sampleCPU()}
	w.rounding.note(w.lastLook, w.tree.waited, w.cores)
	w.mark(w.rounding.latest)
	now := runlog.Time{Wall: w.charged, CPU: w.lastLook.CPU}
	w.waiting.note(now, !w.filled && !w.waiting.busy(now) && w.tree.asleep())
	w.filled = false
	var memory int64
	if w.charged >= firstMemoryLook {
		memory = w.tree.sampleMemory()
	}
	switch limits := w.limits; {
	case limits.Memory > 0 && memory > limits.Memory:
		w.ending.Stopped = runlog.AtMemoryLimit
	case limits.Time > 0 && limits.Clock(w.lastLook) > limits.Time:
		w.ending.Stopped = runlog.AtTimeLimit
	case limits.Anytime && !limits.WallClock && now.CPU+w.waiting.soFar() > limits.Time: // A server's work comes out of the budget.
		w.ending.Stopped = runlog.AtTimeLimit
	case limits.Wall > 0 && w.charged > limits.Wall:
		w.ending.Stopped = runlog.AtWallLimit
	}
}

func (w *watch) mark(now runlog.Time) {
	if w.stdout == nil {
		w.recording.Stdout.Mark(w.out.count, now)
	}
	w.recording.Stderr.Mark(w.errors.count, now)
}

// timeOfFile dates an output file, of which only the last change is known.
func (w *watch) timeOfFile(changed time.Time) runlog.Time {
	if changed.Sub(w.started) <= w.ending.Wall {
		return runlog.Time{Wall: w.ending.Wall, CPU: w.ending.CPU}
	}
	return w.finish
}

func (w *watch) flooded() bool { return int64(w.out.count+w.errors.count) > w.limits.Output }

// terminate lets the program write down its solution.
func (w *watch) terminate() (err error) {
	w.tree.signal(syscall.SIGTERM)
	nap := closestLook
	for waited := time.Duration(0); waited < w.grace && err == nil && !w.flooded(); waited += max(nap, closestLook) {
		if w.tree.reap() {
			break
		}
		w.tree.sleep(-1, nap) // A wrapper script may end at once, while its solver is still writing.
		nap, err = w.pace(nap)
	}
	return err
}

// pace reads what has been printed, and returns a nap short enough to keep the pipes from filling.
func (w *watch) pace(nap time.Duration) (time.Duration, error) {
	filling, err := w.drain()
	w.filled = w.filled || filling
	switch {
	case filling:
		return max(shortestNap, nap/4), err
	case w.limits.WallClock:
		return min(2*nap, wallClockNap), err
	}
	return min(2*nap, rareLook), err
}

func (w *watch) drain() (filling bool, err error) {
	outFilling, outErr := w.out.drain(w.buffer)
	errorsFilling, errorsErr := w.errors.drain(w.buffer)
	return outFilling || errorsFilling, cmp.Or(outErr, errorsErr)
}
