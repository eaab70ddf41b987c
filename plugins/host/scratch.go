package host

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/solverfarm/solverfarm/internal/lazy"
	"github.com/solverfarm/solverfarm/internal/proc"
	"github.com/solverfarm/solverfarm/plugins/internal/fault"
)

// The solverfarm binary takes these roles when one is its first argument.
const (
	BuiltinRole  = "builtin-plugin"
	CommandsRole = "commands-plugin"
	JanitorRole  = "solverfarm-janitor"
)

// ScratchVariable holds a plugin's own folder. Whatever the plugin starts inherits it,
// which is how orphans are found.
const ScratchVariable = "SOLVERFARM_SCRATCH"

func mark(dir string) string { return ScratchVariable + "=" + dir + "\x00" }

// socketRoom is the longest folder name that leaves room for a socket's within Linux's limit.
const socketRoom = 80

// Scratch is node-local space for plugins. A janitor process removes it, and kills what still
// runs in it, as soon as its owner is gone, even by SIGKILL.
type Scratch struct {
	Dir, Sockets string
	janitor      *exec.Cmd
	lifeline     io.WriteCloser
}

// NewScratch makes a folder under the temporary folder. self is the solverfarm executable.
func NewScratch(self string) (*Scratch, error) {
	parent, err := filepath.Abs(os.TempDir())
	if err != nil {
		return nil, err
	}
	name := "solverfarm-" + rand.Text()[:10]
	s := &Scratch{Dir: filepath.Join(parent, name)}
	s.Sockets = s.Dir
	if len(s.Sockets) > socketRoom {
		s.Sockets = filepath.Join("/tmp", name)
	}
	// The janitor comes first, so that there is never a folder without one.
	s.janitor = exec.Command(self, JanitorRole, s.Dir, s.Sockets)
	s.janitor.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	s.lifeline, err = s.janitor.StdinPipe()
	if err != nil {
		return nil, errors.New(fault.OfScratch(err))
	}
	err = s.janitor.Start()
	if err != nil {
		return nil, errors.New(cmp.Or(fault.OfError(err), err.Error()))
	}
	err = os.Mkdir(s.Dir, 0o700)
	if err == nil && s.Sockets != s.Dir {
		err = os.Mkdir(s.Sockets, 0o700)
	}
	if err != nil {
		return nil, errors.Join(errors.New(fault.OfScratch(err)), s.Close())
	}
	return s, nil
}

// Close removes the scratch space.
func (s *Scratch) Close() error {
	err := errors.Join(s.lifeline.Close(), s.janitor.Wait())
	RemoveAll(s.Dir) // In case the janitor was killed.
	RemoveAll(s.Sockets)
	return err
}

// Janitor waits for its standard input to close, then clears the folders of a Scratch.
func Janitor(dirs []string) {
	signal.Ignore(syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGUSR1)
	_, _ = io.Copy(io.Discard, os.Stdin)
	for _, dir := range dirs {
		if scratchName().MatchString(filepath.Base(dir)) {
			proc.KillMarked(ScratchVariable + "=" + dir + "/")
			RemoveAll(dir)
		}
	}
}

var scratchName = lazy.Regexp(`^solverfarm-[A-Z2-7]{10}$`)

// RemoveAll removes a folder even if a solver has taken away the rights to parts of it.
func RemoveAll(dir string) {
	if os.RemoveAll(dir) == nil {
		return
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(dir)
}
