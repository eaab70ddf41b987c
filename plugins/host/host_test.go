package host_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/solverfarm/solverfarm/internal/proc"
	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/plugins"
	"github.com/solverfarm/solverfarm/plugins/host"
	"github.com/solverfarm/solverfarm/plugins/internal/badsolvers"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

func TestMain(m *testing.M) {
	switch append(os.Args, "")[1] {
	case host.JanitorRole:
		host.Janitor(os.Args[2:])
	case badsolvers.Role:
		plugins.Serve(badsolvers.Plugin())
	case "careless":
		plugins.ServeService(careless{})
	case "doomed":
		leaveAnOrphan()
	default:
		os.Exit(m.Run())
	}
}

// careless answers as its solver's name says, like a plugin written without the library.
type careless struct {
	pluginpb.UnimplementedPluginServer
}

func (careless) Run(_ context.Context, request *pluginpb.RunRequest) (*pluginpb.RunResponse, error) {
	return &pluginpb.RunResponse{Results: map[string][]*pluginpb.RunResult{
		"overruns":  {{CpuNanos: int64(time.Hour), Answer: &pluginpb.Answer{Objective: "5"}}},
		"negative":  {{CpuNanos: -1, Answer: &pluginpb.Answer{Objective: "5"}}},
		"no answer": {{}},
		"status":    {{Status: 99}},
	}[request.Runs[0].Solver]}, nil
}

// leaveAnOrphan prints its scratch folder and a process that was started in it.
func leaveAnOrphan() {
	scratch, _ := host.NewScratch(os.Args[0])
	orphan := exec.Command("sleep", "60")
	orphan.Env = []string{host.ScratchVariable + "=" + scratch.Dir + "/p1"}
	_ = orphan.Start()
	fmt.Print(scratch.Dir, "\n", orphan.Process.Pid)
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("never true: " + what)
		}
	}
}

func launch(t *testing.T, arguments ...string) (*host.Process, *host.Scratch, error) {
	t.Helper()
	thread, err := proc.NewThread()
	testenv.Must(t, err)
	t.Cleanup(thread.Close)
	scratch, err := host.NewScratch(host.Self())
	testenv.Must(t, err)
	t.Cleanup(func() { testenv.Must(t, scratch.Close()) })
	process, err := host.Start(thread, scratch, host.Launch{Arguments: arguments})
	if err == nil {
		t.Cleanup(process.Close)
	}
	return process, scratch, err
}

var guard = host.Guard{StepLimit: time.Minute, Memory: func(bytes int64) bool { return bytes < 1<<30 }}

func startBadSolvers(t *testing.T) (*host.Process, *host.Scratch) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "instance")
	testenv.Must(t, os.WriteFile(path, []byte(badsolvers.Instance), 0o600))
	process, scratch, err := launch(t, host.Self(), badsolvers.Role)
	testenv.Must(t, err)
	_, err = process.Load(t.Context(), guard, &pluginpb.LoadRequest{Problem: "maxflow", Instances: []*pluginpb.InstanceRequest{{Path: path}}})
	testenv.Must(t, err)
	return process, scratch
}

func request(wall time.Duration, solvers ...string) *pluginpb.RunRequest {
	request := &pluginpb.RunRequest{WallLimitNanos: int64(wall)}
	for _, solver := range solvers {
		request.Runs = append(request.Runs, &pluginpb.Run{Solver: solver, TimeoutNanos: int64(100 * time.Millisecond)})
	}
	return request
}

