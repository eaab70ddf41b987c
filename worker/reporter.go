package worker

import (
	"context"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/solverfarm/solverfarm/jobs/queue"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// flushTime is how long a stopping worker tries to deliver its results. SLURM allows 30 s by default.
const flushTime = 15 * time.Second

// report sends results until the coordinator says that they are committed.
func (w *worker) report(ctx context.Context) {
	for failing := false; ctx.Err() == nil; {
		results := w.nextReport()
		if len(results) == 0 {
			select {
			case <-w.wakeReporter:
			case <-ctx.Done():
			}
			continue
		}
		_, err := queue.Report.Call(ctx, w.conn, &farmpb.Report{Results: results})
		if err != nil && !failing && ctx.Err() == nil {
			w.log.Warn().Err(err).Msg("keeping results until they can be recorded")
		}
		if failing = err != nil; failing {
			time.Sleep(retryPause)
			continue
		}
		w.mu.Lock()
		w.unreported = slices.Delete(w.unreported, 0, len(results))
		for _, result := range results {
			delete(w.held, result.Lease.ID())
		}
		w.mu.Unlock()
		w.wakeDispatcher.send()
	}
}

// nextReport returns the oldest results, as many as fit in a message.
func (w *worker) nextReport() []*farmpb.Result {
	w.mu.Lock()
	results := slices.Clone(w.unreported)
	w.mu.Unlock()
	room := queue.MaxPayload
	for i, result := range results {
		if room -= proto.Size(result); room < 0 && i > 0 {
			return results[:i]
		}
	}
	return results
}

func (w *worker) awaitReports() {
	for deadline := time.Now().Add(flushTime); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		w.mu.Lock()
		left := len(w.unreported)
		w.mu.Unlock()
		if left == 0 {
			return
		}
	}
	w.log.Warn().Msg("some results could not be delivered; their jobs will be measured again")
}
