// Package farm tests the commands as a user runs them, with real processes.
package farm

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/solverfarm/solverfarm/coordinator/client"
	"github.com/solverfarm/solverfarm/internal/proc"
	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/tests/farmtest"
)

func TestMain(m *testing.M) { farmtest.Main(m) }

func newFarm(t *testing.T) *farmtest.Farm {
	t.Helper()
	t.Parallel()
	if err := proc.Supported(); err != nil {
		t.Skip(err)
	}
	return farmtest.New(t)
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func mentions(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from:\n%s", want, text)
		}
	}
}

func statuses(t *testing.T, bundle *farmtest.Bundle, solver, want string) {
	t.Helper()
	equal(t, "the runs of "+solver, fmt.Sprint(bundle.Statuses(solver)), "map["+want+"]")
}

func TestQuickstart(t *testing.T) {
	if testing.Short() {
		t.Skip("its solvers take minutes under the race detector")
	}
	f := newFarm(t)
	sweep := filepath.Join(testenv.Root(t), "examples", "quickstart.toml")
	mentions(t, f.Expect(0, "plan", sweep), "58 jobs, of which 0 are reused", "580 runs", "Largest instance: rmf_a=32_b=32")
	mentions(t, f.Expect(0, "run", sweep), "hipr", "pseudoflow", "Repeated runs vary by", "Bundle: quickstart.bundle")
	first := f.Read("quickstart.bundle")
	equal(t, "rows", len(first.Table), 58)
	equal(t, "columns", len(first.Table[0]), 2+14+2)
	statuses(t, first, "hipr", "ok:290")
	f.AwaitClean()

	// Anybody can make an instance again from its row, and get the same file and the same answer.
	row := first.InstanceLines[7]
	file, _, _ := f.Try(slices.Concat([]string{"generate", "maxflow/rmf", "--seed", row["seed"]}, strings.Fields(row["parameters"]))...)
	equal(t, "the hash", row["hash"], fmt.Sprintf("%x", sha256.Sum256([]byte(file))))
	f.Write("again.max", file)
	mentions(t, f.Expect(0, "solve", "again.max", "--json"), `"objective": `+row["objective"])

	mentions(t, f.Expect(0, "run", sweep, "--out", "second"), "revision 1: 58 jobs, of which 58 are reused")
	equal(t, "runs kept", f.Read("second").Kept(first), 580)
	mentions(t, f.Expect(2, "run", sweep, "--out", "."), "is not a bundle")
}

func TestSharedInstancesGiveTheirValues(t *testing.T) {
	f, dir := newFarm(t), testenv.Data(t, "maxflow/instances")
	f.Write("files.toml", fmt.Sprintf("problem = \"maxflow\"\nsolvers = [\"hipr\", \"pseudoflow\"]\n[[instances]]\nfiles = %q\n", dir+"/*.max"))
	got := map[string]string{}
	for _, instance := range f.Run(0, "files").InstanceLines {
		got[filepath.Base(instance["instance"])] = instance["objective"]
	}
	rows := testenv.Rows(t, dir+"/expected.csv")
	equal(t, "instances", len(got), len(rows))
	for _, row := range rows {
		equal(t, row["file"], got[row["file"]], row["maxflow"])
	}
}

func network(capacity int) string {
	return fmt.Sprintf("p max 2 1\nn 1 s\nn 2 t\na 1 2 %d\n", capacity)
}

func TestABadFileFailsAlone(t *testing.T) {
	f := newFarm(t)
	f.Write("in/good.max", network(3))
	f.Write("in/negative.max", network(-3))
	f.Write("in/huge.max", "p max 1000000000 1000000000\nn 1 s\nn 2 t\n")
	f.Write("files.toml", "problem = \"maxflow\"\nsolvers = [\"hipr\"]\n[[instances]]\nfiles = \"in/*\"\n")
	bundle := f.Run(3, "files")
	equal(t, "instances", fmt.Sprint(bundle.Instances), "map[failed:2 optimal:1]")
	mentions(t, fmt.Sprint(bundle.Failures), "in/negative.max:4: ", "in/huge.max:1: ")

	f.Write("in/negative.max", network(4))
	equal(t, "removing", os.Remove(f.Path("in/huge.max")), nil)
	mended := f.Run(0, "files")
	equal(t, "runs kept", mended.Kept(bundle), 5)
	equal(t, "the new answer", mended.InstanceLines[1]["objective"], "4")
}

