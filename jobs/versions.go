package jobs

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/solverfarm/solverfarm/plugins/trace"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// trace finds the files of every program, and makes them part of its version. It keeps the last revision's
// list while that holds, so that an unchanged sweep starts no program.
func (l *loader) trace(ctx context.Context, plan *Plan) error {
	subjects := l.subjects()
	if len(subjects) == 0 {
		return nil
	}
	previous := l.previous()
	t := newTrial(l, plan)
	var unknown []*subject
	for _, s := range subjects {
		s.earlier = l.earlierTrace(previous, s)
		if t.isNeeded(s) {
			unknown = append(unknown, s)
		}
	}
	err := t.run(ctx, subjects, unknown)
	if err != nil {
		return err
	}
	written := writtenFiles(subjects)
	for _, s := range subjects {
		err := l.settle(s, written)
		if err != nil {
			return l.wrap(s.key, err)
		}
	}
	for _, s := range subjects {
		l.applyVersion(s)
		l.sweep.Traces = append(l.sweep.Traces, s.trace)
	}
	return nil
}

// footprint is what a program uses.
type footprint struct {
	files      []*farmpb.File
	probes     []probeKey
	neighbours []string
}

// earlierTrace is a trace of the last revision, compared with how things are now.
type earlierTrace struct {
	*farmpb.Trace
	footprint
	// changed says that a file which the program read has changed.
	changed bool
	// rerouted says that the program may now take another way to its files: a probe has changed, or the sweep has moved.
	rerouted bool
	// relisted holds the folders that the program listed, and that have gained or lost a name.
	relisted []string
}

func (l *loader) earlierTrace(previous *farmpb.Sweep, s *subject) *earlierTrace {
	at := slices.IndexFunc(previous.GetTraces(), func(t *farmpb.Trace) bool { return t.Recipe == s.trace.Recipe && t.Blind == "" })
	if at < 0 {
		return nil
	}
	e := &earlierTrace{Trace: previous.Traces[at], rerouted: previous.Folder != l.dir}
	e.neighbours = e.Neighbours
	for _, position := range e.Files {
		file := previous.Files[position]
		if previous.Folder != l.dir {
			file = proto.CloneOf(file)
			file.Path = l.moved(previous, file.Path)
		}
		if file.Hash != "" {
			hash, _ := l.inventory.hash(file.Path) // A file that has gone has changed.
			e.changed = e.changed || hash != file.Hash
		}
		e.files = append(e.files, file)
	}
	for _, position := range e.Probes {
		key := probeKeyOf(previous.Probes[position])
		key.path = l.moved(previous, key.path)
		switch {
		case l.inventory.state(key) == previous.Probes[position].State:
		case key.listed:
			e.relisted = append(e.relisted, key.path)
		default:
			e.rerouted = true
		}
		e.probes = append(e.probes, key)
	}
	return e
}

// moved returns where a file of the last revision is now. One outside the sweep's folder may have moved along with it.
func (l *loader) moved(previous *farmpb.Sweep, path string) string {
	if previous.Folder == l.dir {
		return path
	}
	name, _ := filepath.Rel(previous.Folder, path) // Both are absolute.
	if filepath.IsLocal(name) || l.inventory.state(probeKey{path: path}) == trace.AbsentState && l.inventory.state(probeKey{path: l.absolute(name)}) != trace.AbsentState {
		return l.absolute(name)
	}
	return path
}

// writtenFiles returns the outputs and caches of all programs. One program may read what another has written.
func writtenFiles(subjects []*subject) map[string]bool {
	written := map[string]bool{}
	for _, s := range subjects {
		if s.earlier != nil {
			for _, probe := range s.earlier.probes {
				written[probe.path] = written[probe.path] || probe.written
			}
		}
		if s.result != nil {
			for _, file := range s.result.Files {
				written[file.Path] = written[file.Path] || file.Kind == trace.Written
			}
		}
	}
	return written
}

// settle completes the subject's trace, from its trial run or the last revision or both.
func (l *loader) settle(s *subject, written map[string]bool) error {
	t, earlier := s.trace, s.earlier
	if s.result == nil {
		t.Version, t.CutNanos, t.CutCompiled, t.Checked = earlier.Version, earlier.CutNanos, earlier.CutCompiled, earlier.Checked
		return l.record(s, earlier.footprint)
	}
	found, err := l.footprintOf(s, written)
	if err != nil {
		return err
	}
	t.CutNanos, t.CutCompiled, t.Failed, t.Blind = s.result.Cut.Nanoseconds(), s.result.Compiled, s.result.failure.happened(), s.result.Blind
	if !t.Failed {
		t.Checked = s.column.GetReading()
	}
	switch {
	case earlier != nil && earlier.stillHolds(found, t):
		t.Version, t.Blind = earlier.Version, ""
		found.files = slices.Concat(found.files, slices.DeleteFunc(slices.Clone(earlier.files), func(file *farmpb.File) bool {
			return earlier.rerouted && file.Hash == "" // Its links and folders may no longer be there.
		}))
		found.probes = slices.Concat(found.probes, earlier.probes)
		found.neighbours = slices.Concat(found.neighbours, earlier.neighbours)
	case t.Blind != "":
		t.Version = rand.Text()
	default:
		t.Version = l.filesVersion(found.files)
	}
	return l.record(s, found)
}

