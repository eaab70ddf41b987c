package command

import (
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/solverfarm/solverfarm/internal/proc"
	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/plugins/host"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

// TestMain lets the test binary be the plugin, its janitor, and the programs that a shell cannot be.
func TestMain(m *testing.M) {
	switch role := append(os.Args, "")[1]; role {
	case host.JanitorRole:
		host.Janitor(os.Args[2:])
	case host.CommandsRole:
		err := Serve(os.Args[2], openGzip)
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
		}
	case "spin": // Until the process has used that much CPU time.
		until, _ := time.ParseDuration(os.Args[2])
		for proc.CPUTime() < until {
			continue
		}
	case "hold": // Megabytes, for a time.
		megabytes, _ := strconv.Atoi(os.Args[2])
		block, _ := syscall.Mmap(-1, 0, megabytes<<20, syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
		for i := 0; i < len(block); i += 4096 {
			block[i] = 1
		}
		nap, _ := time.ParseDuration(os.Args[3])
		time.Sleep(nap)
	case "neglect", "disown": // Start a spinner, and see it end without waiting for it.
		if role == "disown" {
			signal.Ignore(syscall.SIGCHLD)
		}
		child := exec.Command(os.Args[0], "spin", os.Args[2])
		ended, _ := child.StdoutPipe()
		_ = child.Start()
		_, _ = io.Copy(io.Discard, ended)
	default:
		os.Exit(m.Run())
	}
	syscall.Exit(0) // The race detector's own exit sleeps for a second.
}

func openGzip(path string) (io.ReadCloser, error) {
	file, err := os.Open(path)
	if err != nil || !strings.HasSuffix(path, ".gz") {
		return file, err
	}
	return gzip.NewReader(file)
}

// slot is a pinned commands plugin in a process of its own, as a worker has it.
type slot struct {
	*host.Process
	t           *testing.T
	guard       host.Guard
	wall        time.Duration
	memoryLimit int64
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func self(t *testing.T) string { return must(os.Executable())(t) }

func file(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	err := os.WriteFile(path, []byte(content), 0o700)
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func start(t *testing.T, config *farmpb.Commands) *slot {
	t.Helper()
	return startOn(t, machine{}, config)
}

// machine says what is special about the place where a plugin runs.
type machine struct {
	// wrapper is a command that prepares the machine, and then executes its further arguments.
	wrapper []string
	cores   int
}

func startOn(t *testing.T, m machine, config *farmpb.Commands) *slot {
	t.Helper()
	if err := proc.Supported(); err != nil {
		testenv.Missing(t, err.Error())
	}
	cpus := must(proc.AllowedCPUs())(t)
	if m.cores > len(cpus) {
		testenv.Missing(t, fmt.Sprint(m.cores, " cores"))
	}
	first := len(t.Name()) % (len(cpus) - max(1, m.cores) + 1)
	thread := must(proc.NewThread(cpus[first : first+max(1, m.cores)]...))(t)
	t.Cleanup(thread.Close)
	scratch := must(host.NewScratch(self(t)))(t)
	t.Cleanup(func() { scratch.Close() })
	path := filepath.Join(t.TempDir(), "config")
	for _, target := range config.Solvers[0].Program.Links { // As a worker does, keep it above the sweep's files.
		path = filepath.Join(filepath.Dir(target), "config")
	}
	err := os.WriteFile(path, must(proto.Marshal(config))(t), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	process := must(host.Start(thread, scratch, host.Launch{Arguments: append(m.wrapper, self(t), host.CommandsRole, path), StartsCommands: true}))(t)
	t.Cleanup(process.Close)
	return &slot{process, t, host.Guard{StepLimit: time.Minute}, time.Minute, 0}
}

// shell is a script with the test binary as $0.
func shell(t *testing.T, script string, arguments ...string) *farmpb.Program {
	return &farmpb.Program{Arguments: append([]string{"/bin/sh", "-c", script, self(t)}, arguments...)}
}

func script(t *testing.T, text string, arguments ...string) *farmpb.SolverCommand {
	return &farmpb.SolverCommand{Name: "mine", Program: shell(t, text, arguments...), Objective: `^value: (.+)$`}
}

// startSolver loads one instance, which reads "42".
func startSolver(t *testing.T, solver *farmpb.SolverCommand, validator ...*farmpb.Program) *slot {
	t.Helper()
	s := start(t, &farmpb.Commands{Solvers: []*farmpb.SolverCommand{solver}, Validator: append(validator, nil)[0]})
	s.load(&pluginpb.InstanceRequest{Path: file(t, `it's a "{seed}" $HOME.txt`, "42\n")})
	return s
}

func (s *slot) load(wanted ...*pluginpb.InstanceRequest) []*pluginpb.LoadedInstance {
	s.t.Helper()
	return must(s.Load(s.t.Context(), s.guard, &pluginpb.LoadRequest{Instances: wanted}))(s.t).Instances
}

func (s *slot) request(run *pluginpb.Run) *pluginpb.RunRequest {
	run.Solver = "mine"
	if run.TimeoutNanos == 0 {
		run.TimeoutNanos = int64(time.Minute)
	}
	return &pluginpb.RunRequest{Runs: []*pluginpb.Run{run}, WallLimitNanos: int64(s.wall), MemoryLimit: s.memoryLimit}
}

func (s *slot) run(run *pluginpb.Run) *pluginpb.RunResult {
	s.t.Helper()
	return must(s.Run(s.t.Context(), s.guard, s.request(run)))(s.t).Results[0]
}

// expect checks the status, and the answer of a run that is OK or a part of another's reason.
func expect(t *testing.T, result *pluginpb.RunResult, status pluginpb.Status, text string) {
	t.Helper()
	if result.Status != status || status == ok && result.Answer.Text() != text || status != ok && !strings.Contains(result.Reason, text) {
		t.Fatalf("got {%v}, want %v with %q", result, status, text)
	}
}

func expectBetween[T ~int64](t *testing.T, what string, got, low, high T) {
	t.Helper()
	if got < low || got > high {
		t.Errorf("%s is %v, want %v to %v", what, got, low, high)
	}
}

const (
	ok       = pluginpb.Status_OK
	timedOut = pluginpb.Status_TIMEOUT
	cutOff   = pluginpb.Status_CUTOFF
	unsolved = pluginpb.Status_UNSOLVED
	memout   = pluginpb.Status_MEMOUT
	crashed  = pluginpb.Status_CRASH
	wrong    = pluginpb.Status_WRONG
	ms       = int64(time.Millisecond)
)