func TestWatchdogBlamesTheRightRun(t *testing.T) {
	for solver, want := range map[string]struct {
		wall   time.Duration
		status pluginpb.Status
		reason string
		limit  pluginpb.Limit
		size   int64
	}{
		"deaf":   {time.Minute, pluginpb.Status_TIMEOUT, "did not stop at its limit", pluginpb.Limit_CPU_TIME, int64(100 * time.Millisecond)},
		"sleeps": {time.Second, pluginpb.Status_TIMEOUT, "wall limit of 1s", pluginpb.Limit_WALL_TIME, int64(time.Second)},
		"eats":   {time.Minute, pluginpb.Status_MEMOUT, "killed while holding", pluginpb.Limit_MEMORY, 300 << 20},
	} {
		t.Run(solver, func(t *testing.T) {
			process, scratch := startBadSolvers(t)
			runs := request(want.wall, "honest", solver)
			if solver == "eats" {
				runs.MemoryLimit = 300 << 20
				runs.Runs[1].TimeoutNanos = int64(time.Minute)
			}
			_, err := process.Run(t.Context(), guard, runs)
			for err == nil { // On a busy machine the call may end after the first run.
				_, err = process.Run(t.Context(), guard, runs)
			}
			death, dead := errors.AsType[*host.Death](err)
			if !dead || death.Run != 1 || death.Result.Status != want.status || !strings.Contains(death.Result.Reason, want.reason) {
				t.Fatalf("got %v in %+v", err, death)
			}
			if death.Result.Limit != want.limit || death.Result.LimitSize != want.size || death.Result.MachineFault != "" {
				t.Errorf("got {%v}", death.Result)
			}
			if left, _ := os.ReadDir(scratch.Dir); !process.Closed() || len(left) > 0 {
				t.Errorf("closed: %v, leaving %v", process.Closed(), left)
			}
		})
	}
}

func TestPluginKeepsItsLimitsAndSurvives(t *testing.T) {
	testenv.Tool(t, "setsid")
	process, _ := startBadSolvers(t)
	log := filepath.Join(t.TempDir(), "pids")
	const ms = int64(time.Millisecond)
	for _, c := range []struct {
		run       *pluginpb.Run
		status    pluginpb.Status
		low, high int64
	}{
		{&pluginpb.Run{Solver: "slow", TimeoutNanos: 1000 * ms}, pluginpb.Status_OK, 50 * ms, 70 * ms},
		{&pluginpb.Run{Solver: "slow", TimeoutNanos: 10 * ms}, pluginpb.Status_TIMEOUT, 10 * ms, 30 * ms},
		{&pluginpb.Run{Solver: "slow", TimeoutNanos: 1000 * ms, CutoffNanos: 5 * ms}, pluginpb.Status_CUTOFF, 5 * ms, 25 * ms},
		{&pluginpb.Run{Solver: "ignores-stop", TimeoutNanos: 20 * ms, Anytime: true}, pluginpb.Status_TIMEOUT, 50 * ms, 70 * ms},
		{&pluginpb.Run{Solver: "chatters", TimeoutNanos: 1000 * ms}, pluginpb.Status_OK, 1, 100 * ms},
		{&pluginpb.Run{Solver: "prints-from-c", TimeoutNanos: 1000 * ms}, pluginpb.Status_OK, 1, 100 * ms},
		{&pluginpb.Run{Solver: "gives-up", TimeoutNanos: 1000 * ms}, pluginpb.Status_UNSOLVED, 1, 100 * ms},
		{&pluginpb.Run{Solver: "naps", TimeoutNanos: 50 * ms, WallClock: true}, pluginpb.Status_TIMEOUT, 1, 25 * ms},
		{&pluginpb.Run{Solver: "panics", TimeoutNanos: 1000 * ms}, pluginpb.Status_CRASH, 0, 20 * ms},
		{&pluginpb.Run{Solver: "detaches", TimeoutNanos: 1000 * ms, Settings: map[string]string{"log": log}}, pluginpb.Status_CRASH, 0, 200 * ms},
		{&pluginpb.Run{Solver: "honest", TimeoutNanos: 1000 * ms}, pluginpb.Status_OK, 1, 20 * ms},
	} {
		response, err := process.Run(t.Context(), guard, &pluginpb.RunRequest{Runs: []*pluginpb.Run{c.run}, WallLimitNanos: int64(time.Minute)})
		testenv.Must(t, err)
		if result := response.Results[0]; result.Status != c.status || result.CpuNanos < c.low || result.CpuNanos > c.high {
			t.Errorf("{%v} gave {%v}", c.run, result)
		}
	}
	text, err := os.ReadFile(log)
	testenv.Must(t, err)
	if _, err := os.Stat("/proc/" + strings.TrimSpace(string(text))); err == nil {
		t.Errorf("the detached process %s is left", text)
	}
}

