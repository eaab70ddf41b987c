package worker

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/solverfarm/solverfarm/proto/farmpb"
)

const (
	// Jobs that take only milliseconds are fetched batchTime's worth at once, up to maxBatch.
	batchTime = 40 * time.Millisecond
	maxBatch  = 192
	// A worker whose results are not being committed stops at heldPerSlot tasks a slot, at maxHeld, or at maxLogBytes.
	heldPerSlot = 512
	maxHeld     = 16384
	maxLogBytes = 32 << 20
	// newsTime is enough for a result to be reported and for fresh orders to come back.
	newsTime = 3 * time.Second
)

// dispatch gives idle cores the next jobs, until the context ends.
func (w *worker) dispatch(ctx context.Context) {
	for ctx.Err() == nil {
		w.mu.Lock()
		lane := w.choose()
		if lane == nil {
			w.mu.Unlock()
			select {
			case <-w.wakeDispatcher:
			case <-ctx.Done():
			}
			continue
		}
		a := w.reserve(lane)
		w.mu.Unlock()

		jobs, err := w.conn.Fetch(ctx, lane.Stream, a.batchSize)
		if err != nil {
			w.log.Debug().Err(err).Msg("fetching jobs")
		}
		w.mu.Lock()
		if len(jobs) == 0 {
			w.lanes = slices.DeleteFunc(w.lanes, func(l *farmpb.Lane) bool { return l.Stream == lane.Stream })
			w.askAgainSoon()
		}
		w.start(ctx, a, jobs)
		w.mu.Unlock()
	}
}

// choose returns the lane from which idle cores are to take jobs, or nil if they have to wait.
func (w *worker) choose() *farmpb.Lane {
	backedUp := len(w.held) >= min(heldPerSlot*int(w.identity.Slots), maxHeld) || w.logBytes > maxLogBytes
	if len(w.slots.idle) == 0 || backedUp {
		return nil
	}
	for a := range w.assignments {
		if a.lane.Solo {
			return nil
		}
	}
	var blocked *farmpb.Lane
	free := w.freeMemory()
	for _, lane := range w.lanesInTurn() {
		switch {
		case lane.Solo && len(w.held) == 0:
			return lane
		case lane.Solo && blocked == nil:
			return nil // Let the other jobs drain.
		case lane.Solo:
		case lane.Memory > free || int(lane.Cores) > len(w.slots.idle):
			blocked = cmp.Or(blocked, lane)
		case blocked == nil || w.mayPass(lane, blocked):
			return lane
		}
	}
	return nil
}

// mayPass lets a smaller job start before one that waits for memory or cores, but only in room that the large one will not need.
func (w *worker) mayPass(small, large *farmpb.Lane) bool {
	memory, cores := small.Memory+large.Memory, small.Cores+large.Cores
	for a := range w.assignments {
		// The large job can have the place of one that is as large as itself.
		if a.reserved < large.Memory || a.lane.Cores < large.Cores {
			memory += a.reserved
			cores += a.lane.Cores
		}
	}
	waitsForCores := int(large.Cores) > len(w.slots.idle)
	return memory <= w.identity.Memory && (cores <= w.identity.Slots || !waitsForCores && large.Cores == 1)
}

// hasTimeFor also counts the worker's own last job, until the coordinator has had time to hear of it.
func (w *worker) hasTimeFor(lane *farmpb.Lane) bool {
	needs := time.Duration(lane.NeedsNanos)
	r := w.revisions[lane.Revision]
	if time.Since(r.lastFinish) < newsTime {
		needs = max(needs, r.jobTimes[kindOf(lane)])
	}
	return w.deadline.IsZero() || needs < time.Until(w.deadline)
}

// lanesInTurn puts first the sweep that has the fewest cores and has had the least time. Within a sweep, wide and
// large jobs go before small ones, so that they are not the tail.
func (w *worker) lanesInTurn() []*farmpb.Lane {
	lanes := slices.DeleteFunc(slices.Clone(w.lanes), func(l *farmpb.Lane) bool { return !w.revisions[l.Revision].ready() || !w.hasTimeFor(l) })
	slices.SortFunc(lanes, func(a, b *farmpb.Lane) int {
		first, second := w.revisions[a.Revision], w.revisions[b.Revision]
		return cmp.Or(cmp.Compare(first.running, second.running), cmp.Compare(first.used, second.used), cmp.Compare(a.Revision, b.Revision),
			cmp.Compare(placeOf(a), placeOf(b)), cmp.Compare(b.Cores, a.Cores), cmp.Compare(b.Memory, a.Memory))
	})
	// A sweep earns no credit while it has nothing to run.
	for id, r := range w.revisions {
		if len(lanes) > 0 && !slices.ContainsFunc(lanes, func(l *farmpb.Lane) bool { return l.Revision == id }) {
			r.used = max(r.used, w.revisions[lanes[0].Revision].used)
		}
	}
	return lanes
}

// placeOf puts a sweep's sample first, and its suspects last, when workers idle anyway.
func placeOf(lane *farmpb.Lane) int {
	switch {
	case lane.Solo:
		return 1
	case lane.Sample:
		return -1
	}
	return 0
}
