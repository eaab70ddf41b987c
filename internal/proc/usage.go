package proc

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"time"
)

// clockTick is the unit of times in /proc, whatever the kernel's own tick is.
const clockTick = 10 * time.Millisecond

// MostRounding is what [Usage.ChildrenCPU] can lack: a tick each of user and system time.
const MostRounding = 2 * clockTick

// Identity tells a process from a later one with the same id.
type Identity struct {
	pid     int
	started int64
}

// Usage is the CPU time that a process has been charged.
type Usage struct {
	Identity Identity
	CPU      time.Duration
	// ChildrenCPU is that of the children which it has waited for, rounded down.
	ChildrenCPU time.Duration
	// ChildrenFaults counts their minor page faults, of which every process has some.
	ChildrenFaults int64
	// IgnoresChildren says that it ignores SIGCHLD, so that its children are never added to that.
	IgnoresChildren bool
}

// UsageOf returns the zero Usage if the process is gone.
func UsageOf(pid int) Usage {
	fields := statFields(fmt.Sprintf("/proc/%d/stat", pid))
	const childrenFaults, childrenUser, childrenSystem, startTime, ignoredSignals = 8, 13, 14, 19, 30
	if len(fields) <= ignoredSignals {
		return Usage{}
	}
	return Usage{
		Identity:        Identity{pid, number(fields[startTime])},
		CPU:             CPUTimeOf(pid),
		ChildrenCPU:     time.Duration(number(fields[childrenUser])+number(fields[childrenSystem])) * clockTick,
		ChildrenFaults:  number(fields[childrenFaults]),
		IgnoresChildren: number(fields[ignoredSignals])&(1<<(syscall.SIGCHLD-1)) != 0,
	}
}

// TreeCPU adds up the CPU time of a process and its descendants, with the children that they have waited for.
func TreeCPU(pid int) time.Duration { return TotalCPU(append([]int{pid}, Descendants(pid)...)) }

// TotalCPU adds up the CPU time of some processes, with the children that they have waited for.
func TotalCPU(pids []int) time.Duration {
	var total time.Duration
	for _, member := range pids {
		usage := UsageOf(member)
		total += usage.CPU + usage.ChildrenCPU
	}
	return total
}

// Awake reports whether a thread of the process runs, or waits for a CPU, for a disk or to be continued.
func Awake(pid int) bool {
	const asleep = "SIZX"
	threads, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
	for _, thread := range threads {
		fields := statFields(fmt.Sprintf("/proc/%d/task/%s/stat", pid, thread.Name()))
		if len(fields) > 0 && !strings.Contains(asleep, fields[0]) {
			return true
		}
	}
	return len(threads) == 0 // It has only just ended.
}

// statFields returns what follows the name, which may hold anything.
func statFields(path string) []string {
	stat := readText(path)
	return strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
}

// kilobytes returns, in bytes, a size from a "key: value kB" listing.
func kilobytes(listing, key string) int64 {
	return number(strings.TrimSuffix(field(listing, key), " kB")) << 10
}