// stillHolds reports whether the program is the same as before, although a new trial run may have seen more or less of it.
func (e *earlierTrace) stillHolds(found footprint, t *farmpb.Trace) bool {
	added, missing := without(found.files, e.files), without(e.files, found.files)
	switch {
	case e.changed || t.Blind != "" && (e.rerouted || e.Failed || len(e.relisted) > 0):
		return false
	case e.rerouted || e.Failed:
		return len(added) == 0 && (len(missing) == 0 || t.CutNanos > 0 || t.Failed)
	}
	return !slices.ContainsFunc(added, func(file *farmpb.File) bool {
		return slices.ContainsFunc(e.relisted, func(folder string) bool { return trace.Within(folder, file.Path) })
	})
}

// without returns those files with content that are not among the others.
func without(files, others []*farmpb.File) []*farmpb.File {
	known := map[string]bool{}
	for _, file := range others {
		known[file.Path] = known[file.Path] || file.Hash != ""
	}
	return slices.DeleteFunc(slices.Clone(files), func(file *farmpb.File) bool { return file.Hash == "" || known[file.Path] })
}

// footprintOf hashes what a trial run has found, and what is related to that.
func (l *loader) footprintOf(s *subject, written map[string]bool) (footprint, error) {
	var found footprint
	findings := s.result.Findings
	for _, position := range s.program.Files {
		file := l.sweep.Files[position]
		found.files = append(found.files, file)
		if file.Hash != "" {
			findings.Files = append(findings.Files, trace.File{Path: file.Path, Kind: trace.Read, Copied: !file.Installed})
		}
	}
	findings, err := l.inventory.mirror.Related(findings, s.trace.Arguments)
	if err != nil {
		return found, err
	}
	found.neighbours = findings.Neighbours
	for _, used := range findings.Files {
		if written[used.Path] && !used.Copied {
			found.probes = append(found.probes, probeKey{path: used.Path, written: true})
			continue
		}
		file, err := l.inventory.describe(used)
		switch {
		case errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission): // The program could not read it either, or has removed it.
			file = nil
		case err != nil:
			return found, err
		case file != nil:
			found.files = append(found.files, file)
		}
		if file.GetHash() == "" {
			found.probes = append(found.probes, probeKey{path: used.Path, listed: used.Kind == trace.Listed})
		}
	}
	return found, nil
}

// filesVersion leaves out where the sweep's folder is, and where the files outside it are.
func (l *loader) filesVersion(files []*farmpb.File) string {
	var entries []string
	for _, file := range files {
		name := l.sweep.FileName(file.Path)
		if filepath.IsAbs(name) {
			name = "/" + filepath.Base(name)
		}
		if file.Hash != "" {
			entries = append(entries, name+"\x00"+file.Hash)
		}
	}
	slices.Sort(entries)
	return digest{}.text(slices.Compact(entries)...).version()
}

// record lists a footprint in the sweep and in the subject's trace.
func (l *loader) record(s *subject, used footprint) error {
	t := s.trace
	t.Files = slices.Clone(s.program.Files)
	for _, file := range used.files {
		position, err := l.inventory.addFile(file)
		if err != nil {
			return err
		}
		t.Files = append(t.Files, position)
	}
	for _, probe := range used.probes {
		position, fits := l.inventory.addProbe(probe)
		if !fits {
			t.Failed = true // Only another trial run can tell whether the list still holds.
			break
		}
		t.Probes = append(t.Probes, position)
	}
	t.Neighbours = slices.Compact(slices.Sorted(slices.Values(used.neighbours)))
	for _, name := range t.Neighbours {
		l.link(s.program, name)
	}
	slices.Sort(t.Files)
	slices.Sort(t.Probes)
	t.Files, t.Probes = slices.Compact(t.Files), slices.Compact(t.Probes)
	return nil
}

// isNeeded reports whether a subject needs a trial run.
func (t *trial) isNeeded(s *subject) bool {
	e := s.earlier
	if e == nil || e.changed || e.rerouted || e.Failed || len(e.relisted) > 0 {
		return true
	}
	patience := t.patience(s)
	limit := patience.Others
	if e.CutCompiled {
		limit = patience.Compiled
	}
	wouldGoFurther := e.CutNanos > 0 && limit > 2*time.Duration(e.CutNanos)
	return wouldGoFurther || t.large && e.Checked != s.column.GetReading()
}
