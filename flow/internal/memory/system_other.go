//go:build !linux && !darwin

package memory

import "math"

func adviseHugePages([]byte) {}

// Total sets no limit on systems where it cannot tell the machine's memory.
func Total() int64 { return math.MaxInt64 }
