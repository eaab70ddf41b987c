package worker

import (
	"github.com/dustin/go-humanize"

	"github.com/solverfarm/solverfarm/internal/usage"
)

const (
	// ownMemory is for the worker itself.
	ownMemory = 64 << 20
	// slotMemory is for a slot's plugin processes, and for what they keep between jobs.
	slotMemory = 128 << 20
	// A tenth of the rest is left free, since a solver can grow between two looks at it.
	headroomDivisor = 10
)

func memoryForJobs(total int64, slots int) (int64, error) {
	overhead := ownMemory + int64(slots)*slotMemory
	if total < overhead+ownMemory {
		return 0, usage.Errorf("%s of memory is too little for %d slots: they need %s, or use fewer with --slots",
			humanize.IBytes(uint64(total)), slots, humanize.IBytes(uint64(overhead+ownMemory)))
	}
	return (total - overhead) - (total-overhead)/headroomDivisor, nil
}

func (w *worker) freeMemory() int64 {
	free := w.identity.Memory
	for a := range w.assignments {
		free -= a.reserved
	}
	return free
}

// Cover lets a job outgrow its estimate as long as the worker has memory that is promised to no other.
func (a *assignment) Cover(bytes int64) bool {
	w, needed := a.worker, bytes-slotMemory
	w.mu.Lock()
	defer w.mu.Unlock()
	if needed > a.reserved && needed-a.reserved <= w.freeMemory() {
		a.reserved = needed
	}
	return needed <= a.reserved
}

// Upgrade doubles what a job asks for, within what some worker can give.
func (a *assignment) Upgrade(bytes int64) (more int64, available bool) {
	w, needed := a.worker, bytes-slotMemory
	w.mu.Lock()
	defer w.mu.Unlock()
	most := w.identity.Memory
	if needed > most {
		most = w.largestMemory
	}
	// Asking for all of a worker could shut out the next one, which may find a little less free.
	return max(needed, min(2*needed, most-most/5)), needed <= most
}
