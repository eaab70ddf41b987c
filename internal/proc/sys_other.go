//go:build !linux

package proc

import (
	"errors"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

var errNeedsLinux = errors.New("measuring needs Linux: submit the sweep to a farm whose workers have it, or use Docker")

// Supported reports whether this system can run a worker.
func Supported() error { return errNeedsLinux }

// CPUTime returns the CPU time of all threads of this process.
func CPUTime() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &now)
	return time.Duration(now.Nano())
}

// CPUTimeOf is not available.
func CPUTimeOf(int) time.Duration { return 0 }

// AllowedCPUs is not available.
func AllowedCPUs() ([]int, error) { return nil, errNeedsLinux }

func pinThread([]int) error { return errNeedsLinux }

// SetTimerSlack does nothing.
func SetTimerSlack(time.Duration) error { return nil }

// TiedSession makes a child lead a session of its own.
func TiedSession() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// AdoptOrphans is not available.
func AdoptOrphans() error { return errNeedsLinux }

// HasChildren is not available.
func HasChildren() bool { return false }

// NoExec is not available.
func NoExec(string) bool { return false }

// InMemory is not available.
func InMemory(string) bool { return false }

// TreeClock is not available.
type TreeClock struct{}

// StartTreeClock returns nil.
func StartTreeClock() *TreeClock { return nil }

// Read returns 0.
func (*TreeClock) Read() time.Duration { return 0 }

// Close does nothing.
func (*TreeClock) Close() {}
