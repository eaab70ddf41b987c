package farm

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/solverfarm/solverfarm/coordinator/client"
	"github.com/solverfarm/solverfarm/tests/farmtest"
)

func running(s client.Sweep) bool { return s.Running > 0 }

func TestAUsersDay(t *testing.T) {
	f := newFarm(t)
	f.WriteToySweep("day", `solvers = ["nap", "nothing"]`, farmtest.Numbers(`n = "1..60", millis = 15`))
	mentions(t, f.Expect(2, "submit", "day.toml"), "there is no farm")
	coordinator := f.Coordinator()
	stdout, _, _ := f.Try("submit", "day.toml")
	equal(t, "what submit prints", stdout, "day\n")
	f.Expect(0, "submit", "day.toml")
	equal(t, "the revision", f.AwaitReason("day", "no worker is connected").Revision, 1)
	mentions(t, strings.Join(strings.Fields(f.Expect(0, "status", "day", "--json")), ""),
		`{"name":"day","jobs":60,"done":0,"failed":0,"running":0,"pending":60,`)
	mentions(t, f.Expect(2, "status", "dya"), `did you mean "day"`)

	worker := f.Start("worker", "--slots", "1")
	f.Await("day", "a job was done", func(s client.Sweep) bool { return s.Done > 0 })
	f.Expect(0, "cancel", "day")
	cancelled := f.Status("day")
	early := f.Pull("day", "--access", ".solverfarm/viewer.json")
	equal(t, "the cancelled sweep", fmt.Sprint(cancelled.State, early.Complete, len(early.Table)), fmt.Sprint("cancelled", false, cancelled.Done))
	for _, command := range [][]string{{"submit", "day.toml"}, {"cancel", "day"}, {"retry", "day"}, {"worker"}} {
		mentions(t, f.Expect(2, append(command, "--access", ".solverfarm/viewer.json")...), "only allows watching and pulling")
	}

	f.Expect(0, "submit", "day.toml", "--wait")
	mentions(t, f.Expect(0, "status", "day", "--watch"), "finished")
	f.Expect(0, "pull", "day", "--out", "day.zip")
	for _, process := range []*farmtest.Process{worker, coordinator} {
		process.Signal(syscall.SIGTERM)
		process.Signal(syscall.SIGTERM)
		equal(t, "the exit status", process.Wait(), 0)
	}
	whole := f.Pull("day")
	equal(t, "the bundle from the folder", fmt.Sprint(whole.Complete, len(whole.RunLines), whole.Kept(early)), fmt.Sprint(true, 600, len(early.RunLines)))
	f.AwaitClean()
}

// logged is a sweep of one command that notes each start but its trial run, and then waits for the file "go".
func logged(f *farmtest.Farm, numbers string) {
	const skipTrial = `grep -q 'TracerPid:.[1-9]' /proc/self/status && exec echo trial`
	f.Write("solver.sh", fmt.Sprintf("#!/bin/sh\n"+skipTrial+"\ncat \"$1\" >> %[1]q/starts\nuntil [ -e %[1]q/go ]; do sleep 0.05; done\necho first\n", f.Dir))
	f.Write("held.toml", `problem = "wait"
solvers = ["mine"]
runs = 1
[commands.mine]
run = ["./solver.sh", "{instance}"]
objective = '(\w+)'
[generators.number]
run = ["echo", "{n}"]
`+farmtest.Numbers("n = "+numbers))
}

func starts(f *farmtest.Farm) string {
	text, _ := os.ReadFile(f.Path("starts"))
	return strings.Join(strings.Fields(string(text)), " ")
}

func awaitStarts(t *testing.T, f *farmtest.Farm, want string) {
	t.Helper()
	farmtest.Eventually(t, "the solver was started on "+want, func() bool { return starts(f) == want })
}

func TestRunningJobSurvivesOutageEditAndRecompile(t *testing.T) {
	f := newFarm(t)
	logged(f, "1")
	coordinator := f.Coordinator()
	f.Expect(0, "submit", "held.toml")
	f.Start("worker", "--slots", "1")
	awaitStarts(t, f, "1")

	coordinator.Kill()
	f.Coordinator()
	f.Await("held", "the job was claimed again", running)
	logged(f, "[2, 1]")
	f.Expect(0, "submit", "held.toml")
	f.Await("held", "the job counted for the edited sweep", running)
	f.Write("solver.sh", "#!/bin/sh\necho recompiled\n")
	f.Write("go", "")

	f.AwaitEnd("held")
	equal(t, "the starts", starts(f), "1 2")
	equal(t, "the answer", f.Pull("held").RunLines[0]["objective"], "first")
}

