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

const (
	// Watching costs a run about startCost of CPU time, and callCost for each system call with a path.
	startCost, callCost = 100 * time.Microsecond, 4 * time.Microsecond
	// slightCost is about the start of one process, and so is not worth a second run.
	slightCost = time.Millisecond
)

// settleLateFiles ends the watching of a solver on an instance once a further run would show nothing new, or would be
// slowed by it. It reports whether the run stands. If not, it is made again unwatched.
func (a attempt) settleLateFiles(recorded *recording, runs uint32) (stands bool) {
	report, ending := recorded.watched, recorded.Ending
	// A crash is a result whose time does not matter.
	crashed := ending.Stopped == runlog.NotStopped && !a.solver.reader.accepts(ending)
	if report == nil || crashed && !report.Disturbed {
		return true
	}
	cost := startCost + time.Duration(report.Calls)*callCost
	if ending.Limits.WallClock {
		cost += report.Serving
	}
	onePercent := rankedTime(ending) / 100
	seeded := a.solver.program.mentions("{seed}")
	// Another seed or setting may ask for other files, which only a watched run is given.
	mayNeedMore := report.Supply != nil && (seeded || a.solver.runsExperiments())
	allowed := onePercent
	if !mayNeedMore && (report.Disturbed || cost > onePercent || !seeded) {
		a.input.settled[a.solver] = report
		allowed *= time.Duration(runs) // Solvers are ranked by the mean of their runs.
	}
	return !report.Disturbed && (a.solver.runsExperiments() || cost <= max(slightCost, allowed))
}

// unwatched returns the task with the files that a watched run of it was given.
func (t task) unwatched(earlier *trace.Report) task {
	t.known, t.supply = nil, earlier.Supply
	return t
}

// runUndisturbed is run, but repeats the task unwatched if watching may have given it an error.
func (s *supervisor) runUndisturbed(t task) (*recording, error) {
	first, err := s.run(t)
	if err != nil || first.watched == nil || !first.watched.Disturbed {
		return first, err
	}
	first.close()
	if t.undo != nil {
		err = t.undo()
	}
	if err != nil {
		return nil, err
	}
	second, err := s.run(t.unwatched(first.watched))
	if err != nil {
		return nil, err
	}
	second.watched = first.watched
	return second, nil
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

// lateFilesOf returns none for a task that was not watched.
func lateFilesOf(report *trace.Report) (files []*pluginpb.LateFile) {
	if report == nil {
		return nil
	}
	for _, file := range report.Late {
		files = append(files, &pluginpb.LateFile{Path: file.Path, Read: file.Kind == trace.Read, Listed: file.Kind == trace.Listed, State: file.State})
	}
	return files
}
