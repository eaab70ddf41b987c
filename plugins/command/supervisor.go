package command

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/solverfarm/solverfarm/internal/proc"
	"github.com/solverfarm/solverfarm/internal/tail"
	"github.com/solverfarm/solverfarm/plugins"
	"github.com/solverfarm/solverfarm/plugins/host"
)

// defaultOutputLimit applies where the sweep gives none.
const defaultOutputLimit = 1 << 30

// task is one execution of a program.
type task struct {
	arguments []string
	links     map[string]string
	stdin     string // A path, or empty for no input.
	stdout    io.Writer
	// terminal makes standard output one, so that the C library and Python flush every line.
	terminal bool
	// Limits on time are 0 if there are none.
	cpuLimit, wallLimit time.Duration
	outputLimit         int64
	// grace is the time between SIGTERM and SIGKILL at the CPU limit; 0 sends only SIGKILL.
	grace time.Duration
}

// supervisor runs tasks, one at a time, as the subreaper of all that they start.
type supervisor struct {
	workDir     string
	environment []string
	fileLimit   syscall.Rlimit
	buffer      []byte
	footprint   footprint
}

func newSupervisor(workDir string) (*supervisor, error) {
	s := &supervisor{workDir: workDir, buffer: make([]byte, pipeSize)}
	s.environment = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains([]string{"PWD", "TMPDIR", plugins.ProgressVariable, plugins.Handshake.MagicCookieKey}, name)
	})
	s.environment = append(s.environment, "PWD="+workDir, "TMPDIR="+workDir)
	return s, errors.Join(proc.AdoptOrphans(),
		syscall.Setrlimit(syscall.RLIMIT_CORE, &syscall.Rlimit{}), // A dump would take the slot's time and disk.
		syscall.Getrlimit(syscall.RLIMIT_FSIZE, &s.fileLimit))
}

// run executes a task in a fresh working folder, and returns when nothing of it is left.
// An error is the machine's fault; what the program does wrong is in the ending.
func (s *supervisor) run(t task) (ending, error) {
	t.outputLimit = cmp.Or(t.outputLimit, defaultOutputLimit)
	if err := os.Mkdir(s.workDir, 0o700); err != nil {
		return ending{}, err
	}
	defer func() {
		if syscall.Rmdir(s.workDir) != nil {
			host.RemoveAll(s.workDir)
		}
	}()
	if err := host.Link(s.workDir, t.links); err != nil {
		return ending{}, err
	}
	stdin, err := syscall.Open(cmp.Or(t.stdin, os.DevNull), syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return ending{}, fmt.Errorf("opening %s: %w", t.stdin, err)
	}
	defer syscall.Close(stdin)
	w := watch{task: t, buffer: s.buffer, ending: ending{stderr: &tail.Buffer{}}}
	if w.out, err = openStream(t.stdout, t.terminal); err != nil {
		return ending{}, err
	}
	defer w.out.close()
	if w.errors, err = openStream(w.stderr, false); err != nil {
		return ending{}, err
	}
	defer w.errors.close()

	s.footprint.shrink()
	runtime.LockOSThread() // Timer slack belongs to a thread, and the child inherits it.
	defer runtime.UnlockOSThread()
	defer ordinaryTimers()()
	started := time.Now()
	if w.tree, err = s.start(t, stdin, w.out.writeEnd, w.errors.writeEnd); err != nil {
		w.fault = fmt.Sprintf("could not be started: %s: %v%s", t.arguments[0], err, startHint(err))
		return w.ending, nil
	}
	defer w.tree.close()
	err = w.follow(started)
	w.peakMemory = max(w.tree.sampledPeak, s.footprint.ownPeak(w.tree.reapedPeak))
	return w.ending, err
}

func (s *supervisor) start(t task, stdin, stdout, stderr int) (*tree, error) {
	// The child inherits the limit on file size, and so has it from its first instruction.
	limit := syscall.Rlimit{Cur: min(uint64(t.outputLimit), s.fileLimit.Cur), Max: s.fileLimit.Max}
	if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit); err != nil {
		return nil, err
	}
	defer syscall.Setrlimit(syscall.RLIMIT_FSIZE, &s.fileLimit) //nolint:errcheck // It was the limit before.
	started := &tree{pidfd: -1, seen: map[proc.Identity]time.Duration{}}
	var err error
	started.root, err = syscall.ForkExec(t.arguments[0], t.arguments, &syscall.ProcAttr{
		Dir: s.workDir, Env: s.environment, Sys: childAttributes(&started.pidfd),
		Files: []uintptr{uintptr(stdin), uintptr(stdout), uintptr(stderr)},
	})
	return started, err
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
