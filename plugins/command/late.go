package command

import (
	"path/filepath"
	"slices"
	"time"

	"github.com/solverfarm/solverfarm/plugins/trace"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
	"github.com/solverfarm/solverfarm/results/runlog"
)

// A trial run sees one or two instances, for some seconds. To find the files that only other instances or a later
// stage need, a solver's first run on each instance is watched, and so are further runs with other seeds.
// A run that has lost over 1% of its time to that is not kept, but made again unwatched.

const (
	// Watching costs a run about startCost of CPU time, and callCost for each system call with a path.
	startCost, callCost = 100 * time.Microsecond, 4 * time.Microsecond
	// A run under tinyRun is little more than the start of a process, and the extra runs would slow its sweep down.
	// After tinyStreak such instances in a row, none with a late file, only one in tinySample is watched.
	tinyRun                = 5 * time.Millisecond
	tinyStreak, tinySample = 32, 8
)

// runForLateFiles runs a solver's task, watched if need be. It reports whether the run stands, or has to be made again.
func (s *server) runForLateFiles(a attempt, t task) (recorded *recording, stands bool, err error) {
	_, settled := a.input.lateFiles[a.solver]
	streak := a.solver.tinyInstances
	switch {
	case settled || t.known == nil || s.supervisor.watcher == nil:
		t.known = nil
		recorded, err = s.supervisor.run(t)
		return recorded, true, err
	case streak >= tinyStreak && streak%tinySample != 0 && !a.solver.hasLateFiles:
		return s.runIfTiny(a, t)
	}
	return s.runWatched(a, t)
}

// runIfTiny does not watch the run, and stops it soon if it is not another tiny one.
func (s *server) runIfTiny(a attempt, t task) (recorded *recording, stands bool, err error) {
	wallLimit := t.limits.Wall
	t.known, t.limits.Wall = nil, 4*tinyRun
	recorded, err = s.supervisor.run(t)
	if err != nil {
		return nil, false, err
	}
	recorded.Ending.Limits.Wall = wallLimit
	if !a.solver.reader.accepts(recorded.Ending) || rankedTime(recorded.Ending) >= tinyRun {
		a.solver.tinyInstances = 0
		return recorded, false, nil
	}
	a.solver.tinyInstances++
	a.input.lateFiles[a.solver] = nil
	return recorded, true, nil
}

func (s *server) runWatched(a attempt, t task) (recorded *recording, stands bool, err error) {
	recorded, err = s.supervisor.run(t)
	if err != nil {
		return nil, false, err
	}
	report, ending := recorded.watched, recorded.Ending
	a.solver.hasLateFiles = a.solver.hasLateFiles || len(report.Late) > 0 || report.Provided
	a.solver.tinyInstances++
	if rankedTime(ending) >= tinyRun {
		a.solver.tinyInstances = 0
	}
	// A run that was given files would lack them unwatched. A crash is a result, whose time does not matter.
	crashed := ending.Stopped == runlog.NotStopped && !a.solver.reader.accepts(ending)
	if report.Provided || crashed && !report.Disturbed {
		return recorded, true, nil
	}
	stands = !report.Disturbed && !slowedByWatching(report, ending)
	if !stands || !a.solver.program.mentions("{seed}") {
		a.input.lateFiles[a.solver] = lateFilesOf(report)
	}
	return recorded, stands, nil
}

func slowedByWatching(report trace.Report, ending runlog.Ending) bool {
	cost := startCost + time.Duration(report.Calls)*callCost
	if ending.Limits.WallClock {
		cost += report.Serving
	}
	return cost > rankedTime(ending)/100
}

// rankedTime counts a client's waiting for its server, as rankings do.
func rankedTime(ending runlog.Ending) time.Duration {
	if ending.Limits.WallClock {
		return ending.Wall
	}
	return ending.CPU + ending.Waited
}

// newWatcher returns nil where nothing can be watched. The trial run's files are then all that is known.
func newWatcher(watching *farmpb.Watching, files *copies) *trace.Watcher {
	if watching == nil {
		return nil
	}
	scratch, err := filepath.EvalSymlinks(filepath.Dir(files.tree))
	if err != nil {
		return nil
	}
	watcher, _ := trace.NewWatcher(trace.Mirror{Root: files.redirect(watching.Root), Home: watching.Folder}, scratch)
	return watcher
}

// knownOf returns nil for a program that is built in or could not be traced. Such a program is not watched.
func knownOf(watching *farmpb.Watching, recipe string) trace.Known {
	at := slices.IndexFunc(watching.GetTraces(), func(t *farmpb.Trace) bool { return t.Recipe == recipe && t.Blind == "" })
	if at < 0 {
		return nil
	}
	known := trace.Known{}
	for _, position := range watching.Traces[at].Files {
		file, kind := watching.Files[position], trace.Present
		if file.Hash != "" {
			kind = trace.Read
		}
		known.Add(file.Path, kind)
	}
	for _, position := range watching.Traces[at].Probes {
		probe := watching.Probes[position]
		switch {
		case probe.Written:
			known.Add(probe.Path, trace.Written)
		case probe.Listed:
			known.Add(probe.Path, trace.Listed)
		case probe.State == trace.AbsentState:
			known.Add(probe.Path, trace.Absent)
		default:
			known.Add(probe.Path, trace.Present)
		}
	}
	return known
}

func lateFilesOf(report trace.Report) (files []*pluginpb.LateFile) {
	for _, file := range report.Late {
		files = append(files, &pluginpb.LateFile{Path: file.Path, Read: file.Kind == trace.Read, Listed: file.Kind == trace.Listed, State: file.State})
	}
	return files
}
