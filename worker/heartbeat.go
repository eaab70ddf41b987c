package worker

import (
	"context"
	"errors"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/solverfarm/solverfarm/jobs/queue"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

const (
	firstBackoff = 5 * time.Millisecond
	// retryPause is the wait after a call that failed.
	retryPause  = 200 * time.Millisecond
	goodbyeTime = 2 * time.Second
)

// beat keeps the worker's leases alive and fetches its orders, until talk ends.
func (w *worker) beat(talk, work context.Context) {
	for away := false; ; {
		pause, err := w.beatOnce(talk, work)
		switch {
		case talk.Err() != nil:
			return
		case errors.Is(err, queue.ErrIncompatible), errors.Is(err, queue.ErrCopy):
			w.stop(err)
		case err != nil && !away:
			w.log.Warn().Err(err).Msg("waiting for the coordinator")
		case err == nil && away:
			w.log.Info().Msg("the coordinator answers")
		}
		away = err != nil
		if away {
			pause = retryPause
		}
		if w.idleTooLong() {
			w.stop(errIdle)
		}
		select {
		case <-w.wakeHeartbeat:
		case <-time.After(pause):
		case <-talk.Done():
		}
	}
}

func (w *worker) beatOnce(talk, work context.Context) (pause time.Duration, err error) {
	beat, unannounced := w.describe()
	orders, err := queue.Heartbeat.Call(talk, w.conn, beat)
	w.mu.Lock()
	defer w.mu.Unlock()
	if err != nil {
		w.lanes, w.spareCores = nil, nil
		return 0, err
	}
	w.handbacks = w.handbacks[len(beat.Handbacks):]
	w.lanes, w.largestMemory, w.spareCores = orders.Lanes, orders.LargestMemory, orders.SpareCores
	w.drop(orders.Drop)
	for _, a := range unannounced {
		close(a.announced)
	}
	w.follow(work, orders.Revisions)
	w.wakeDispatcher.send()
	pause = time.Duration(orders.HeartbeatNanos)
	if len(w.slots.idle) > 0 && len(w.lanes) == 0 {
		w.backoff = min(2*w.backoff, pause)
		return w.backoff, nil
	}
	return pause, nil
}

// askAgainSoon brings the next heartbeat forward after a lane was found empty.
func (w *worker) askAgainSoon() {
	if w.backoff < time.Second {
		w.backoff *= 2
		time.AfterFunc(w.backoff, w.wakeHeartbeat.send)
	}
}

func (w *worker) describe() (beat *farmpb.Heartbeat, unannounced []*assignment) {
	w.mu.Lock()
	defer w.mu.Unlock()
	beat = &farmpb.Heartbeat{Worker: proto.CloneOf(w.identity), Handbacks: w.handbacks, Leaving: w.leaving, IdleCores: uint32(len(w.slots.idle))}
	if !w.deadline.IsZero() {
		beat.Worker.LeftNanos = max(1, int64(time.Until(w.deadline)))
	}
	for _, task := range w.held {
		beat.Held = append(beat.Held, task.lease)
	}
	for id, r := range w.revisions {
		if r.sweep != nil || r.refusal != "" {
			beat.Revisions = append(beat.Revisions, &farmpb.Readiness{Revision: id, Refusal: r.refusal, Busy: uint32(r.running)})
		}
	}
	for a := range w.assignments {
		select {
		case <-a.announced:
		default:
			if len(a.jobs) > 0 {
				unannounced = append(unannounced, a)
			}
		}
	}
	return beat, unannounced
}

func (w *worker) idleTooLong() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, r := range w.revisions {
		if r.preparing && r.refusal == "" {
			return false
		}
	}
	return w.options.IdleExit > 0 && len(w.held) == 0 && time.Since(w.lastWork) > w.options.IdleExit
}

// sayGoodbye gives up whatever is still held, so that nothing waits for a lease or becomes a suspect.
func (w *worker) sayGoodbye() {
	ctx, cancel := context.WithTimeout(context.Background(), goodbyeTime)
	defer cancel()
	beat, _ := w.describe()
	beat.Held = nil
	_, _ = queue.Heartbeat.Call(ctx, w.conn, beat) // If it is lost, the lease runs out.
}
