package measure

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"time"

	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
	"github.com/solverfarm/solverfarm/results"
)

// signalGrace lets a scheduler's signal reach the worker after it has reached a solver.
const signalGrace = 50 * time.Millisecond

// confirm discards what must not be recorded: failures that a signal to the whole allocation may have caused,
// and runs on a file that has changed. After an error, nothing may be recorded.
func (g *group) confirm(ctx context.Context) error {
	if slices.ContainsFunc(g.jobs, (*job).hasNewFailure) {
		select {
		case <-time.After(signalGrace):
		case <-ctx.Done():
		}
	}
	for _, j := range g.jobs {
		changed := j.changedInput()
		switch {
		case changed != "":
			j.discardNew()
			j.handBack(&farmpb.Handback{Cause: farmpb.Handback_UNAVAILABLE, Reason: changedFile(changed)})
		case ctx.Err() != nil && j.hasNewFailure():
			j.discardNew()
			j.handBack(&farmpb.Handback{})
		}
	}
	return g.sweep.checkInstalled()
}

func (j *job) hasNewFailure() bool {
	for _, c := range j.cells {
		if slices.ContainsFunc(c.runs[c.recorded:], func(run finishedRun) bool { return endedEarly(run.status) }) {
			return true
		}
	}
	return j.failure != "" || slices.ContainsFunc(j.readings, func(r *farmpb.Reading) bool { return endedEarly(r.Result.Status) })
}

func endedEarly(status pluginpb.Status) bool {
	return results.Flawed(status) || status == pluginpb.Status_UNSOLVED
}

func (j *job) discardNew() {
	j.failure, j.features, j.readings = "", nil, nil
	for _, c := range j.cells {
		c.runs = c.runs[:c.recorded]
	}
}

// recordProgress records a long job's runs as they finish, so that a kill loses only the run in flight.
func (g *group) recordProgress(ctx context.Context) error {
	active := g.active()
	if len(active) != 1 {
		return nil
	}
	j := active[0]
	if time.Since(j.recordedAt) < recordEvery || !j.hasWorkLeft() || !j.hasNews() {
		return nil
	}
	if err := g.confirm(ctx); err != nil || j.left {
		return err
	}
	g.farm.Record(j.position, g.takeRuns(j))
	return nil
}

func (j *job) hasNews() bool {
	hasNewRuns := slices.ContainsFunc(j.cells, func(c *cell) bool { return !c.recheck && c.recorded < len(c.runs) })
	return hasNewRuns || j.features != nil || len(j.readings) > 0
}

// takeResult returns a job's last result.
func (g *group) takeResult(j *job) Result {
	switch {
	case j.failure != "":
		return Result{Record: &farmpb.Record{InstanceKey: j.Instance.Key, Host: g.slot.node.host, Failure: j.failure}}
	case j.handback != nil && !j.hasNews():
		return Result{Handback: j.handback}
	}
	result := g.takeRuns(j)
	result.Handback = j.handback
	for _, c := range j.cells {
		if !c.recheck || len(c.wanted) > 0 {
			continue
		}
		for _, run := range c.runs {
			run.result.Log, run.result.Incumbents = nil, nil
		}
		result.Record.Rechecks = append(result.Record.Rechecks, g.cellsOf(c, c.runs)...)
	}
	for _, recheck := range result.Record.Rechecks {
		recheck.LateFiles = nil // Nothing checks them, and they may be large.
	}
	return result
}

// takeRuns returns what a job has yet to record. The results are shared with the worker from here on, so they no longer change.
func (g *group) takeRuns(j *job) Result {
	node, core := g.slot.node, g.slot.firstCore()
	record := &farmpb.Record{
		InstanceKey: j.Instance.Key, Maker: j.Instance.Maker, Hash: j.hash, Answer: j.answer, Readings: j.readings,
		Host: node.host, Core: uint32(core), BusyNeighbours: node.busyNeighbours(g.slot.cores),
		WallLimitNanos: results.LimitOf(g.sweep.Sweep, pluginpb.Limit_WALL_TIME), MeasuredUnix: time.Now().Unix(),
		LateFiles: g.sweep.PackLateFiles("", j.lateFiles),
	}
	if j.features != nil {
		record.FeatureKey, record.FeatureNanos = g.sweep.FeatureKey, j.features.FeatureNanos
		record.Features, record.FeatureNames = j.features.Features, j.features.FeatureNames
	}
	result := Result{Record: record}
	for _, c := range j.cells {
		// Solvers are not timed on an instance that is certain to have no optimum, but their faults on it count.
		if c.recheck || j.hasNoOptimum() && c.allOK() {
			continue
		}
		runs := c.runs[c.recorded:]
		for _, run := range runs {
			if run.status == pluginpb.Status_OK && sameAnswer(run.answer, j.answer) {
				run.result.Answer = nil
			}
			if g.keepsLog(run) {
				run.result.LogId = logID(run.result.Log)
				result.Logs = append(result.Logs, Log{run.result.LogId, run.result.Log})
			}
			run.result.Log = nil
		}
		record.Cells = append(record.Cells, g.cellsOf(c, runs)...)
		c.recorded = len(c.runs)
	}
	record.FitLateFiles()
	j.features, j.readings = nil, nil
	j.recordedAt = time.Now()
	return result
}

func sameAnswer(answer, certified *pluginpb.Answer) bool {
	return certified != nil && answer.Outcome == certified.Outcome && answer.Objective == certified.Objective
}

func (g *group) keepsLog(run finishedRun) bool {
	wanted := g.sweep.Logs == farmpb.KeptLogs_ALL_LOGS || g.sweep.Logs == farmpb.KeptLogs_FAILED_LOGS && run.status != pluginpb.Status_OK
	return wanted && len(run.result.Log) > 0
}

// logID starts with the time, so that the ledger appends, and ends with a checksum.
func logID(log []byte) []byte {
	sum := sha256.Sum256(log)
	id := binary.BigEndian.AppendUint64(make([]byte, 0, 16), uint64(time.Now().UnixNano()))
	return append(id, sum[:8]...)
}

// cellsOf stores runs as cells, each of which holds consecutive ones.
func (g *group) cellsOf(c *cell, runs []finishedRun) []*farmpb.Cell {
	var cells []*farmpb.Cell
	var lateFiles []*pluginpb.LateFile
	for _, run := range runs {
		lateFiles = append(lateFiles, run.lateFiles...)
	}
	packed := g.sweep.PackLateFiles(c.column.Name, lateFiles)
	for i, run := range runs {
		if i == 0 || run.number != runs[i-1].number+1 {
			cells = append(cells, &farmpb.Cell{Column: c.column.Key, Reading: c.column.Reading, FirstRun: run.number, FloorNanos: c.floor, LateFiles: packed})
		}
		stored := cells[len(cells)-1]
		stored.Runs = append(stored.Runs, run.result)
		stored.Seeds = append(stored.Seeds, run.seed)
		if run.status == pluginpb.Status_CUTOFF {
			stored.BeatenByNanos, stored.Cutoff = run.beatenBy, g.sweep.Cutoff
		}
	}
	return cells
}
