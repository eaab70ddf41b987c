package memory

import (
	"math"

	"golang.org/x/sys/unix"
)

// Available returns the bytes of memory that the machine has.
func Available() int64 {
	total, err := unix.SysctlUint64("hw.memsize")
	if err != nil {
		return math.MaxInt64
	}
	return int64(total)
}
