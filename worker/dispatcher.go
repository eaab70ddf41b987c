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
	maxBatch  = 64
	// A worker whose results are not being committed stops at heldPerSlot jobs a slot, or at maxHeld.
	heldPerSlot = 512
	maxHeld     = 16384
	// newsTime is enough for a result to be reported and for fresh orders to come back.
	newsTime = 3 * time.Second
)

// dispatch gives every idle slot the next jobs, until the context ends.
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
		t := w.reserve(lane)
		w.mu.Unlock()

		jobs, err := w.conn.Fetch(ctx, lane.Stream, t.batchSize)
		if err != nil {
			w.log.Debug().Err(err).Msg("fetching jobs")
		}
		w.mu.Lock()
		if len(jobs) == 0 {
			w.lanes = slices.DeleteFunc(w.lanes, func(l *farmpb.Lane) bool { return l.Stream == lane.Stream })
			w.askAgainSoon()
		}
		w.start(ctx, t, jobs)
		w.mu.Unlock()
	}
}

// choose returns the lane from which an idle slot is to take jobs, or nil if it has to wait.
func (w *worker) choose() *farmpb.Lane {
	if len(w.idleSlots) == 0 || len(w.held) >= min(heldPerSlot*int(w.identity.Slots), maxHeld) {
		return nil
	}
	for t := range w.tasks {
		if t.lane.Solo {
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
		case lane.Memory > free:
			blocked = cmp.Or(blocked, lane)
		// Smaller jobs may pass one that waits for memory, but only in the room that it will not need.
		case blocked == nil || w.reservedBelow(blocked.Memory)+lane.Memory <= w.identity.Memory-blocked.Memory:
			return lane
		}
	}
	return nil
}

// hasTimeFor also counts the worker's own last job, until the coordinator has had time to hear of it.
func (w *worker) hasTimeFor(lane *farmpb.Lane) bool {
	needs := time.Duration(lane.NeedsNanos)
	if r := w.revisions[lane.Revision]; time.Since(r.lastFinish) < newsTime {
		needs = max(needs, r.jobTimes[lane.Memory])
	}
	return w.deadline.IsZero() || needs < time.Until(w.deadline)
}

// lanesInTurn puts first the sweep that has the fewest slots and has had the least time. Within a
// sweep, large jobs go first, so that they are not the tail, and suspects last, when workers idle anyway.
func (w *worker) lanesInTurn() []*farmpb.Lane {
	lanes := slices.DeleteFunc(slices.Clone(w.lanes), func(l *farmpb.Lane) bool { return !w.revisions[l.Revision].ready() || !w.hasTimeFor(l) })
	solo := func(l *farmpb.Lane) int {
		if l.Solo {
			return 1
		}
		return 0
	}
	slices.SortFunc(lanes, func(a, b *farmpb.Lane) int {
		first, second := w.revisions[a.Revision], w.revisions[b.Revision]
		return cmp.Or(cmp.Compare(first.running, second.running), cmp.Compare(first.used, second.used), cmp.Compare(a.Revision, b.Revision),
			cmp.Compare(solo(a), solo(b)), cmp.Compare(b.Memory, a.Memory))
	})
	// A sweep earns no credit while it has nothing to run.
	for id, r := range w.revisions {
		if len(lanes) > 0 && !slices.ContainsFunc(lanes, func(l *farmpb.Lane) bool { return l.Revision == id }) {
			r.used = max(r.used, w.revisions[lanes[0].Revision].used)
		}
	}
	return lanes
}
