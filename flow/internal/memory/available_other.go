//go:build !linux && !darwin

package memory

import "math"

// Available sets no limit on systems where it cannot tell the machine's memory.
func Available() int64 { return math.MaxInt64 }
