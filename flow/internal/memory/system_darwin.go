package memory

import (
	"math"

	"golang.org/x/sys/unix"
)

func adviseHugePages([]byte) {}

// Total returns the bytes of memory that the machine has.
func Total() int64 {
	total, err := unix.SysctlUint64("hw.memsize")
	if err != nil {
		return math.MaxInt64
	}
	return int64(total)
}
