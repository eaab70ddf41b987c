package trace

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"unicode/utf8"
)

// LateFile is a path that a run has used, although the program's trial run had not.
type LateFile struct {
	Path string
	// Kind is Present, Listed or Read.
	Kind Kind
	// State is what [StateOf] gave when the run used it.
	State string
}

// ChangingState is the state of a file that changed while a run used it. No later state equals it.
const ChangingState = "changing"

// lateUse is a late file while its run goes on.
type lateUse struct {
	File
	// before is a file that is read, as the run found it.
	before stamp
	// updated says that the run has opened it for writing too.
	updated bool
}

type stampedHash struct {
	stamp
	hash string
}

// note keeps what the walker reports, if a change to it could change the run.
func (w *Watch) note(e event) {
	file := e.File
	switch {
	case file == nil || w.known.covers(file.Path, file.Kind >= Listed):
		return
	case file.Kind == Written:
		w.written[file.Path] = true
		return
	case file.Kind == Listed && file.Path == w.mirror.Home: // A script tidies its working folder, as with "rm *.tmp".
		w.provided = true
		return
	case file.Copied && file.Kind != Absent:
		w.provided = true
	case !file.Copied && w.differsBetweenMachines(*file):
		return
	}
	use, seen := w.late[file.Path]
	if !seen || file.Kind > use.Kind {
		use.File = *file
		info, err := os.Stat(w.placeOf(*file))
		if err == nil {
			use.before = stampOf(info)
		}
	}
	use.updated = use.updated || e.Before != nil
	w.late[file.Path] = use
}

// differsBetweenMachines reports whether a use in place says more about the worker than about the program.
func (w *Watch) differsBetweenMachines(file File) bool {
	if file.Kind == Read {
		return IsRuntime(file.Path)
	}
	return w.mirror.isSystemFile(file.Path) || Within(file.Path, w.scratch)
}

// placeOf returns where the run has read a file.
func (w *Watch) placeOf(file File) string {
	if file.Copied && file.Kind == Read {
		return w.mirror.Root + file.Path
	}
	return file.Path
}

// lateFiles leaves out what the runs write themselves.
func (w *Watch) lateFiles() []LateFile {
	var files []LateFile
	for _, path := range slices.Sorted(maps.Keys(w.late)) {
		use := w.late[path]
		if use.updated && !use.before.holdsFor(w.placeOf(use.File)) {
			w.written[path] = true
		}
		isOutput := w.written[path] || use.Kind == Absent && w.made[path] || use.Kind == Listed && w.hasWrittenIn(path)
		if isOutput || !utf8.ValidString(path) {
			continue
		}
		file := LateFile{Path: path, Kind: Present, State: w.stateOf(use)}
		if use.Kind >= Listed {
			file.Kind = use.Kind
		}
		if file.State != folderState { // It was only passed on the way to another path.
			files = append(files, file)
		}
	}
	return files
}

func (w *Watch) hasWrittenIn(folder string) bool {
	for path := range w.written {
		if filepath.Dir(path) == folder {
			return true
		}
	}
	return false
}

// stateOf hashes a file only once while it stays the same.
func (w *Watch) stateOf(use lateUse) string {
	place := w.placeOf(use.File)
	switch {
	case use.Kind == Absent:
		return AbsentState
	case use.Kind != Read:
		return StateOf(place, use.Kind)
	case use.Copied && (w.made[use.Path] || !use.before.holdsFor(place)): // The run has changed its own copy.
		return StateOf(use.Path, Read)
	case !use.before.holdsFor(place):
		return ChangingState
	case w.hashes[place].stamp != use.before:
		w.hashes[place] = stampedHash{use.before, StateOf(place, Read)}
	}
	return w.hashes[place].hash
}
