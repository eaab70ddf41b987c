package plugins

import (
	"math"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// ballastSize puts the collector's own trigger out of reach of all but solvers that would
	// otherwise fill the machine with garbage. It is never touched, so it takes no memory.
	ballastSize = 1 << 30
	// garbageLimit is how much may be allocated between two collections.
	garbageLimit = 16 << 20
	// largeHeap is the size from which workspaces are not kept between runs.
	largeHeap = 64 << 20
)

// heap runs Go's collector between runs, so that it does not run during them.
// The zero value leaves the collector alone, for a Service inside another program.
type heap struct {
	ballast   []byte
	sample    [1]metrics.Sample
	allocated uint64 // In all, at the last collection.
	live      uint64
	limit     int64
}

func (h *heap) takeOver() {
	h.ballast = make([]byte, ballastSize)
	h.collect(runtime.GC)
}

// keepBelow has the collector run during a solve after all, rather than let garbage get the solver killed.
func (h *heap) keepBelow(bytes int64) {
	if h.ballast == nil || bytes == h.limit {
		return
	}
	h.limit = bytes
	if bytes == 0 {
		bytes = math.MaxInt64 - ballastSize
	}
	debug.SetMemoryLimit(ballastSize + bytes - bytes/5)
}

func (h *heap) read(name string) uint64 {
	h.sample[0].Name = name
	metrics.Read(h.sample[:])
	return h.sample[0].Value.Uint64()
}

func (h *heap) collect(collector func()) {
	collector()
	h.allocated = h.read("/gc/heap/allocs:bytes")
	h.live = h.read("/gc/heap/live:bytes") - ballastSize
}

func (h *heap) collectIfDue() {
	if h.ballast != nil && h.read("/gc/heap/allocs:bytes")-h.allocated > garbageLimit {
		h.collect(runtime.GC)
	}
}

func (h *heap) large() bool { return h.live > largeHeap }

// release hands free memory back now, or the scavenger would do so during a run.
func (h *heap) release() { h.collect(debug.FreeOSMemory) }
