package command

import (
	"path/filepath"
	"slices"
	"time"

	"github.com/solverfarm/solverfarm/plugins/trace"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

// A trial run sees one or two instances, for some seconds. To find the files that only other instances or a later
// stage need, a solver's first run on each instance is watched, and so is every run that is given a seed.

const (
	// callCost is somewhat more CPU time than a program loses when one of its system calls is held up.
	callCost = 2 * time.Microsecond
	// slightCost is less than the start of a process varies by, so it is not worth a second run.
	slightCost = 100 * time.Microsecond
)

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

// settleLateFiles ends the watching of a solver on an instance once another run would show nothing new, or if watching
// has spoiled the run, which it reports. A run that was given files needs the watcher, and so stands.
func (a attempt) settleLateFiles(recorded *recording) (spoiled bool) {
	_, settled := a.input.lateFiles[a.solver]
	if settled || recorded.watched.Provided {
		return false
	}
	spoiled = spoiledByWatching(recorded)
	if spoiled || recorded.Ending.Exited() && !a.solver.program.mentions("{seed}") {
		a.input.lateFiles[a.solver] = lateFilesOf(recorded.watched)
	}
	return spoiled
}

// spoiledByWatching reports whether watching has cost a run over 1% of its time, or may have changed its course.
func spoiledByWatching(recorded *recording) bool {
	report, ending := recorded.watched, recorded.Ending
	cost := time.Duration(report.Calls) * callCost
	if ending.Limits.WallClock {
		cost += report.Serving
	}
	return report.Disturbed || cost > max(slightCost, ending.Spent()/100)
}

func lateFilesOf(report trace.Report) (files []*pluginpb.LateFile) {
	for _, file := range report.Late {
		files = append(files, &pluginpb.LateFile{Path: file.Path, Read: file.Kind == trace.Read, Listed: file.Kind == trace.Listed, State: file.State})
	}
	return files
}
