package worker

import (
	"context"
	"fmt"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/solverfarm/solverfarm/jobs/queue"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/worker/measure"
)

// flushTime is how long a stopping worker tries to deliver its results. SLURM allows 30 s by default.
const flushTime = 15 * time.Second

// unreported is a piece of a log or a result, and what follows once the coordinator has committed it.
type unreported struct {
	log    *farmpb.LogChunk
	result *farmpb.Result
	// releases are the leases that end with it. A job goes back only then, so that it is fed again without these runs.
	releases []*farmpb.Lease
	handback *farmpb.Handback
}

// queueLogs goes before queueReport, so that no committed record names a log that is missing.
func (w *worker) queueLogs(sweep string, logs []measure.Log) {
	for _, log := range logs {
		chunks := slices.Collect(slices.Chunk(log.Data, queue.ChunkSize))
		for index, data := range chunks {
			chunk := &farmpb.LogChunk{Sweep: sweep, Id: log.ID, Index: uint32(index), Data: data, Last: index == len(chunks)-1}
			w.unreported = append(w.unreported, unreported{log: chunk})
		}
		w.logBytes += len(log.Data)
	}
}

func (w *worker) queueReport(report unreported) {
	if report.result == nil {
		w.release(report)
		return
	}
	report.result.Record = fitting(report.result.Record)
	w.unreported = append(w.unreported, report)
	w.wakeReporter.send()
}

// fitting replaces a record that no message could carry.
func fitting(record *farmpb.Record) *farmpb.Record {
	size := proto.Size(record)
	if size <= queue.MaxPayload {
		return record
	}
	return &farmpb.Record{InstanceKey: record.InstanceKey, Host: record.Host, Failure: fmt.Sprintf(
		"its results take %d bytes, and the limit is %d: use fewer runs, solvers or features", size, queue.MaxPayload)}
}

func (w *worker) release(report unreported) {
	w.logBytes -= len(report.log.GetData())
	for _, lease := range report.releases {
		delete(w.held, lease.ID())
	}
	if report.handback != nil {
		// Of a job that was spread, the last run is the one that could not be finished.
		report.handback.Lease = report.releases[len(report.releases)-1]
		w.handBack(report.handback)
	}
}

// report sends results until the coordinator says that they are committed.
func (w *worker) report(ctx context.Context) {
	failing := false
	for ctx.Err() == nil {
		report, count := w.nextReport()
		if count == 0 {
			select {
			case <-w.wakeReporter:
			case <-ctx.Done():
			}
			continue
		}
		_, err := queue.Report.Call(ctx, w.conn, report)
		if err != nil && !failing && ctx.Err() == nil {
			w.log.Warn().Err(err).Msg("keeping results until they can be recorded")
		}
		failing = err != nil
		if failing {
			time.Sleep(retryPause)
			continue
		}
		w.acknowledge(count)
	}
}

func (w *worker) acknowledge(count int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, report := range w.unreported[:count] {
		w.release(report)
	}
	w.unreported = slices.Delete(w.unreported, 0, count)
	w.wakeDispatcher.send()
	if len(w.slots.idle) > 0 { // A result can open further tasks.
		w.backoff = firstBackoff
		w.wakeHeartbeat.send()
	}
}

// nextReport returns the oldest logs and results, as many as fit in a message, and their number.
func (w *worker) nextReport() (report *farmpb.Report, count int) {
	w.mu.Lock()
	waiting := slices.Clone(w.unreported)
	w.mu.Unlock()
	report = &farmpb.Report{}
	room := queue.MaxPayload
	for _, next := range waiting {
		const framing = 8
		room -= proto.Size(next.log) + proto.Size(next.result) + framing
		if room < 0 && count > 0 {
			break
		}
		count++
		if next.log != nil {
			report.Logs = append(report.Logs, next.log)
		} else {
			report.Results = append(report.Results, next.result)
		}
	}
	return report, count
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
	w.log.Warn().Msg("some results could not be delivered; their runs will be measured again")
}
