// Package fault tells the failures that a machine causes from those that a program brings on itself.
// Each reason says what to mend. A failure is the machine's only on evidence, and only while the
// machine offers less than a run may expect, so one that would happen anywhere stays the program's.
package fault

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/solverfarm/solverfarm/internal/lazy"
	"github.com/solverfarm/solverfarm/internal/proc"
)

const (
	// UsualRoom is the disk space that a program without an output limit may expect.
	UsualRoom = 256 << 20
	// fullDisk is the free space below which a disk counts as full.
	fullDisk = 256 << 10
)

const (
	mendDisk  = "make room there, or point TMPDIR at a larger disk"
	mendFiles = "a network file system lost a file that was in use: keep programs and instances unchanged while a sweep runs"
)

// OfError returns the reason if an error of solverfarm's own is the machine's, and otherwise nothing.
func OfError(err error) string {
	number, _ := errors.AsType[syscall.Errno](err)
	switch number {
	case syscall.ENOSPC, syscall.EDQUOT:
		return fmt.Sprintf("its temporary folder is full (%v): %s", err, mendDisk)
	case syscall.EROFS:
		return fmt.Sprintf("%v: point TMPDIR at a folder that can be written", err)
	case syscall.EFBIG:
		return fmt.Sprintf("%v: raise ulimit -f", err)
	case syscall.EMFILE, syscall.ENFILE:
		return fmt.Sprintf("%v: raise ulimit -n", err)
	case syscall.EAGAIN:
		return fmt.Sprintf("%v: raise ulimit -u, or the control group's limit on processes", err)
	case syscall.ENOMEM:
		return fmt.Sprintf("%v: free some memory, or raise ulimit -v", err)
	case syscall.ESTALE, syscall.ETXTBSY:
		return fmt.Sprintf("%v: keep programs and instances unchanged while a sweep runs", err)
	case syscall.EIO:
		return fmt.Sprintf("%v: check the disk or the file server", err)
	}
	return ""
}

// Failure is what is known of a program that has just failed.
type Failure struct {
	// Signal ended it, or ExitCode did.
	Signal   syscall.Signal
	ExitCode int
	// Said is the end of its output, or why it could not be started.
	Said string
	// CPU is its time, and Held its peak memory.
	CPU  time.Duration
	Held int64
	// Dir is its working folder, as it left it.
	Dir string
	// Room and Memory are the bytes of disk and memory that it was entitled to. Memory is 0 if unknown.
	Room, Memory int64
	// OOMKilled says that the kernel killed some process for want of memory while it ran.
	OOMKilled bool
}

var (
	saidNoSpace    = lazy.Regexp(`(?i)no space left on device|disk quota exceeded`)
	saidNoExec     = lazy.Regexp(`(?i)permission denied|failed to map segment`)
	saidStale      = lazy.Regexp(`(?i)stale (nfs )?file handle`)
	saidBusError   = lazy.Regexp(`(?i)bus error|SIGBUS`)
	saidOverQuota  = lazy.Regexp(`(?i)disk quota exceeded`)
	saidNoResource = lazy.Regexp(`(?i)resource temporarily unavailable|can(not|'t) (fork|start new thread)|unable to create (new )?native thread`)
)

// Reason returns what is wrong with the machine, or nothing if the failure is the program's own.
func (f Failure) Reason() string {
	switch {
	case f.OOMKilled:
		return "the kernel ran out of memory and killed a process: stop what else uses this machine's memory, or lower the worker's --memory"
	case saidStale().MatchString(f.Said):
		return mendFiles
	case f.metFullDisk() && f.room() < f.Room:
		return fmt.Sprintf("its temporary folder had room for only %s, and a run may write %s: %s",
			humanize.IBytes(uint64(f.room())), humanize.IBytes(uint64(f.Room)), mendDisk)
	case (f.ExitCode == 126 || saidNoExec().MatchString(f.Said)) && proc.NoExec(f.Dir):
		return "its temporary folder is mounted noexec: point TMPDIR at a folder from which programs may run"
	}
	return cmp.Or(OfCPUTime(f.CPU), f.lowLimit())
}

// Outgrew reports whether the kernel killed a program that took more than its memory faster than anything looked.
// That is the program's own doing.
func (f Failure) Outgrew() bool { return f.OOMKilled && f.Memory > 0 && f.Held > f.Memory }

// MayPass reports whether a passing trouble of the machine could have caused the failure: a program
// file that was replaced, a disk that another run filled, or a shortage of processes. Such a run is
// worth repeating, and is the program's own failure if that ends the same way.
func (f Failure) MayPass() bool {
	return f.endedBy(syscall.SIGBUS) || saidBusError().MatchString(f.Said) || saidNoResource().MatchString(f.Said) ||
		f.metFullDisk() && proc.SpaceUsed(f.Dir) < f.Room
}

// endedBy includes the exit code with which a shell passes on its child's signal.
func (f Failure) endedBy(signals ...syscall.Signal) bool {
	return slices.Contains(signals, f.Signal) || slices.Contains(signals, syscall.Signal(f.ExitCode-128))
}

func (f Failure) metFullDisk() bool {
	return saidNoSpace().MatchString(f.Said) || proc.FreeSpace(f.Dir) < fullDisk
}

// room returns the space that the program has had.
func (f Failure) room() int64 {
	if saidOverQuota().MatchString(f.Said) { // The disk's free space says nothing of a quota.
		return proc.SpaceUsed(f.Dir)
	}
	return proc.SpaceUsed(f.Dir) + proc.FreeSpace(f.Dir)
}

// OfScratch explains an error in making or using a worker's own folders.
func OfScratch(err error) string {
	if reason := OfError(err); reason != "" {
		return reason
	}
	if errors.As(err, new(*os.PathError)) || errors.As(err, new(*os.LinkError)) {
		return fmt.Sprintf("%v: point TMPDIR at a folder that exists, can be written and is not cleared while the worker runs", err)
	}
	return err.Error()
}

// OOMWatch notices the kernel's kills. The zero value is ready.
type OOMWatch struct {
	count  int64
	readAt time.Time
}

// Start forgets earlier kills. Reading their count takes too long to do before every short run.
func (w *OOMWatch) Start() {
	if time.Since(w.readAt) > time.Second {
		w.Killed()
	}
}

// Killed reports whether there has been a kill since Start, or just before it.
func (w *OOMWatch) Killed() bool {
	before := w.count
	w.count, w.readAt = proc.OOMKills(), time.Now()
	return w.count > before
}
