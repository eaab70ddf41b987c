//go:build slow && linux

package slurm

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/solverfarm/solverfarm/coordinator/client"
	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/tests/internal/bundletest"
)

const (
	nobody = 65534
	// awkward is text that a shell or sbatch would take for more.
	awkward = `it's "my" $HOME #1; ` + "`id`"
	// sweepJobs is the size of the sweep in every user's home.
	sweepJobs = 6
)

// solver notes the CPUs that it may use, and takes as long as the test holds its instance, unless this is its trial run.
const solver = `#!/bin/sh
number=$(cat "$1")
if grep -q 'TracerPid:.[1-9]' /proc/self/status; then echo "answer $number"; exit; fi
sed -n 's/^Cpus_allowed_list:\t//p' /proc/self/status >>"$GATES/started-$number"
while [ -e "$GATES/hold-$number" ]; do sleep 0.3; done
echo "answer $number"
`

const sweepFile = `name    = "gated"
problem = "gate"
solvers = ["gate"]
runs    = 2

[commands.gate]
run       = ["./solver", "{instance}"]
inherit   = ["GATES"]
objective = 'answer (\d+)'

[[instances]]
files = "*.txt"
`

// user has no privileges, and a home with an awkward name that holds the program, the scripts and sweep.toml.
type user struct {
	t                    *testing.T
	home, gates, scratch string
	coordinator          *exec.Cmd
	stopCoordinator      func()
}

func newUser(t *testing.T, cluster, program string) *user {
	u := &user{t: t, home: filepath.Join(cluster, awkward), gates: filepath.Join(cluster, "gates"), scratch: filepath.Join(cluster, "tmp"), stopCoordinator: func() {}}
	for _, dir := range []string{u.home, u.gates, u.scratch} {
		testenv.Must(t, os.Mkdir(dir, 0o700))
		testenv.Must(t, os.Chown(dir, nobody, nobody))
	}
	root := testenv.Root(t)
	testenv.Must(t, exec.Command("install", program, root+"/scripts/slurm/workers.sbatch", root+"/scripts/slurm/sweep.sbatch", root+"/examples/quickstart.toml", u.home).Run())
	u.write("solver", solver)
	u.write("sweep.toml", sweepFile)
	for number := 1; number <= sweepJobs; number++ {
		u.write(fmt.Sprintf("%d.txt", number), strconv.Itoa(number))
	}
	t.Cleanup(func() {
		if t.Failed() {
			logs, _ := u.command("find", ".", "-name", "*.log", "-exec", "tail", "-v", "-n", "40", "{}", "+").CombinedOutput()
			t.Logf("%s", logs)
		}
	})
	return u
}

func (u *user) write(name, text string) {
	testenv.Must(u.t, os.WriteFile(filepath.Join(u.home, name), []byte(text), 0o755))
}

func (u *user) command(words ...string) *exec.Cmd {
	cmd := exec.Command("env", words...) // It searches the user's PATH.
	cmd.Dir, cmd.SysProcAttr = u.home, &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	cmd.Env = []string{"PATH=" + u.home + ":/usr/bin:/bin", "SLURM_CONF=" + os.Getenv("SLURM_CONF"), "GATES=" + u.gates, "TMPDIR=" + u.scratch}
	return cmd
}

// exits runs a command and checks its exit status.
func (u *user) exits(status int, words ...string) (stdout, stderr string) {
	u.t.Helper()
	var out, messages strings.Builder
	cmd := u.command(words...)
	cmd.Stdout, cmd.Stderr = &out, &messages
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != status {
		u.t.Fatalf("%q: %v, want exit status %d\n%s%s", words, err, status, &out, &messages)
	}
	return strings.TrimSpace(out.String()), messages.String()
}

func (u *user) run(words ...string) string {
	u.t.Helper()
	stdout, _ := u.exits(0, words...)
	return stdout
}

