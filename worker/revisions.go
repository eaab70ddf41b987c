package worker

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/solverfarm/solverfarm/internal/tail"
	"github.com/solverfarm/solverfarm/jobs/queue"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/worker/measure"
)

// refusalTime is how long a refusal stands before the worker looks again: a file system may have come back.
const refusalTime = 30 * time.Second

// revision is what a worker knows of a sweep that is being measured.
type revision struct {
	// sweep is nil until it is prepared.
	sweep     *measure.Sweep
	preparing bool
	refusal   string
	refusedAt time.Time
	// running counts the cores that work on it.
	running int
	// used is the core time that it has had, by which sweeps take turns.
	used time.Duration
	// jobTimes is how long a job has lately gone without recording a run.
	jobTimes   map[jobKind]time.Duration
	lastFinish time.Time
}

// jobKind is what the jobs of a lane have in common.
type jobKind struct {
	memory int64
	cores  uint32
}

func kindOf(lane *farmpb.Lane) jobKind { return jobKind{lane.Memory, lane.Cores} }

func (r *revision) ready() bool { return r != nil && r.sweep != nil && r.refusal == "" }

// follow prepares the revisions that are new, and clears away those that are over.
func (w *worker) follow(ctx context.Context, current []uint64) {
	for id, r := range w.revisions {
		if r.running > 0 || r.preparing {
			continue
		}
		over := !slices.Contains(current, id)
		if (over || r.refusal != "") && r.sweep != nil {
			go r.sweep.Close()
			r.sweep = nil
		}
		if over {
			delete(w.revisions, id)
		}
	}
	for _, id := range current {
		if w.revisions[id] == nil {
			w.revisions[id] = &revision{used: w.turn, jobTimes: map[jobKind]time.Duration{}}
		}
		r := w.revisions[id]
		if r.sweep == nil && !r.preparing && !w.leaving && time.Since(r.refusedAt) > refusalTime {
			r.preparing = true
			w.busy.Go(func() { w.prepare(ctx, id, r) })
		}
	}
}

func (w *worker) prepare(ctx context.Context, id uint64, r *revision) {
	var sweep *measure.Sweep
	state, err := queue.Revision.Call(ctx, w.conn, &farmpb.RevisionRequest{Id: id})
	asked := err == nil
	if asked && w.node == nil {
		sweep = &measure.Sweep{Sweep: state.Revision.Sweep, Revision: state.Revision}
	} else if asked {
		sweep, err = w.node.Prepare(ctx, state.Revision, w.conn.Download)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	r.preparing = false
	switch {
	case err == nil:
		if r.refusal == "" {
			w.lastWork = time.Now()
		}
		r.sweep, r.refusal = sweep, ""
		w.backoff = firstBackoff
		w.wakeHeartbeat.send()
	case asked && ctx.Err() == nil && !errors.Is(err, queue.ErrUnreachable):
		w.refuse(r, state.Revision.Sweep.Name, err)
	}
}

func (w *worker) refuse(r *revision, name string, reason error) {
	text := tail.Text(reason.Error())
	if text != r.refusal {
		r.refusal = text
		w.log.Warn().Str("sweep", name).Msg("leaving a sweep to other workers: " + text)
	}
	r.refusedAt = time.Now()
	w.wakeHeartbeat.send()
}