func TestCancellingClosesThePlugin(t *testing.T) {
	process, _ := startBadSolvers(t)
	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(50*time.Millisecond, cancel)
	_, err := process.Run(ctx, guard, request(time.Minute, "sleeps"))
	if !errors.Is(err, context.Canceled) || !process.Closed() {
		t.Errorf("got %v, closed: %v", err, process.Closed())
	}
}

func TestResultsAreHeldToTheContract(t *testing.T) {
	for solver, want := range map[string]string{
		"overruns": "TIMEOUT", "negative": "a negative time", "no answer": "has no answer", "status": "unknown status 99", "none": "0 results for 1 runs",
	} {
		process, _, err := launch(t, host.Self(), "careless")
		testenv.Must(t, err)
		if got := fmt.Sprint(process.Run(t.Context(), guard, request(time.Minute, solver))); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", solver, got, want)
		}
	}
}

func TestStartExplainsFailure(t *testing.T) {
	if _, _, err := launch(t, "/bin/sh", "-c", "echo no licence >&2; exit 1"); err == nil || !strings.Contains(err.Error(), "no licence") {
		t.Errorf("got %v", err)
	}
}

func TestLongTemporaryFolder(t *testing.T) {
	dir := filepath.Join(t.TempDir(), strings.Repeat("long ", 30))
	testenv.Must(t, os.Mkdir(dir, 0o700))
	t.Setenv("TMPDIR", dir)
	if _, scratch := startBadSolvers(t); filepath.Dir(scratch.Dir) != dir {
		t.Errorf("the scratch folder is %s", scratch.Dir)
	}
}

func TestJanitorClearsUpAfterItsOwner(t *testing.T) {
	self, err := os.Executable()
	testenv.Must(t, err)
	output, err := exec.Command(self, "doomed").Output()
	testenv.Must(t, err)
	dir, text, _ := strings.Cut(string(output), "\n")
	orphan, err := strconv.Atoi(text)
	testenv.Must(t, err)
	eventually(t, "the folder and the orphan are gone", func() bool {
		_, err := os.Stat(dir)
		return err != nil && proc.Memory(orphan) == 0
	})
}

func TestMissingTemporaryFolder(t *testing.T) {
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "gone"))
	_, err := host.NewScratch(host.Self())
	if err == nil || !strings.Contains(err.Error(), "point TMPDIR at a folder that exists") {
		t.Errorf("got %v", err)
	}
}

func TestPluginKilledByUlimitIsTheMachinesFault(t *testing.T) {
	if os.Getenv("UNDER_ULIMIT") == "" { // A hard limit cannot be raised again, so it gets a process of its own.
		cmd := exec.Command("sh", "-c", `ulimit -t 1 && UNDER_ULIMIT=1 exec "$0" -test.run "$1"`, host.Self(), t.Name())
		output, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return
	}
	process, _ := startBadSolvers(t)
	runs := request(time.Minute, "deaf")
	runs.Runs[0].TimeoutNanos = int64(time.Minute)
	_, err := process.Run(t.Context(), guard, runs)
	if death, dead := errors.AsType[*host.Death](err); !dead || !strings.Contains(death.Result.MachineFault, "ulimit -t 1") {
		t.Errorf("got %v in %+v", err, death)
	}
}

func TestGuardIsToldOfTheRunUnderWay(t *testing.T) {
	process, _ := startBadSolvers(t)
	var longest time.Duration
	watching := guard
	watching.OnTick = func(_ int, wall time.Duration) { longest = wall }
	runs := request(time.Minute, "naps")
	runs.Runs[0].TimeoutNanos, runs.Runs[0].WallClock = int64(500*time.Millisecond), true
	_, err := process.Run(t.Context(), watching, runs)
	testenv.Must(t, err)
	if longest < host.Tick || process.PeakMemory() < 1<<20 {
		t.Errorf("the last tick came after %v, and the peak is %d bytes", longest, process.PeakMemory())
	}
}