func (u *user) startCoordinator(words ...string) {
	u.coordinator = u.command(words...)
	u.stopCoordinator = startDaemon(u.t, u.coordinator)
	eventually(u.t, "the coordinator answers", func() bool {
		return u.command("solverfarm", "status", "--access", ".solverfarm/access.json").Run() == nil
	})
}

func (u *user) killCoordinator() {
	testenv.Must(u.t, u.coordinator.Process.Kill())
	u.stopCoordinator()
}

// submitHolding starts a farm with sweep.toml, in which the solver hangs on some instances until release.
func (u *user) submitHolding(instances ...int) {
	u.startCoordinator("solverfarm", "coordinator", "--listen", "0.0.0.0:0")
	u.hold(instances...)
	u.run("solverfarm", "submit", "sweep.toml")
}

func (u *user) gate(kind string, instance int) string {
	return filepath.Join(u.gates, fmt.Sprintf("%s-%d", kind, instance))
}

func (u *user) hold(instances ...int) {
	for _, instance := range instances {
		testenv.Must(u.t, os.WriteFile(u.gate("hold", instance), nil, 0o644))
	}
}

func (u *user) release(instances ...int) {
	for _, instance := range instances {
		testenv.Must(u.t, os.Remove(u.gate("hold", instance)))
	}
}

// starts lists the CPUs of each start of the solver on an instance.
func (u *user) starts(instance int) []string {
	text, _ := os.ReadFile(u.gate("started", instance))
	return strings.Fields(string(text))
}

func (u *user) awaitStart(instance, times int) {
	u.t.Helper()
	eventually(u.t, fmt.Sprintf("instance %d has started %d times", instance, times), func() bool { return len(u.starts(instance)) >= times })
}

func (u *user) status() (farm client.Farm) {
	u.t.Helper()
	testenv.Must(u.t, json.Unmarshal([]byte(u.run("solverfarm", "status", "--json")), &farm))
	return farm
}

// awaitDone returns the bundle once that many jobs are done.
func (u *user) awaitDone(jobs uint32) *bundletest.Bundle {
	u.t.Helper()
	var sweep client.Sweep
	eventually(u.t, fmt.Sprintf("%d jobs are done", jobs), func() bool {
		sweep = u.status().Sweeps[0]
		return sweep.Done >= jobs
	})
	u.run("solverfarm", "pull", sweep.Name, "--out", "pulled")
	return u.bundle("pulled")
}

func (u *user) bundle(name string) *bundletest.Bundle {
	u.t.Helper()
	return bundletest.Read(u.t, filepath.Join(u.home, name))
}

// awaitEnd waits for a SLURM job, and checks that each of its tasks ended in that state.
func (u *user) awaitEnd(job, state string) {
	u.t.Helper()
	eventually(u.t, "job "+job+" has ended", func() bool { return u.run("squeue", "--noheader", "--jobs", job) == "" })
	for _, found := range strings.Fields(u.run("squeue", "--noheader", "--states=all", "--format=%T", "--jobs", job)) {
		if found != state {
			u.t.Errorf("job %s is %s, want %s", job, found, state)
		}
	}
}

func (u *user) log(name string) string {
	u.t.Helper()
	return u.run("cat", ".solverfarm/logs/solverfarm-"+name+".log")
}

func (u *user) expectNothingLeft() {
	u.stopCoordinator()
	alive := regexp.MustCompile(fmt.Sprintf(`(?s)State:\t[^Z].*\nUid:\t%d\t`, nobody))
	eventually(u.t, "the user has no job, process or scratch file left", func() bool {
		processes, _ := filepath.Glob("/proc/[0-9]*/status")
		for _, path := range processes {
			if status, _ := os.ReadFile(path); alive.Match(status) {
				return false
			}
		}
		files, err := os.ReadDir(u.scratch)
		return err == nil && len(files) == 0 && u.run("squeue", "--noheader") == ""
	})
}
