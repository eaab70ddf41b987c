package command

import (
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/solverfarm/solverfarm/internal/tail"
	"github.com/solverfarm/solverfarm/plugins/host"
)

const (
	// The supervisor shares the program's core, so it looks rarely, and output does not wake it.
	firstLook = 10 * time.Millisecond
	rareLook  = 20 * time.Millisecond
	// closestLook spaces the looks just before the CPU limit.
	closestLook = 500 * time.Microsecond
	// shortestNap spaces the reads of a program that fills its pipe.
	shortestNap = 50 * time.Microsecond
	// longestTick is the most that one nap adds to the wall time, so a suspended job is not charged.
	longestTick = 5 * rareLook
	// lateness is how far past the CPU limit the scheduler may let a program run before a look.
	lateness = 5 * time.Millisecond
)

// limit names what a program was stopped for.
type limit int

const (
	noLimit limit = iota
	cpuLimit
	wallLimit
	outputLimit
)

// ending is how a task went.
type ending struct {
	status  syscall.WaitStatus
	stopped limit
	// fault says why it was not started, or was stopped for anything but CPU time.
	fault      string
	cpu, wall  time.Duration
	peakMemory int64
	// timely counts the bytes of standard output that were written within the CPU limit.
	timely int64
	stderr *tail.Buffer
}

// failure says what went wrong, or nothing if the program exited with an accepted code.
func (e ending) failure(accepted ...int32) string {
	switch {
	case e.fault != "":
		return e.fault
	case e.status.Signaled():
		return fmt.Sprintf("ended by signal %d (%v)", e.status.Signal(), e.status.Signal())
	case slices.Contains(accepted, int32(e.status.ExitStatus())):
		return ""
	}
	return fmt.Sprintf("exited with code %d", e.status.ExitStatus())
}

// interrupted reports whether the program was ended from outside.
func (e ending) interrupted() bool { return e.stopped == noLimit && host.FromOutside(e.status) }

// watch holds a running task to its limits.
type watch struct {
	task
	ending
	tree        *tree
	out, errors stream
	buffer      []byte
}

// follow waits for the program, stops it at a limit, and kills what it leaves behind.
func (w *watch) follow(started time.Time) error {
	err := w.enforce(started)
	w.wall = time.Since(started)
	if err == nil && w.stopped == cpuLimit && w.grace > 0 {
		err = w.terminate()
	}
	w.tree.kill()
	_, drainErr := w.drain()
	w.status = w.tree.status
	if w.stopped != cpuLimit || w.grace == 0 {
		w.cpu = w.tree.total()
	}
	if w.stopped == noLimit {
		w.markTimely()
		w.checkOutput()
	}
	return errors.Join(err, drainErr)
}

func (w *watch) enforce(last time.Time) error {
	var charged time.Duration
	nap, nextLook := firstLook, w.untilLook(firstLook)
	for w.stopped == noLimit {
		if w.tree.wait(min(nap, nextLook-charged)) {
			return nil
		}
		now := time.Now()
		charged, last = charged+min(now.Sub(last), longestTick), now
		var err error
		if nap, err = w.pace(nap); err != nil {
			return err
		}
		w.checkOutput()
		if charged >= nextLook && w.stopped == noLimit {
			w.look(charged)
			nextLook = charged + w.untilLook(min(charged, rareLook))
		}
	}
	return nil
}

// untilLook uses that on one core, CPU time cannot run ahead of the wall clock.
func (w *watch) untilLook(usual time.Duration) time.Duration {
	if w.cpuLimit == 0 {
		return usual
	}
	return max(closestLook, min(usual, w.cpuLimit-w.cpu))
}

// look comes after a read, so that all output so far was written within the time that it finds.
func (w *watch) look(charged time.Duration) {
	w.cpu = w.tree.sample()
	w.markTimely()
	switch {
	case w.cpuLimit > 0 && w.cpu > w.cpuLimit:
		w.stopped = cpuLimit
	case w.wallLimit > 0 && charged > w.wallLimit:
		w.stopped = wallLimit
		w.fault = fmt.Sprintf("killed at the wall limit of %v, having used %v of CPU time", w.wallLimit, w.cpu.Round(time.Millisecond))
	}
}

func (w *watch) markTimely() {
	if w.cpuLimit == 0 || w.cpu <= w.cpuLimit+lateness {
		w.timely = w.out.count
	}
}

func (w *watch) checkOutput() {
	if w.flooded() || w.status.Signal() == syscall.SIGXFSZ {
		w.stopped, w.fault = outputLimit, "stopped at the output limit of "+humanize.IBytes(uint64(w.outputLimit))
	}
}

func (w *watch) flooded() bool { return w.out.count+w.errors.count > w.outputLimit }

// terminate lets the program write down its solution.
func (w *watch) terminate() (err error) {
	w.tree.signal(syscall.SIGTERM)
	nap := closestLook
	for waited := time.Duration(0); waited < w.grace && err == nil && !w.flooded(); waited += max(nap, closestLook) {
		if w.tree.reap() {
			break
		}
		sleep(-1, nap) // A wrapper script may end at once, while its solver is still writing.
		nap, err = w.pace(nap)
	}
	return err
}

// pace reads what has been printed, and returns a nap short enough to keep the pipes from filling.
func (w *watch) pace(nap time.Duration) (time.Duration, error) {
	filling, err := w.drain()
	if filling {
		return max(shortestNap, nap/8), err
	}
	return min(2*nap, rareLook), err
}

func (w *watch) drain() (filling bool, err error) {
	outFilling, outErr := w.out.drain(w.buffer)
	errorsFilling, errorsErr := w.errors.drain(w.buffer)
	return outFilling || errorsFilling, errors.Join(outErr, errorsErr)
}
