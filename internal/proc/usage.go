package proc

import (
	"fmt"
	"os"
	"strings"
	"time"
)

// clockTick is the unit of times in /proc, whatever the kernel's own tick is.
const clockTick = 10 * time.Millisecond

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
}

// UsageOf returns the zero Usage if the process is gone.
func UsageOf(pid int) Usage {
	stat := readText(fmt.Sprintf("/proc/%d/stat", pid))
	fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:]) // The name before it may hold anything.
	const childrenUser, childrenSystem, startTime = 13, 14, 19
	if len(fields) <= startTime {
		return Usage{}
	}
	return Usage{
		Identity:    Identity{pid, number(fields[startTime])},
		CPU:         CPUTimeOf(pid),
		ChildrenCPU: time.Duration(number(fields[childrenUser])+number(fields[childrenSystem])) * clockTick,
	}
}

// TreeCPU adds up the CPU time of a process and its descendants, with the children that they have waited for.
func TreeCPU(pid int) time.Duration {
	var total time.Duration
	for _, member := range append([]int{pid}, Descendants(pid)...) {
		usage := UsageOf(member)
		total += usage.CPU + usage.ChildrenCPU
	}
	return total
}

// PeakMemory returns the most resident bytes that a process has had since it started its program.
func PeakMemory(pid int) int64 {
	return kilobytes(readText(fmt.Sprintf("/proc/%d/status", pid)), "VmHWM")
}

// ResetPeakMemory lowers this process's peak to its present size, where the kernel allows that.
func ResetPeakMemory() { _ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0) }

// kilobytes returns, in bytes, a size from a "key: value kB" listing.
func kilobytes(listing, key string) int64 {
	return number(strings.TrimSuffix(field(listing, key), " kB")) << 10
}