func TestInfeasibleInstancesAreRecordedOnce(t *testing.T) {
	f := newFarm(t)
	f.Write("tight.min", "p min 2 1\nn 1 5\nn 2 -5\na 1 2 0 4 1\n")
	f.Write("wide.min", "p min 2 1\nn 1 5\nn 2 -5\na 1 2 0 9 3\n")
	text := "problem = \"mincost\"\nsolvers = [\"ns\", \"cs2\"]\n[[instances]]\nfiles = \"*.min\"\n"
	f.Write("cost.toml", text)
	bundle := f.Run(0, "cost")
	equal(t, "instances", fmt.Sprint(bundle.Instances, len(bundle.Table), len(bundle.RunLines)), "map[infeasible:1 optimal:1] 1 10")
	f.Write("cost.toml", strings.Replace(text, `"cs2"`, `"cs2", "ssp"`, 1))
	mentions(t, f.Expect(0, "plan", "cost.toml"), "ssp, 5 runs: the solver is new")
}

func TestOnlyWhatChangedIsMeasured(t *testing.T) {
	f := newFarm(t)
	const command = "[commands.mine]\nrun = [\"./mine.sh\", \"{instance}\"]\nobjective = 'is (\\d+)'\nseconds = 'took ([\\d.]+)'\n"
	revise := func(solvers, numbers, script string) *farmtest.Bundle {
		f.Write("mine.sh", "#!/bin/sh\necho is $(cat \"$1\")\necho took "+script+"\n")
		f.WriteToySweep("daily", "runs = 2\nsolvers = ["+solvers+"]", command+farmtest.Numbers("millis = 1, n = "+numbers))
		return f.Run(0, "daily")
	}
	first := revise(`"spin", "mine"`, `"1..12"`, "0.00001")
	recompiled := revise(`"spin", "mine"`, `"1..12"`, "0.00002")
	equal(t, "runs kept after recompiling", recompiled.Kept(first), 24)
	equal(t, "the new time", recompiled.Table[0]["algo_mine"], "0.00002")
	equal(t, "cells timed again", recompiled.Solvers[0].DriftCells, 3)
	if drift := recompiled.Solvers[0].Drift; drift < 0.3 || drift > 3 {
		t.Errorf("a solver that spins for a fixed time drifted by %v", drift)
	}
	grown := revise(`"nothing", "spin", "mine"`, `"0..12"`, "0.00002")
	equal(t, "runs kept after adding", grown.Kept(recompiled), 48)
	equal(t, "runs", len(grown.RunLines), 78)
	equal(t, "runs kept after going back", revise(`"spin", "mine"`, `"1..12"`, "0.00001").Kept(first), 48)

	earlier := f.Pull("daily", "--revision", "2")
	equal(t, "an earlier revision", fmt.Sprint(earlier.Revision, len(earlier.RunLines), earlier.Kept(recompiled)), "2 48 48")
	mentions(t, f.Expect(2, "pull", "daily", "--revision", "9"), "its latest is 4")
}

func TestStoppedRunResumes(t *testing.T) {
	f := newFarm(t)
	f.WriteToySweep("long", `solvers = ["nap"]`, farmtest.Numbers(`n = "1..40", millis = 20`))
	var before *farmtest.Bundle
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		done, run := f.Status("long").Done, f.Start("run", "long.toml", "--slots", "1")
		f.Await("long", "more was done", func(s client.Sweep) bool { return s.Done > done })
		if run.Signal(signal); run.Wait() == 1 {
			mentions(t, run.Log(), "the same command resumes")
		}
		f.AwaitClean()
		before = f.Pull("long")
	}
	after := f.Run(0, "long")
	equal(t, "runs kept", after.Kept(before), len(before.RunLines))
	statuses(t, after, "nap", "ok:200")
}

