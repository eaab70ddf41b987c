package command

import (
	"errors"
	"os"
	"syscall"
	"time"

	"github.com/solverfarm/solverfarm/internal/proc"
)

// tree accounts for a program and all that it starts, which is everything below this process.
type tree struct {
	root   int
	pidfd  int // -1 on a kernel without them, where a nap is not cut short.
	status syscall.WaitStatus
	// ended is true of the root, and empty of the whole tree.
	ended, empty bool
	reapedCPU    time.Duration
	// seen has each process's own time at the last look. The kernel forgets the time of children
	// whose parent ignores SIGCHLD, and this is the only record of them.
	seen                    map[proc.Identity]time.Duration
	seenCPU                 time.Duration
	reapedPeak, sampledPeak int64
}

// wait reports whether the root has ended, after at most nap.
func (t *tree) wait(nap time.Duration) bool {
	sleep(t.pidfd, nap)
	t.reap()
	return t.ended
}

// reap collects the processes that have ended, and reports whether none is left.
func (t *tree) reap() bool {
	for !t.empty {
		var status syscall.WaitStatus
		var usage syscall.Rusage
		pid, err := syscall.Wait4(-1, &status, syscall.WNOHANG, &usage)
		if t.empty = errors.Is(err, syscall.ECHILD); pid <= 0 {
			break
		}
		t.reapedCPU += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
		t.reapedPeak = max(t.reapedPeak, int64(usage.Maxrss)<<10) //nolint:unconvert // It is narrower on some systems.
		if pid == t.root && !t.ended {
			t.status, t.ended = status, true
		}
	}
	return t.empty
}

// sample returns the CPU time so far. Parents are read first, so a child that is reaped meanwhile
// is missed for one look and never counted twice.
func (t *tree) sample() time.Duration {
	cpu, memory := t.reapedCPU, int64(0)
	for _, pid := range proc.Descendants(os.Getpid()) {
		usage := proc.UsageOf(pid)
		cpu += usage.CPU + usage.ChildrenCPU
		if gain := usage.CPU - t.seen[usage.Identity]; gain > 0 {
			t.seen[usage.Identity], t.seenCPU = usage.CPU, t.seenCPU+gain
		}
		memory += proc.Memory(pid)
		t.sampledPeak = max(t.sampledPeak, memory, proc.PeakMemory(pid))
	}
	return max(cpu, t.seenCPU)
}

// total returns the CPU time of a tree that is empty.
func (t *tree) total() time.Duration { return max(t.reapedCPU, t.seenCPU) }

func (t *tree) signal(signal syscall.Signal) {
	for _, pid := range proc.Descendants(os.Getpid()) {
		_ = syscall.Kill(pid, signal)
	}
}

// kill returns when the tree is empty. What forks away meanwhile is adopted, and dies in the next round.
func (t *tree) kill() {
	if !t.ended {
		_ = syscall.Kill(-t.root, syscall.SIGKILL)
	}
	for nap := shortestNap; !t.reap(); nap = min(2*nap, rareLook) {
		t.signal(syscall.SIGKILL)
		sleep(-1, nap)
	}
}

func (t *tree) close() {
	if t.pidfd >= 0 {
		_ = syscall.Close(t.pidfd)
	}
}
