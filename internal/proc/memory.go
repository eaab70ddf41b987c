package proc

import (
	"fmt"
	"os"
	"strings"
	"time"
)

const (
	// negligible, or 1% if that is more, is the double counting that is not worth a walk through the page tables.
	negligible = 2 << 20
	// walkSpacing keeps those walks, which take milliseconds a gigabyte, to a small part of the time.
	walkSpacing = 100
)

// Holding is memory that the kernel cannot simply drop, as it can the pages of mapped files.
type Holding struct {
	// Anonymous is heaps and stacks. Shared is shared memory and the mapped pages of tmpfs files.
	Anonymous, Shared int64
}

// Total adds up both kinds.
func (h Holding) Total() int64 { return h.Anonymous + h.Shared }

// memoryStatus is what /proc/PID/status says, which counts a shared page in full for every process.
type memoryStatus struct {
	Holding
	size, mappedFiles, peak int64
	parent                  int
}

func readMemoryStatus(pid int) memoryStatus {
	status := readText(fmt.Sprintf("/proc/%d/status", pid))
	return memoryStatus{
		Holding: Holding{
			Anonymous: kilobytes(status, "RssAnon") + kilobytes(status, "VmSwap"),
			Shared:    kilobytes(status, "RssShmem"),
		},
		size:        kilobytes(status, "VmSize"),
		mappedFiles: kilobytes(status, "RssFile"),
		peak:        kilobytes(status, "VmHWM"),
		parent:      int(number(field(status, "PPid"))),
	}
}

// Memory returns the bytes that one process holds.
func Memory(pid int) int64 { return readMemoryStatus(pid).Total() }

// PeakMemory returns the most resident bytes that a process has had since it started its program, mapped files included.
func PeakMemory(pid int) int64 { return readMemoryStatus(pid).peak }

// ResetPeakMemory lowers this process's peak to its present size, where the kernel allows that.
func ResetPeakMemory() { _ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0) }

// MemoryMeter follows the memory of a group of processes, counting once each page that they share.
// The zero value is ready.
type MemoryMeter struct {
	// LargestPeak is the most that one process has held, even between two readings.
	LargestPeak int64
	// MappedFiles is the most that one process was seen to have resident of files.
	MappedFiles int64

	statuses map[int]memoryStatus
	holding  Holding
	nextWalk time.Time
}

// Read returns what the processes hold now. Between two walks through their page tables it may be too low.
func (m *MemoryMeter) Read(pids []int) Holding {
	before := m.statuses
	m.statuses = map[int]memoryStatus{}
	var sum, largest Holding
	for _, pid := range pids {
		status := readMemoryStatus(pid)
		parent := m.statuses[status.parent]
		if status.size == parent.size && status.mappedFiles == parent.mappedFiles && status.Holding == parent.Holding {
			continue // It is between vfork and exec, in its parent's memory.
		}
		m.statuses[pid] = status
		m.MappedFiles = max(m.MappedFiles, status.mappedFiles)
		m.LargestPeak = max(m.LargestPeak, status.peak-m.MappedFiles)
		sum = Holding{sum.Anonymous + status.Anonymous, sum.Shared + status.Shared}
		largest = Holding{max(largest.Anonymous, status.Anonymous), max(largest.Shared, status.Shared)}
	}
	switch {
	case sum.Total()-largest.Total() <= max(negligible, largest.Total()/100):
		m.holding = sum
	case time.Now().After(m.nextWalk):
		m.walk()
	default:
		m.holding.Anonymous = max(largest.Anonymous, m.holding.Anonymous+growth(before, m.statuses))
		m.holding.Shared = max(largest.Shared, min(m.holding.Shared, sum.Shared))
	}
	return m.holding
}

// growth is the least by which anonymous memory has grown. A new process may only share its parent's.
func growth(before, now map[int]memoryStatus) int64 {
	var bytes int64
	for pid, was := range before {
		bytes += now[pid].Anonymous - was.Anonymous
	}
	return bytes
}

// walk reads twice, because a process that ends in mid-reading passes its share on to those not read yet.
func (m *MemoryMeter) walk() {
	started := CPUTime()
	first, second := m.addShares(), m.addShares()
	m.holding = Holding{min(first.Anonymous, second.Anonymous), min(first.Shared, second.Shared)}
	m.nextWalk = time.Now().Add(walkSpacing * (CPUTime() - started))
}

func (m *MemoryMeter) addShares() Holding {
	var sum Holding
	for pid := range m.statuses {
		share := shareOf(pid)
		sum = Holding{sum.Anonymous + share.Anonymous, sum.Shared + share.Shared}
	}
	return sum
}

// shareOf divides each page among the processes that have it.
func shareOf(pid int) Holding {
	rollup := readText(fmt.Sprintf("/proc/%d/smaps_rollup", pid))
	switch {
	case rollup == "": // It has ended, or belongs to another user.
		return readMemoryStatus(pid).Holding
	case field(rollup, "Pss_Anon") == "": // Before Linux 5.3, the kinds are not told apart.
		return Holding{Anonymous: min(kilobytes(rollup, "Pss"), Memory(pid))}
	}
	return Holding{kilobytes(rollup, "Pss_Anon") + kilobytes(rollup, "SwapPss"), kilobytes(rollup, "Pss_Shmem")}
}

// OOMKills counts the processes that the kernel has killed for want of memory since the machine started.
func OOMKills() int64 {
	_, rest, _ := strings.Cut(readText("/proc/vmstat"), "\noom_kill ")
	count, _, _ := strings.Cut(rest, "\n")
	return number(count)
}