func TestSlotsArePinned(t *testing.T) {
	f := newFarm(t)
	cores, _ := proc.PhysicalCores()
	f.Write("where.toml", `problem = "cores"
solvers = ["where"]
[commands.where]
run = ["grep", "Cpus_allowed_list", "/proc/self/status"]
objective = ':\s*(\S+)'
check = false
[generators.number]
run = ["echo", "{n}"]
`+farmtest.Numbers(`n = "1..100"`))
	for _, run := range f.Run(0, "where").RunLines {
		if run["objective"] != run["core"] || !slices.Contains(cores, int(run.Number("core"))) {
			t.Fatalf("a run on core %s was allowed %s", run["core"], run["objective"])
		}
	}
	last := strconv.Itoa(cores[len(cores)-1])
	confined := f.Command("run", "where.toml", "--farm", "confined", "--out", "confined.bundle")
	confined.Path, confined.Args = testenv.Tool(t, "taskset"), append([]string{"taskset", "-c", last}, confined.Args...)
	equal(t, "the exit status", f.Launch(confined).Wait(), 0)
	used := map[string]bool{}
	for _, run := range f.Read("confined.bundle").RunLines {
		used[run["objective"]] = true
	}
	equal(t, "the cores within the mask", strings.Join(slices.Sorted(maps.Keys(used)), " "), last)
}

func TestTimeOutsAndLiesAreResults(t *testing.T) {
	f := newFarm(t)
	f.WriteToySweep("rough", "solvers = [\"spin\", \"lie\", \"nothing\"]\ntimeout = \"50ms\"",
		"[settings.lie]\non = 1\n"+farmtest.Numbers(`n = "1..2", millis = "n == 2 ? 5000 : 1"`))
	bundle := f.Run(3, "rough")
	statuses(t, bundle, "spin", "ok:5 timeout:1")
	statuses(t, bundle, "lie", "ok:5 wrong:5")
	equal(t, "the cells that are no times", bundle.Table[0]["algo_lie"]+bundle.Table[1]["algo_spin"], "")
	mentions(t, fmt.Sprint(bundle.Failures, bundle.Warnings), "answered 2, but most solvers answered 1", "too small to time well")

	mentions(t, f.Expect(0, "retry", "rough"), "revision 2: 2 jobs, of which 1 are reused")
	if kept := f.Run(3, "rough").Kept(bundle); kept != len(bundle.RunLines)-5 {
		t.Errorf("retry kept %d of %d runs", kept, len(bundle.RunLines))
	}
}

func TestRacing(t *testing.T) {
	f := newFarm(t)
	race := func(status int, name, top, tables string) *farmtest.Bundle {
		f.WriteToySweep(name, "cutoff = 5\n"+top, tables+farmtest.Numbers(`n = "1..3", millis = 4`))
		return f.Run(status, name, "--slots", "1")
	}
	const factors = "[settings.spin]\nfactor = [1, 1.02, 1000]\n"
	bundle := race(0, "plain", `solvers = ["spin"]`, factors)
	statuses(t, bundle, "spin_factor=1", "ok:15")
	statuses(t, bundle, "spin_factor=1.02", "ok:15")
	statuses(t, bundle, "spin_factor=1000", "cutoff:3")

	statuses(t, race(0, "spared", "solvers = [\"nothing\", \"spin\"]\nnever_cut = [\"spin\"]", ""), "spin", "ok:15")

	// With no certificate, a leader stops nobody until a second solver confirms its answer.
	// The cuts of the first revision rest on a leader that the second removes.
	statuses(t, race(0, "edited", `solvers = ["nothing", "spin"]`, ""), "spin", "cutoff:3 ok:3")
	statuses(t, race(0, "edited", `solvers = ["spin"]`, ""), "spin", "ok:15")

	// On instance 2 the leader is wrong, so nobody has lost to it.
	bundle = race(3, "misled", `solvers = ["lie", "twin", "spin"]`, "[settings.lie]\non = 2\n")
	for _, run := range bundle.RunLines {
		if want := map[bool]string{true: "wrong", false: "ok"}[run["solver"] == "lie"]; strings.Contains(run["instance"], "n=2_") && run["status"] != want {
			t.Errorf("got %v, want %s", run, want)
		}
	}
}

// echoes is a command that answers with a text.
func echoes(name, answer, extra string) string {
	return fmt.Sprintf("[commands.%s]\nrun = [\"echo\", %q]\nobjective = '(.+)'\n%s\n", name, answer, extra)
}

const oneFile = "[[instances]]\nfiles = \"g.max\"\n"

