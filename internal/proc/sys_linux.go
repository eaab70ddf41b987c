package proc

import (
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Supported reports whether this system can run a worker.
func Supported() error { return nil }

var hasCPULimit = func() bool {
	var limit unix.Rlimit
	err := unix.Getrlimit(unix.RLIMIT_CPU, &limit)
	return err != nil || limit.Cur != unix.RLIM_INFINITY
}()

// CPUTime returns the CPU time of all threads of this process.
func CPUTime() time.Duration {
	// Under ulimit -t the process's clock is a total that is brought up to date only at the
	// scheduler's ticks, and whenever a thread's own clock is read.
	if hasCPULimit {
		readClock(unix.CLOCK_THREAD_CPUTIME_ID)
	}
	return readClock(unix.CLOCK_PROCESS_CPUTIME_ID)
}

// CPUTimeOf returns the CPU time of another process without its children, or 0 if it is gone.
func CPUTimeOf(pid int) time.Duration {
	const schedulerClock = 2 // The encoding of clock_getcpuclockid(3).
	return readClock(^pid<<3 | schedulerClock)
}

// readClock bypasses Go's scheduler, which would add to every measurement.
func readClock(clock int) time.Duration {
	var now unix.Timespec
	_, _, _ = unix.RawSyscall(unix.SYS_CLOCK_GETTIME, uintptr(clock), uintptr(unsafe.Pointer(&now)), 0)
	return time.Duration(now.Nano())
}

// mostCPUs is above what any kernel can be built for. The kernel refuses a mask that is too short.
const mostCPUs = 1 << 16

// AllowedCPUs returns the affinity mask that this process inherited.
func AllowedCPUs() ([]int, error) {
	mask := unix.NewCPUSet(mostCPUs)
	err := unix.SchedGetaffinityDynamic(unix.Getpid(), mask)
	if err != nil {
		return nil, err
	}
	var cpus []int
	for cpu, count := 0, mask.Count(); len(cpus) < count; cpu++ {
		if mask.IsSet(cpu) {
			cpus = append(cpus, cpu)
		}
	}
	return cpus, nil
}

func pinThread(cpus []int) error {
	mask := unix.NewCPUSet(mostCPUs)
	for _, cpu := range cpus {
		mask.Set(cpu)
	}
	return unix.SchedSetaffinityDynamic(0, mask)
}

// SetTimerSlack lets the sleeps of this thread, and of what it starts, end that much late.
// Zero restores the thread's default.
func SetTimerSlack(slack time.Duration) error {
	return unix.Prctl(unix.PR_SET_TIMERSLACK, uintptr(slack), 0, 0, 0)
}

// TiedSession makes a child lead a session of its own, out of reach of the terminal's signals,
// and die with the thread that starts it.
func TiedSession() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
}

// AdoptOrphans makes this process the parent of any descendant whose own parent ends.
func AdoptOrphans() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// HasChildren reports whether this process has a child that it has not waited for.
func HasChildren() bool {
	var info unix.Siginfo
	return unix.Waitid(unix.P_ALL, 0, &info, unix.WEXITED|unix.WNOHANG|unix.WNOWAIT, nil) == nil
}

// NoExec reports whether programs cannot be started from the file system of path.
func NoExec(path string) bool {
	var disk unix.Statfs_t
	return unix.Statfs(path, &disk) == nil && disk.Flags&unix.ST_NOEXEC != 0
}

// InMemory reports whether path is on a tmpfs.
func InMemory(path string) bool {
	var disk unix.Statfs_t
	return unix.Statfs(path, &disk) == nil && disk.Type == unix.TMPFS_MAGIC
}