func TestJobCutOffTwiceWaitsForALongerAllocation(t *testing.T) {
	f := newFarm(t)
	logged(f, "1")
	coordinator := f.Coordinator()
	f.Expect(0, "submit", "held.toml")
	for i, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR1} {
		worker := f.Start("worker", "--slots", "1")
		awaitStarts(t, f, strings.TrimSpace(strings.Repeat("1 ", i+1)))
		time.Sleep(time.Duration(i) * 2 * time.Second)
		worker.Signal(signal)
		equal(t, "the exit status", worker.Wait(), 0)
	}
	f.AwaitReason("held", "interrupted twice by the end of an allocation")
	coordinator.Signal(syscall.SIGTERM) // The history is in the ledger.
	coordinator.Wait()
	f.Coordinator()
	f.AwaitReason("held", "interrupted twice by the end of an allocation")
	equal(t, "a short worker's exit status", f.Start("worker", "--time-limit", "4s").Wait(), 0)
	equal(t, "the starts", starts(f), "1 1 1")

	f.Write("go", "")
	long := f.Start("worker", "--time-limit", "1h", "--idle-exit", "5s")
	equal(t, "jobs done", f.AwaitEnd("held").Done, 1)
	equal(t, "an idle worker's exit status", long.Wait(), 0)
}

func TestJobThatOutgrowsItsWorkerMovesUp(t *testing.T) {
	f := newFarm(t)
	f.WriteToySweep("hungry", "solvers = [\"eat\"]\nruns = 1", farmtest.Numbers(`n = 1, millis = 1000, megabytes = 400`))
	f.Coordinator()
	large := f.Start("worker", "--slots", "1", "--memory", "1GB")
	farmtest.Eventually(t, "the large worker joined", func() bool { return strings.Contains(f.Expect(0, "status"), "1 worker") })
	large.Signal(syscall.SIGSTOP)
	small := f.Start("worker", "--slots", "1", "--memory", "300MB")
	f.Expect(0, "submit", "hungry.toml")
	small.AwaitLog("OUTGREW")
	large.Signal(syscall.SIGCONT)
	f.AwaitEnd("hungry")
	statuses(t, f.Pull("hungry"), "eat", "ok:1")

	large.Signal(syscall.SIGTERM)
	large.Wait()
	f.WriteToySweep("starved", `solvers = ["eat", "nothing"]`, farmtest.Numbers(`n = 1, millis = 1000, megabytes = 400`))
	f.Expect(0, "submit", "starved.toml", "--wait")
	starved := f.Pull("starved")
	statuses(t, starved, "eat", "memout:1")
	statuses(t, starved, "nothing", "ok:5")
}

func TestMissingInputsWaitVisibly(t *testing.T) {
	f := newFarm(t)
	for name, capacity := range map[string]int{"kept": 1, "changed": 2} {
		f.Write("in/"+name+".max", network(capacity))
	}
	f.Write("files.toml", "problem = \"maxflow\"\nsolvers = [\"hipr\"]\n[[instances]]\nfiles = \"in/*\"\n")
	f.Coordinator()
	f.Expect(0, "submit", "files.toml")
	equal(t, "hiding", os.Rename(f.Path("in"), f.Path("out")), nil)
	f.Start("worker", "--slots", "1")
	f.AwaitReason("files", "its input files are missing")
	mentions(t, f.Expect(0, "status"), "cannot run files")

	f.Write("out/changed.max", network(9))
	equal(t, "restoring", os.Rename(f.Path("out"), f.Path("in")), nil)
	f.Start("worker", "--slots", "1")
	f.AwaitReason("files", "changed.max has changed since the sweep was submitted")
	f.Expect(0, "submit", "files.toml", "--wait")
	equal(t, "the answer", f.Pull("files").InstanceLines[0]["objective"], "9")
}
