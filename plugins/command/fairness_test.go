package command

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/solverfarm/solverfarm/internal/proc"
	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

// python is a solver that runs a script, and then answers 1.
func python(t *testing.T, text string, arguments ...string) *farmpb.SolverCommand {
	solver := script(t, "")
	solver.Program.Arguments = append([]string{testenv.Tool(t, "python3"), "-c", "import mmap, os, signal, sys, time\n" + text + "\nprint('value: 1')"}, arguments...)
	return solver
}

func TestDiscardedChildrenAreCounted(t *testing.T) {
	result := startSolver(t, python(t, `
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
for _ in range(100):
    if os.fork() == 0:
        while time.process_time() < 0.004: pass
        os._exit(0)
    try: os.wait()
    except ChildProcessError: pass`)).run(&pluginpb.Run{})
	expect(t, result, ok, "1")
	counted := result.CpuNanos
	if clock := proc.StartTreeClock(); clock != nil {
		clock.Close()
	} else {
		counted += result.WaitedNanos
	}
	expectBetween(t, "the time that ranks", counted, 400*ms, result.WallNanos)
}

func TestClientOfADaemonIsChargedItsWait(t *testing.T) {
	pipe := filepath.Join(t.TempDir(), "answer")
	testenv.Must(t, syscall.Mkfifo(pipe, 0o600))
	s := startSolver(t, script(t, `cat "$1"`, pipe))
	daemon := exec.Command("sh", "-c", `exec >"$1"; "$0" spin 300ms; echo value: 1`, self(t), pipe)
	testenv.Must(t, daemon.Start())
	result := s.run(&pluginpb.Run{})
	testenv.Must(t, daemon.Wait())
	expect(t, result, ok, "1")
	expectBetween(t, "the wait", result.WaitedNanos, 200*ms, result.WallNanos)
	expectBetween(t, "CPU time", result.CpuNanos, 1, 50*ms)
}

func TestAWaitIsRecordedUnderTheWallClockToo(t *testing.T) {
	result := startSolver(t, script(t, `sleep 0.4; echo value: 1`)).run(&pluginpb.Run{WallClock: true})
	expect(t, result, ok, "1")
	expectBetween(t, "the wait", result.WaitedNanos, 200*ms, result.WallNanos)
}

func TestLoadIsNoWait(t *testing.T) {
	s := startSolver(t, script(t, `"$0" spin 20ms | cat; seq 100000; echo value: $(taskset -pc $$ | sed 's/.* //')`))
	cpu := must(strconv.Atoi(s.run(&pluginpb.Run{}).Answer.Text()))(t)
	thread := must(proc.NewThread(cpu))(t)
	defer thread.Close()
	for range 4 {
		rival := exec.CommandContext(t.Context(), self(t), "spin", "5s")
		thread.Do(func() { _ = rival.Start() })
		t.Cleanup(func() { _ = rival.Wait() })
	}
	for range 3 {
		if result := s.run(&pluginpb.Run{}); result.WaitedNanos != 0 {
			t.Errorf("it waited %d ns of %d", result.WaitedNanos, result.WallNanos)
		}
	}
}

func TestWideRuns(t *testing.T) {
	solver := script(t, `echo value: $1 $(nproc); "$0" spin $2 & "$0" spin $2; wait`, "{cores}", "{spin}")
	s := startOn(t, machine{cores: 2}, &farmpb.Commands{Solvers: []*farmpb.SolverCommand{solver}})
	s.load(&pluginpb.InstanceRequest{Path: file(t, "a", "")})
	endless := map[string]string{"spin": "1m"}
	expect(t, s.run(&pluginpb.Run{Cores: 2, WallClock: true, Settings: map[string]string{"spin": "10ms"}}), ok, "2 2")
	result := s.run(&pluginpb.Run{Cores: 2, WallClock: true, TimeoutNanos: 200 * ms, Settings: endless})
	expect(t, result, timedOut, "200ms of wall time")
	if result.Limit != pluginpb.Limit_WALL_TIME || result.WallNanos < 200*ms {
		t.Errorf("got {%v}", result)
	}
	result = s.run(&pluginpb.Run{Cores: 2, TimeoutNanos: 200 * ms, Settings: endless})
	expect(t, result, timedOut, "200ms of CPU time")
	expectBetween(t, "CPU time", result.CpuNanos, 200*ms, 350*ms)
}

func TestWhatCountsAsMemory(t *testing.T) {
	if !proc.InMemory("/dev/shm") {
		testenv.Missing(t, "a tmpfs at /dev/shm")
	}
	shared := must(os.MkdirTemp("/dev/shm", "solverfarm-test"))(t)
	defer os.RemoveAll(shared)
	const touch = "\nfor i in range(0, len(m), 4096): m[i] = 1\n"
	const write = "\nfor _ in range(50): os.write(f, b'x' * (1 << 20))\n"
	const forks = "for _ in range(4):\n    if os.fork() == 0: time.sleep(0.5); os._exit(0)\nfor _ in range(4): os.wait()"
	for _, c := range []struct {
		name, script string
		over         bool
	}{
		{"forks share their pages", "m = b'x' * (20 << 20)\n" + forks, false},
		{"a mapped file", "f = open('f', 'w+b'); f.truncate(100 << 20); m = mmap.mmap(f.fileno(), 0)" + touch + "time.sleep(0.2)", proc.InMemory(os.TempDir())},
		{"forks with pages of their own", "os.fork(); os.fork(); m = b'x' * (15 << 20); time.sleep(20)", true},
		{"shared memory", "m = mmap.mmap(-1, 50 << 20)" + touch + "time.sleep(20)", true},
		{"a file in memory", "f = os.memfd_create('f')" + write + "time.sleep(20)", true},
		{"a file on a tmpfs", "f = os.open(sys.argv[1], os.O_CREAT | os.O_WRONLY)" + write + "time.sleep(20)", true},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := startSolver(t, python(t, c.script, filepath.Join(shared, "f")))
			s.memoryLimit = 45 << 20
			result := s.run(&pluginpb.Run{})
			if (result.Status == memout) != c.over || (result.Status == ok) == c.over || (result.PeakMemory > s.memoryLimit) != c.over {
				t.Errorf("got %v at %d MiB: %s", result.Status, result.PeakMemory>>20, result.Reason)
			}
			if c.over && (result.LimitSize != s.memoryLimit || len(result.Log) == 0 || time.Duration(result.WallNanos) > 19*time.Second) {
				t.Errorf("got {%v}", result)
			}
		})
	}
}

func TestPluginsOwnMemoryDoesNotCount(t *testing.T) {
	s := startSolver(t, script(t, `seq 500000; sleep 0.1; echo value: 1`))
	s.memoryLimit = 2 << 20
	for range 2 {
		expect(t, s.run(&pluginpb.Run{}), ok, "1")
	}
}
