package trace

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/solverfarm/solverfarm/internal/proc"
)

// A Watcher sees which paths timed runs use, one run at a time. Like a trial run, a watched run finds the files that
// lie beside the sweep file: they are copied when it asks for them.
//
// Each system call with a path waits until [Watch.Serve] is called, which costs the program some microseconds.
// All other calls run at full speed.
type Watcher struct {
	mirror Mirror
	// scratch holds the instances, the working folders and the mirror.
	scratch  string
	thread   *proc.Thread
	listener *listener
	hashes   map[string]stampedHash
	// written has the files in place that any run has written, and that are therefore outputs or caches.
	written map[string]bool
}

// NewWatcher fails where the kernel is older than 5.7, or forbids seccomp. The watcher lasts as long as the process.
func NewWatcher(mirror Mirror, scratch string) (*Watcher, error) {
	thread, err := proc.NewThread()
	if err != nil {
		return nil, err
	}
	w := &Watcher{mirror: mirror, scratch: scratch, thread: thread, hashes: map[string]stampedHash{}, written: map[string]bool{}}
	thread.Do(func() { w.listener, err = listen() })
	if err != nil {
		thread.Close()
		return nil, err
	}
	return w, nil
}

// A Watch follows one run.
type Watch struct {
	*Watcher
	known  Known
	walker *walker
	// walked has the uses of paths in place so far. Walking one again would show nothing new.
	walked map[pathUse]bool
	late   map[string]lateUse
	// made has the files that the run has written in the mirror or its working folder, by their originals' paths.
	made map[string]bool
	// provided says that the run was given files which it would lack if it were not watched.
	provided bool
	report   Report
}

type pathUse struct {
	path string
	how  use
}

// Report is what a watched run has done.
type Report struct {
	// Late is sorted by path.
	Late []LateFile
	// Calls counts the system calls that were held up, and Serving is the time that this process spent on them.
	Calls   int
	Serving time.Duration
	// Supply is nil unless the run was given files which it would lack if it were not watched.
	Supply *Supply
	// Disturbed says that a signal has broken off a call that was held up.
	Disturbed bool
	// Err is the first failure to copy a file.
	Err error
}

// Watch prepares for a run in the folder work. outputs is as in [Request].
func (w *Watcher) Watch(known Known, work string, outputs []string) *Watch {
	watch := &Watch{Watcher: w, known: known, walked: map[pathUse]bool{}, late: map[string]lateUse{}, made: map[string]bool{}}
	watch.walker = newWalker(w.mirror, watch.note)
	watch.walker.work, watch.walker.ignored, watch.walker.outputs = work, []string{w.scratch}, outputs
	w.listener.missed = false
	return watch
}

// Start calls start on the thread whose children are watched. start must not use any path itself, except to run a program.
func (w *Watch) Start(start func()) { w.thread.Do(start) }

// Descriptor can be polled. It is readable while a call waits to be served.
func (w *Watch) Descriptor() int { return w.listener.descriptor }

// Serve looks at a call that waits, and lets it go on.
func (w *Watch) Serve() {
	started := time.Now()
	w.listener.serve(func(thread int, path string, how use) {
		// The start of a program is not always held up, and the kernel opens its interpreter without a call.
		program, err := os.Readlink("/proc/" + strconv.Itoa(thread) + "/exe")
		if err == nil {
			w.use(program, reading)
		}
		w.use(path, how)
	})
	w.report.Calls++
	w.report.Serving += time.Since(started)
}

func (w *Watch) use(path string, how use) {
	original, copied := w.originalOf(filepath.Clean(path))
	switch {
	case w.known.covers(original, how != looking) || w.walked[pathUse{path, how}]:
		return
	case !copied && Within(w.scratch, original):
		return
	case !copied:
		w.walked[pathUse{path, how}] = true
	case how >= updating:
		w.made[original] = true
	}
	err := w.walker.walk(path, how)
	if w.report.Err == nil {
		w.report.Err = err
	}
	switch {
	case how == makingFolder && !copied:
		w.ignoreIfNew(path)
	case how == looking && Within(w.walker.work, path):
		w.noteLook(original)
	}
}

// ignoreIfNew treats a folder that the run is about to make as scratch: what it holds is the run's own, and a link in it
// stands for its target.
func (w *Watch) ignoreIfNew(folder string) {
	parent, name := filepath.Split(strings.TrimRight(folder, "/"))
	parent, err := filepath.EvalSymlinks(parent)
	if err != nil {
		return
	}
	folder = filepath.Join(parent, name)
	_, err = os.Lstat(folder)
	if os.IsNotExist(err) {
		w.walker.ignored = append(w.walker.ignored, folder)
	}
}

// noteLook keeps a file beside the sweep file that the run has only looked at, which the walker passes over.
func (w *Watch) noteLook(original string) {
	relative, _ := filepath.Rel(w.mirror.Home, original) // Both are absolute.
	neighbour, _, _ := strings.Cut(relative, "/")
	if w.walker.reached[neighbour] != "" && !isCache(original) && StateOf(original, Present) != AbsentState {
		w.note(event{File: &File{Path: original, Kind: Present, Copied: true}})
	}
}

// originalOf returns the file that a path in the mirror or the working folder stands for, and any other path as it is.
func (w *Watch) originalOf(path string) (original string, copied bool) {
	if Within(w.walker.work, path) {
		return filepath.Join(w.mirror.Home, path[len(w.walker.work):]), true
	}
	original, copied = w.walker.original(path)
	if copied {
		return original, true
	}
	return path, false
}

// End is called when the run has ended, and before its files are removed.
func (w *Watch) End() *Report {
	w.report.Late = w.lateFiles()
	if w.provided || len(w.walker.offered) > 0 {
		w.report.Supply = w.walker.supply()
	}
	w.report.Disturbed = w.listener.missed
	return &w.report
}
