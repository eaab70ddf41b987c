package proc

import (
	"bufio"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/solverfarm/solverfarm/internal/testenv"
)

// startTree starts a shell, and returns once it has printed a line.
func startTree(t *testing.T, script string, environment ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.Command("sh", "-c", script)
	cmd.Env = append(os.Environ(), environment...)
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err == nil {
		_, err = bufio.NewReader(out).ReadString('\n')
	}
	if err != nil {
		t.Fatal(err)
	}
	return cmd
}

func TestKillingReachesDetachedProcesses(t *testing.T) {
	testenv.Tool(t, "setsid")
	mark := "PROC_TEST=" + t.TempDir()
	for _, kill := range []func(root int){KillTree, func(int) { KillMarked(mark) }} {
		cmd := startTree(t, `setsid sleep 60 & (sleep 60 & echo; wait) & wait`, mark)
		bystander := startTree(t, `echo; exec sleep 60`)
		tree := Descendants(cmd.Process.Pid)
		if len(tree) != 3 {
			t.Errorf("the descendants are %v", tree)
		}
		kill(cmd.Process.Pid)
		_ = cmd.Wait()
		for deadline := time.Now().Add(30 * time.Second); slices.ContainsFunc(tree, func(pid int) bool { return PeakMemory(pid) > 0 }); {
			time.Sleep(time.Millisecond)
			if time.Now().After(deadline) {
				t.Fatalf("some of %v are left", tree)
			}
		}
		if UsageOf(bystander.Process.Pid).CPU == 0 {
			t.Error("a bystander is gone")
		}
		_ = bystander.Process.Kill()
		_ = bystander.Wait()
	}
}

func TestTreeCPUCountsFinishedChildren(t *testing.T) {
	cmd := startTree(t, `printf 'a) b (c' >/proc/$$/comm; (i=0; while [ $i -lt 200000 ]; do i=$((i+1)); done); echo; exec sleep 60`)
	got := TreeCPU(cmd.Process.Pid)
	_ = cmd.Process.Kill()
	_ = cmd.Wait()
	if want := cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(); got > want+time.Millisecond || got < want-3*clockTick {
		t.Errorf("got %v, but wait4 says %v", got, want)
	}
}

func TestThreadPinsWhatItStarts(t *testing.T) {
	cores, err := PhysicalCores()
	if err != nil {
		t.Fatal(err)
	}
	core := cores[len(cores)-1]
	thread, err := NewThread(core)
	if err != nil {
		t.Fatal(err)
	}
	defer thread.Close()
	var status []byte
	thread.Do(func() { status, _ = exec.Command("cat", "/proc/self/status").Output() })
	if allowed := field(string(status), "Cpus_allowed_list"); number(allowed) != int64(core) || strings.ContainsAny(allowed, ",-") || allowed == "" {
		t.Errorf("the child may use %q, want %d", allowed, core)
	}
}

func TestCPUModel(t *testing.T) {
	if got := cpuModel("cpu family\t: 25\nmodel\t\t: 1\nmodel name\t: AMD  EPYC\n"); got != "AMD EPYC (family 25 model 1)" {
		t.Errorf("got %q", got)
	}
}

func TestAvailableMemoryHonoursSLURM(t *testing.T) {
	t.Setenv("SLURM_MEM_PER_CPU", "10")
	t.Setenv("SLURM_CPUS_ON_NODE", "3")
	if got := AvailableMemory(); got != 30<<20 {
		t.Errorf("got %d", got)
	}
}

func TestCPUTimeIsFineUnderUlimit(t *testing.T) {
	if os.Getenv("UNDER_ULIMIT") == "" {
		output, err := exec.Command("sh", "-c", `ulimit -t 1000 && UNDER_ULIMIT=1 exec "$0" -test.run "$1"`, os.Args[0], t.Name()).CombinedOutput()
		if err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return
	}
	stoodStill := 0
	for range 1000 {
		if before := CPUTime(); CPUTime() == before {
			stoodStill++
		}
	}
	if stoodStill > 100 {
		t.Errorf("the clock stood still between %d of 1000 pairs of readings", stoodStill)
	}
}

func TestMachineFacts(t *testing.T) {
	release := strings.TrimSpace(string(testenv.Sure(exec.Command("uname", "-r").Output())))
	if KernelVersion() != release || TotalMemory() < AvailableMemory() || chosenWord("always [madvise] never") != "madvise" {
		t.Errorf("the kernel is %q, with %d bytes and huge pages %q", KernelVersion(), TotalMemory(), HugePages())
	}
}
