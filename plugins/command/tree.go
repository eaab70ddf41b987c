package command

import (
	"errors"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/solverfarm/solverfarm/internal/proc"
	"github.com/solverfarm/solverfarm/plugins/trace"
)

// tree accounts for a program and all that it starts, which is everything below this process.
type tree struct {
	root   int
	pidfd  int // -1 on a kernel without them, where a nap is not cut short.
	status syscall.WaitStatus
	// ended is true of the root, and empty of the whole tree.
	ended, empty bool
	// members are the processes at the last look, parents first.
	members   []int
	waited    waitedFor
	reapedCPU time.Duration
	// paths is nil unless the tree is watched. Its system calls with a path then wait until it is served.
	paths *trace.Watch

	// The kernel forgets the time of children whose parent ignores SIGCHLD. Once that is noticed, the
	// clock counts. Where there is none, the only record of them is seen: each process's time at the last look.
	losesChildren bool
	clock         *proc.TreeClock
	seen          map[proc.Identity]time.Duration
	seenCPU       time.Duration

	meter                   proc.MemoryMeter
	files                   memoryFiles
	reapedPeak, sampledPeak int64
}

// wait reports whether the root has ended, after at most nap.
func (t *tree) wait(nap time.Duration) bool {
	t.sleep(t.pidfd, nap)
	t.reap()
	return t.ended
}

// sleep returns early if the process of pidfd ends. It serves a watched tree's calls meanwhile.
func (t *tree) sleep(pidfd int, nap time.Duration) {
	if t.paths == nil {
		sleep(pidfd, -1, nap)
		return
	}
	deadline := time.Now().Add(nap)
	for sleep(pidfd, t.paths.Descriptor(), nap) {
		t.paths.Serve()
		nap = time.Until(deadline)
		if nap <= 0 {
			return
		}
	}
}

// reap collects the processes that have ended, and reports whether none is left.
func (t *tree) reap() bool {
	for !t.empty {
		var status syscall.WaitStatus
		var usage syscall.Rusage
		pid, err := syscall.Wait4(-1, &status, syscall.WNOHANG, &usage)
		t.empty = errors.Is(err, syscall.ECHILD)
		if pid <= 0 {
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

// sampleCPU returns the CPU time so far. Parents are read first, so a child that is reaped meanwhile
// is missed for one look and never counted twice.
func (t *tree) sampleCPU() time.Duration {
	cpu := t.reapedCPU
	t.members, t.waited = proc.Descendants(os.Getpid()), waitedFor{}
	seen := make(map[proc.Identity]time.Duration, len(t.members))
	for _, pid := range t.members {
		usage := proc.UsageOf(pid)
		cpu += usage.CPU + usage.ChildrenCPU
		if usage.ChildrenFaults > 0 {
			t.waited.parents++
			t.waited.faults += usage.ChildrenFaults
		}
		t.seenCPU += max(0, usage.CPU-t.seen[usage.Identity])
		seen[usage.Identity] = max(usage.CPU, t.seen[usage.Identity])
		t.losesChildren = t.losesChildren || usage.IgnoresChildren
	}
	t.seen = seen
	return t.withLostChildren(cpu)
}

// totalCPU returns the CPU time of a tree that is empty.
func (t *tree) totalCPU() time.Duration {
	// A parent can also discard its children with SA_NOCLDWAIT, which shows only in their missing time.
	t.losesChildren = t.losesChildren || t.seenCPU > t.reapedCPU+time.Millisecond
	return t.withLostChildren(t.reapedCPU)
}

// withLostChildren uses the clock only where it is needed, since it also counts what a hypervisor takes away.
func (t *tree) withLostChildren(cpu time.Duration) time.Duration {
	if t.losesChildren {
		cpu = max(cpu, t.clock.Read())
	}
	return max(cpu, t.seenCPU)
}

// sampleMemory returns the most that the members have held so far.
func (t *tree) sampleMemory() int64 {
	holding := t.meter.Read(t.members)
	// Mapped pages of the tree's tmpfs files are in both figures.
	shared := max(holding.Shared, t.files.size(t.members))
	t.sampledPeak = max(t.sampledPeak, holding.Anonymous+shared, t.meter.LargestPeak)
	return t.sampledPeak
}

// asleep reports whether no member wants a CPU, or waits for a disk or for the watcher.
func (t *tree) asleep() bool {
	if len(t.members) == 0 || slices.ContainsFunc(t.members, proc.Awake) {
		return false
	}
	return t.paths == nil || !sleep(-1, t.paths.Descriptor(), 0)
}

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
		sleep(-1, -1, nap)
	}
}

func (t *tree) close() {
	t.clock.Close()
	if t.pidfd >= 0 {
		_ = syscall.Close(t.pidfd)
	}
}
