// Package farmtest drives real solverfarm processes for tests and benchmarks.
package farmtest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/solverfarm/solverfarm/coordinator/client"
	"github.com/solverfarm/solverfarm/coordinator/offline"
	"github.com/solverfarm/solverfarm/internal/testenv"
)

// Patience is long, since it matters only when a test fails and the machine may be loaded.
const Patience = 2 * time.Minute

var (
	programsDir string
	building    sync.Mutex
)

// Main runs a package's tests, and then removes the programs that they built.
func Main(m *testing.M) {
	var err error
	programsDir, err = os.MkdirTemp("", "farmtest")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(programsDir)
	m.Run()
}

// Program builds a main package once, and returns its path. SOLVERFARM_TEST_BUILD adds flags, such as -race.
func Program(tb testing.TB, pkg string) string {
	tb.Helper()
	building.Lock()
	defer building.Unlock()
	path := filepath.Join(programsDir, filepath.Base(pkg))
	if _, err := os.Stat(path); err == nil {
		return path
	}
	testenv.Build(tb, pkg, path, append(strings.Fields(os.Getenv("SOLVERFARM_TEST_BUILD")), "-ldflags=-s -w")...)
	return path
}

// Farm is a working folder in which commands run.
type Farm struct {
	tb  testing.TB
	Dir string
	// Temp is the commands' TMPDIR.
	Temp   string
	Binary string
}

// New makes an empty working folder.
func New(tb testing.TB) *Farm {
	tb.Helper()
	return &Farm{tb: tb, Dir: tb.TempDir(), Temp: tb.TempDir(), Binary: Program(tb, "./cmd/solverfarm")}
}

// Path returns a name's place in the working folder.
func (f *Farm) Path(name string) string { return filepath.Join(f.Dir, name) }

// Write writes an executable file in the working folder.
func (f *Farm) Write(name, content string) {
	f.tb.Helper()
	// A fork elsewhere in the test would inherit the open file, and make running it fail.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	if err := errors.Join(os.MkdirAll(filepath.Dir(f.Path(name)), 0o755), os.WriteFile(f.Path(name), []byte(content), 0o755)); err != nil {
		f.tb.Fatal(err)
	}
}

// WriteToySweep writes NAME.toml for the toy plugin. top has the keys at the top, and tables the rest.
func (f *Farm) WriteToySweep(name, top, tables string) {
	f.tb.Helper()
	f.Write(name+".toml", fmt.Sprintf("problem = \"toy\"\n%s\n[plugins.toy]\nrun = [%q]\n%s\n", top, Program(f.tb, "./tests/farmtest/toy"), tables))
}

// Numbers is an [[instances]] table of the toy plugin.
func Numbers(params string) string {
	return "[[instances]]\ngenerator = \"number\"\nparams = { " + params + " }\n"
}

// Command prepares a solverfarm command in the working folder.
func (f *Farm) Command(args ...string) *exec.Cmd {
	cmd := exec.Command(f.Binary, args...)
	cmd.Dir, cmd.Env = f.Dir, append(os.Environ(), "TMPDIR="+f.Temp, "SOLVERFARM_DIR=", "SOLVERFARM_NATS=", "GORACE=halt_on_error=1 atexit_sleep_ms=0")
	return cmd
}

// Try runs a command to its end.
func (f *Farm) Try(args ...string) (stdout, stderr string, status int) {
	f.tb.Helper()
	var out, log strings.Builder
	cmd := f.Command(args...)
	cmd.Stdout, cmd.Stderr = &out, &log
	if err := cmd.Start(); err != nil {
		f.tb.Fatal(err)
	}
	if _, isTest := f.tb.(*testing.T); isTest {
		defer time.AfterFunc(Patience, func() { _ = cmd.Process.Signal(syscall.SIGQUIT) }).Stop()
	}
	_ = cmd.Wait()
	return out.String(), log.String(), cmd.ProcessState.ExitCode()
}

// Expect runs a command that must end with that status, and returns all that it printed.
func (f *Farm) Expect(want int, args ...string) string {
	f.tb.Helper()
	stdout, stderr, status := f.Try(args...)
	if status != want {
		f.tb.Fatalf("solverfarm %s: exit status %d, want %d\n%s%s", strings.Join(args, " "), status, want, stdout, stderr)
	}
	return stdout + stderr
}

// Status returns a sweep's status, or the zero value if it cannot be had.
func (f *Farm) Status(name string) (sweep client.Sweep) {
	farm, err := offline.Open(f.tb.Context(), f.Path(".solverfarm"))
	if err != nil {
		return sweep
	}
	defer farm.Close()
	if status, err := farm.Status(f.tb.Context(), name); err == nil {
		sweep = client.SweepOf(status.Sweeps[0])
	}
	return sweep
}

// Await waits until a sweep's status satisfies holds, and returns it.
func (f *Farm) Await(name, what string, holds func(client.Sweep) bool) (sweep client.Sweep) {
	f.tb.Helper()
	if !eventually(func() bool { sweep = f.Status(name); return sweep.Name == name && holds(sweep) }) {
		f.tb.Fatalf("it never happened that %s: %+v", what, sweep)
	}
	return sweep
}

// AwaitEnd waits until a sweep is finished.
func (f *Farm) AwaitEnd(name string) client.Sweep {
	f.tb.Helper()
	return f.Await(name, name+" finished", func(s client.Sweep) bool { return s.State == "finished" })
}

// AwaitReason waits until some of a sweep's jobs wait for a reason that contains the text.
func (f *Farm) AwaitReason(name, text string) client.Sweep {
	f.tb.Helper()
	return f.Await(name, "jobs wait because "+text, func(s client.Sweep) bool { return strings.Contains(fmt.Sprint(s.Waiting), text) })
}

// Eventually waits until holds does.
func Eventually(tb testing.TB, what string, holds func() bool) {
	tb.Helper()
	if !eventually(holds) {
		tb.Fatal("it never happened that " + what)
	}
}

func eventually(holds func() bool) bool {
	deadline := time.Now().Add(Patience)
	for pause := 20 * time.Millisecond; !holds(); pause = min(2*pause, 250*time.Millisecond) {
		time.Sleep(pause)
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}
