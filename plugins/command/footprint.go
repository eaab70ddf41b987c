package command

import (
	"os"
	"runtime/debug"

	"github.com/solverfarm/solverfarm/internal/proc"
)

const (
	// counterError covers the kernel's count of resident pages, which is kept per CPU and lags.
	counterError = 1 << 20
	// tolerableGrowth is how far this process's peak may rise before it is brought down again.
	tolerableGrowth = 8 << 20
)

// footprint tracks this process's peak memory, because a child's figure starts from it.
type footprint struct {
	peak, settled int64
}

// ownPeak returns what wait4 reported if that is the child's own, and 0 if it may be inherited.
func (f *footprint) ownPeak(reported int64) int64 {
	if reported > f.peak+counterError {
		f.peak = proc.PeakMemory(os.Getpid())
	}
	if reported > f.peak+counterError {
		return reported
	}
	return 0
}

// shrink forgets a peak that decompressing or a long output has left.
func (f *footprint) shrink() {
	if f.settled == 0 || f.peak > f.settled+tolerableGrowth {
		debug.FreeOSMemory()
		proc.ResetPeakMemory()
		f.peak = proc.PeakMemory(os.Getpid())
		f.settled = f.peak
	}
}
