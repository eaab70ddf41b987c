package command

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"github.com/solverfarm/solverfarm/internal/proc"
	"github.com/solverfarm/solverfarm/plugins/host"
	"github.com/solverfarm/solverfarm/plugins/internal/fault"
	"github.com/solverfarm/solverfarm/plugins/trace"
	"github.com/solverfarm/solverfarm/results/runlog"
)

// defaultOutputLimit applies where the sweep gives none.
const defaultOutputLimit = 1 << 30

// task is one execution of a program.
type task struct {
	arguments []string
	links     map[string]string
	// environment has the program's own variables.
	environment []string
	stdin       string // A path, or empty for no input.
	// stdout takes the program's standard output in place of the log, if it is set.
	stdout io.Writer
	// terminal makes standard output one, so that the C library and Python flush every line.
	terminal bool
	// outputs names the files that are added to the log.
	outputs []string
	limits  runlog.Limits
	cores   int
	// grace is the time between SIGTERM and SIGKILL at the time limit; 0 sends only SIGKILL.
	grace time.Duration
	// known has the paths that are not late. With nil, the task is not watched.
	known trace.Known
	// supply is delivered before the start, if it is set.
	supply *trace.Supply
	// undo, if it is set, removes what the task writes outside its working folder, so that it can be repeated.
	undo func() error
}

// supervisor runs tasks, one at a time, as the subreaper of all that they start.
type supervisor struct {
	workDir string
	// pluginDir marks all that it starts.
	pluginDir string
	fileLimit syscall.Rlimit
	buffer    []byte
	footprint footprint
	oom       fault.OOMWatch
	// inMemory says that the working folder is on a tmpfs.
	inMemory bool
	// watcher is nil where nothing can be watched.
	watcher *trace.Watcher
}

func newSupervisor(workDir string, watcher *trace.Watcher) (*supervisor, error) {
	s := &supervisor{
		workDir: workDir, watcher: watcher, pluginDir: os.Getenv(host.ScratchVariable), buffer: make([]byte, pipeSize), inMemory: proc.InMemory(filepath.Dir(workDir)),
	}
	return s, errors.Join(proc.AdoptOrphans(),
		syscall.Setrlimit(syscall.RLIMIT_CORE, &syscall.Rlimit{}), // A dump would take the slot's time and disk.
		syscall.Getrlimit(syscall.RLIMIT_FSIZE, &s.fileLimit))
}

// run executes a task in a fresh working folder, and returns when nothing of it is left. The caller
// closes the recording before the next task. An error is the machine's fault.
func (s *supervisor) run(t task) (*recording, error) {
	t.limits.Output = cmp.Or(t.limits.Output, defaultOutputLimit)
	err := makeWorkDir(s.workDir)
	if err != nil {
		return nil, err
	}
	r := &recording{workDir: s.workDir, oom: &s.oom}
	r.Ending.Limits = t.limits
	err = s.record(t, r)
	if err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

func (s *supervisor) record(t task, r *recording) error {
	err := host.Link(s.workDir, t.links)
	if err == nil && t.supply != nil {
		err = t.supply.Deliver(s.workDir)
	}
	if err != nil {
		return err
	}
	stdout, stderr := &spool{dir: filepath.Dir(s.workDir)}, &spool{dir: filepath.Dir(s.workDir)}
	defer stdout.close()
	defer stderr.close()
	w := &watch{task: t, recording: r, ending: &r.Ending, buffer: s.buffer}
	w.out, err = openStream(cmp.Or(t.stdout, io.Writer(stdout)), t.terminal)
	if err != nil {
		return err
	}
	defer w.out.close()
	w.errors, err = openStream(stderr, false)
	if err != nil {
		return err
	}
	defer w.errors.close()

	err = s.execute(w)
	if errors.Is(err, syscall.ENOSPC) && proc.SpaceUsed(s.workDir) >= t.limits.Output { // The program filled the disk itself.
		r.Ending.Stopped, err = runlog.AtOutputLimit, nil
	}
	if err != nil {
		return err
	}
	var outErr, errorsErr error
	r.Stdout.Text, outErr = stdout.text(r)
	r.Stderr.Text, errorsErr = stderr.text(r)
	return errors.Join(outErr, errorsErr, r.addOutputs(t.outputs, w.timeOfFile))
}

func (s *supervisor) execute(w *watch) error {
	stdin, err := syscall.Open(cmp.Or(w.stdin, os.DevNull), syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return fmt.Errorf("opening %s: %w", w.stdin, err)
	}
	defer syscall.Close(stdin)
	if w.limits.WallClock {
		w.out.enlarge()
	}
	s.footprint.shrink()
	s.oom.Start()
	w.tree = &tree{pidfd: -1}
	defer w.tree.close()
	if s.inMemory {
		w.tree.files.workDir = s.workDir
	}

	start := func() { err = s.start(w, stdin) }
	if s.watcher != nil && w.known != nil {
		w.tree.paths = s.watcher.Watch(w.known, s.workDir, w.outputs)
		w.tree.paths.Start(start)
	} else {
		runtime.LockOSThread() // The child is killed if this thread ends.
		defer runtime.UnlockOSThread()
		start()
	}
	if fault.OfError(err) != "" {
		return fmt.Errorf("starting %s: %w", w.arguments[0], err)
	} else if err != nil {
		w.ending.StartError = fmt.Sprintf("%s: %v%s", w.arguments[0], err, startHint(err))
		return nil
	}
	err = w.follow()
	if w.tree.paths != nil {
		w.recording.watched = w.tree.paths.End()
		err = errors.Join(err, w.recording.watched.Err)
	}

	e := w.ending
	e.PeakMemory = max(w.tree.sampledPeak, s.footprint.ownPeak(w.tree.reapedPeak)-w.tree.meter.MappedFiles)
	if e.Stopped == runlog.NotStopped && e.Signal == int(syscall.SIGXFSZ) && uint64(e.Limits.Output) <= s.fileLimit.Cur {
		e.Stopped = runlog.AtOutputLimit
	}
	return err
}

// start needs its goroutine locked to a thread. Timer slack and the tree's clock belong to that, and the child inherits them.
func (s *supervisor) start(w *watch, stdin int) error {
	defer ordinaryTimers()()
	w.tree.clock = proc.StartTreeClock()
	w.started = time.Now()
	// The child inherits the limit on file size, and so has it from its first instruction.
	limit := syscall.Rlimit{Cur: min(uint64(w.limits.Output), s.fileLimit.Cur), Max: s.fileLimit.Max}
	err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit)
	if err != nil {
		return err
	}
	defer syscall.Setrlimit(syscall.RLIMIT_FSIZE, &s.fileLimit) //nolint:errcheck // It was the limit before.
	w.tree.root, err = syscall.ForkExec(w.arguments[0], w.arguments, &syscall.ProcAttr{
		Dir: s.workDir, Env: host.Environment(s.workDir, s.pluginDir, w.environment), Sys: childAttributes(&w.tree.pidfd),
		Files: []uintptr{uintptr(stdin), uintptr(w.out.writeEnd), uintptr(w.errors.writeEnd)},
	})
	return err
}

func startHint(err error) string {
	switch {
	case errors.Is(err, syscall.ENOENT):
		return " (for a script, check the interpreter in its #! line, and that the line does not end in CRLF)"
	case errors.Is(err, syscall.ENOEXEC):
		return " (a script needs a #! line, and a binary must be built for this machine)"
	}
	return ""
}
