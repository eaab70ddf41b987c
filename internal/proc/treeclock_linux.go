package proc

import (
	"encoding/binary"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// TreeClock counts the CPU time of the programs that one thread starts, with all their descendants.
// Unlike wait4, it also has the children of a parent that ignores SIGCHLD.
type TreeClock struct{ fd int }

// StartTreeClock covers what this thread starts from now on. It returns nil, which is a clock that
// reads 0, where performance counters are forbidden.
func StartTreeClock() *TreeClock {
	attributes := unix.PerfEventAttr{
		Type: unix.PERF_TYPE_SOFTWARE, Config: unix.PERF_COUNT_SW_TASK_CLOCK,
		// Users may only ask without the kernel, but this clock counts system time regardless.
		Bits: unix.PerfBitDisabled | unix.PerfBitInherit | unix.PerfBitEnableOnExec | unix.PerfBitExcludeKernel | unix.PerfBitExcludeHv,
	}
	attributes.Size = uint32(unsafe.Sizeof(attributes))
	fd, err := unix.PerfEventOpen(&attributes, 0, -1, -1, unix.PERF_FLAG_FD_CLOEXEC)
	if err != nil {
		return nil
	}
	return &TreeClock{fd}
}

// Read returns the time so far.
func (c *TreeClock) Read() time.Duration {
	var count [8]byte
	if c != nil {
		_, _ = unix.Read(c.fd, count[:]) // A failure leaves 0.
	}
	return time.Duration(binary.NativeEndian.Uint64(count[:]))
}

// Close frees the clock.
func (c *TreeClock) Close() {
	if c != nil {
		_ = unix.Close(c.fd)
	}
}