func TestAnotherProblemKeepsNoAnswer(t *testing.T) {
	f := newFarm(t)
	f.Write("g.max", network(15))
	f.Write("same.toml", "problem = \"maxflow\"\nsolvers = [\"hipr\"]\n"+oneFile)
	f.Run(0, "same")
	f.Write("same.toml", "problem = \"count\"\nsolvers = [\"a\", \"b\"]\n"+oneFile+echoes("a", "777", "")+echoes("b", "777", ""))
	equal(t, "the answer", f.Run(0, "same").InstanceLines[0]["objective"], "777")
}

func TestUncheckedSolverStopsNobody(t *testing.T) {
	f := newFarm(t)
	f.WriteToySweep("unfair", "solvers = [\"quick\", \"spin\"]\ncutoff = 2",
		echoes("quick", "0.00001", "check = false\nseconds = '(.+)'")+farmtest.Numbers("n = 1, millis = 5"))
	statuses(t, f.Run(0, "unfair"), "spin", "ok:5")
}

func TestLoneAnswerIsFlagged(t *testing.T) {
	f := newFarm(t)
	f.WriteToySweep("lone", "solvers = [\"lie\", \"spin\"]\ntimeout = \"20ms\"", "[settings.lie]\non = 1\n"+farmtest.Numbers("n = 1, millis = 5000"))
	bundle := f.Run(0, "lone")
	equal(t, "the status", bundle.InstanceLines[0]["status"], "unknown")
	mentions(t, fmt.Sprint(bundle.Warnings), "nothing confirms that it is right (lie on 1)")
}

func TestSettingsReachCommandsAsWritten(t *testing.T) {
	f := newFarm(t)
	f.Write("g.max", "")
	f.Write("set.toml", `problem = "settings"
solvers = ["mine"]
runs = 1
[commands.mine]
run = ["sh", "-c", 'echo "$0 $(cat "$1")"', "{size}", "{config}"]
objective = '(.+)'
[settings.mine]
size = 2000000.0
config = "tuning"
`+oneFile)
	for _, tuning := range []string{"old", "new"} {
		f.Write("tuning", tuning)
		equal(t, "the output", f.Run(0, "set").RunLines[0]["objective"], "2000000 "+tuning)
	}
}

func TestProcessTimingKnowsItsFloor(t *testing.T) {
	f := newFarm(t)
	f.Write("g.max", network(15))
	f.Write("whole.toml", "problem = \"maxflow\"\nsolvers = [\"hipr\"]\ntiming = \"process\"\n"+oneFile)
	solver := f.Run(0, "whole").Solvers[0]
	if solver.NearFloor != 1 || solver.FloorSeconds < solver.TotalSeconds/3 {
		t.Errorf("starting the plugin is not part of its floor: %+v", solver)
	}
}

func TestStatedMemoryLimitIsAPromise(t *testing.T) {
	f := newFarm(t)
	f.WriteToySweep("promised", "solvers = [\"eat\"]\nruns = 1\nmemory_limit = \"4GB\"", farmtest.Numbers("n = 1, millis = 1000, megabytes = 400"))
	mentions(t, f.Expect(1, "run", "promised.toml", "--slots", "1", "--memory", "300MB"), "1 job cannot run here")
	statuses(t, f.Run(0, "promised"), "eat", "ok:1")
}

func TestGarbageIsNoMemout(t *testing.T) {
	if strings.Contains(os.Getenv("SOLVERFARM_TEST_BUILD"), "-race") {
		t.Skip("the race detector's shadow memory would count against the limit")
	}
	f := newFarm(t)
	f.WriteToySweep("tidy", "solvers = [\"litter\", \"eat\"]\nruns = 1\nmemory_limit = \"300MB\"", farmtest.Numbers("n = 1, millis = 5000, megabytes = 700"))
	bundle := f.Run(0, "tidy")
	statuses(t, bundle, "litter", "ok:1")
	statuses(t, bundle, "eat", "memout:1")
}

func TestRunSaysWhatItCannotRun(t *testing.T) {
	f := newFarm(t)
	f.WriteToySweep("big", `solvers = ["nothing"]`, farmtest.Numbers("n = 1")+"memory = \"520MB\"\n"+farmtest.Numbers("n = 2")+"memory = \"1000MB\"\n")
	mentions(t, f.Expect(1, "run", "big.toml", "--memory", "1GB", "--slots", "1"), "1 job cannot run here: they need up to 1000 MiB of memory")
	equal(t, "instances", fmt.Sprint(f.Read("big.bundle").Instances), "map[pending:1 unknown:1]")
}
