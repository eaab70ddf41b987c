//go:build slow && linux

package slurm

import (
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/solverfarm/solverfarm/tests/internal/bundletest"
)

var scenarios = []struct {
	name string
	site site
	run  func(*testing.T, *user)
}{
	{"UsersDay", site{nodes: 1, tracking: groupOnly}, usersDay},
	{"TheGuide", site{nodes: 1, tracking: groupOnly}, theGuide},
	{"ArrayIsPinned", site{nodes: 1, tracking: groupOnly}, arrayIsPinned},
	{"CancelAndRequeue", site{nodes: 1, tracking: wholeTree}, cancelAndRequeue},
	{"CancelBuiltins", site{nodes: 1, tracking: wholeTree}, cancelBuiltins},
	{"WarningSignal", site{nodes: 1, tracking: groupOnly}, warningSignal},
	{"CutOffTwice", site{nodes: 1, tracking: groupOnly}, cutOffTwice},
	{"SchedulerErrors", site{nodes: 1, tracking: groupOnly}, schedulerErrors},
	{"OneAllocationResumes", site{nodes: 1, tracking: wholeTree}, oneAllocationResumes},
	{"OneAllocationOfTwoNodes", site{nodes: 2, tracking: groupOnly}, oneAllocationOfTwoNodes},
	{"OneAllocationTooSmall", site{nodes: 1, tracking: groupOnly}, oneAllocationTooSmall},
	{"EditsWhileQueued", site{nodes: 1, tracking: groupOnly}, editsWhileQueued},
	{"WideRuns", site{nodes: 1, tracking: groupOnly}, wideRuns},
	{"ANodeIsCutOff", site{nodes: 3, tracking: groupOnly}, aNodeIsCutOff},
	{"WorkersFromInsideAJob", site{nodes: 1, tracking: groupOnly}, workersFromInsideAJob},
	{"SweepsFromInsideAJob", site{nodes: 1, tracking: groupOnly}, sweepsFromInsideAJob},
	{"LocksAreLocal", site{nodes: 2, tracking: groupOnly}, locksAreLocal},
	{"LocksAreMissing", site{nodes: 1, tracking: groupOnly}, locksAreMissing},
	{"StrictSite", site{nodes: 1, tracking: groupOnly, rules: memoryRules}, strictSite},
	{"PoolServesASweep", site{nodes: 2, tracking: groupOnly}, poolServesASweep},
	{"PoolIsKilled", site{nodes: 1, tracking: groupOnly}, poolIsKilled},
	{"PoolBacksOff", site{nodes: 1, tracking: groupOnly}, poolBacksOff},
	{"PoolKeepsToItsCap", site{nodes: 1, tracking: groupOnly}, poolKeepsToItsCap},
}

func startWorkers(u *user, flags ...string) (job string) {
	u.t.Helper()
	return u.run(append([]string{"solverfarm", "slurm", "--idle-exit", "8s"}, flags...)...)
}

func usersDay(t *testing.T, u *user) {
	u.startCoordinator("solverfarm", "coordinator")
	u.run("solverfarm", "submit", "quickstart.toml")
	_, refusal := u.exits(2, "solverfarm", "slurm")
	u.stopCoordinator()
	u.startCoordinator("sh", "-c", "exec "+regexp.MustCompile(`solverfarm coordinator .*`).FindString(refusal))

	job := u.run("SBATCH_PARTITION=main", "solverfarm", "slurm", "--workers", "2", "--memory", "1GB", "--time", "90m", "--partition", "other",
		"--account", "lab", "--logs", "100% %j", "--idle-exit", "8s", "--", "--comment", awkward+`\`, "--exclusive")
	expectText(t, u.run("scontrol", "show", "job", job),
		"Partition=other", "Account=lab", "TimeLimit=01:30:00", "MinMemoryNode=1G", "OverSubscribe=NO", "Comment="+awkward+`\`)
	early := u.awaitDone(1)
	u.awaitEnd(job, "COMPLETED")
	expectText(t, u.run("cat", "100% %j/solverfarm-"+job+"_0.log"), "there is nothing to do")

	u.stopCoordinator()
	jobs := u.status().Sweeps[0].Jobs
	u.awaitDone(jobs).ExpectWhole(t, int(jobs), early)
}

func arrayIsPinned(t *testing.T, u *user) {
	u.submitHolding(3, 4)
	u.write("printed.sbatch", u.run("solverfarm", "slurm", "--dry-run", "--workers", "2", "--memory", "700MB", "--time", "10", "--idle-exit", "8s",
		"--", "--comment", awkward+`\`))
	if queued := u.run("squeue", "--noheader"); queued != "" {
		t.Fatalf("--dry-run submitted %s", queued)
	}
	job := u.run("sbatch", "--parsable", "printed.sbatch")
	expectText(t, u.run("scontrol", "show", "job", job), "Comment="+awkward+`\`)
	u.awaitStart(3, 1)
	u.awaitStart(4, 1)
	early := u.awaitDone(2)
	workers := u.status().Workers
	for _, w := range workers {
		if len(workers) != 2 || w.Slots != 1 || w.Memory >= 700<<20 || w.SecondsLeft <= 0 || w.SecondsLeft > 570 || w.SlurmJob == "" {
			t.Errorf("want two workers, each within its allocation: %+v", workers)
		}
	}
	u.release(3, 4)
	u.awaitEnd(job, "COMPLETED")
	bundle := u.awaitDone(sweepJobs)
	bundle.ExpectWhole(t, sweepJobs, early)

	first, second := u.starts(3)[0], u.starts(4)[0]
	if _, err := strconv.Atoi(first + second); err != nil || first == second {
		t.Errorf("the solvers could use CPUs %s and %s; want one each", first, second)
	}
	if recorded := bundle.Runs["/3.txt/gate/1"]["core"]; recorded != first {
		t.Errorf("the bundle says core %s, and the solver %s", recorded, first)
	}
}

func cancelAndRequeue(t *testing.T, u *user) {
	u.submitHolding(3)
	cancelled := startWorkers(u)
	u.awaitStart(3, 1)
	early := u.awaitDone(2)
	u.run("scancel", cancelled)
	u.awaitEnd(cancelled, "CANCELLED")
	expectHandedBack(t, u)
	expectText(t, u.run("solverfarm", "slurm", "errors"), "CANCELLED", "1 log with errors")

	requeued := startWorkers(u)
	u.awaitStart(3, 2)
	later := u.awaitDone(2)
	u.run("scontrol", "requeue", requeued+"_0")
	eventually(t, "the worker has left", func() bool { return u.status().WorkerCount == 0 })
	u.release(3)
	u.awaitEnd(requeued, "COMPLETED")
	if log := u.log(requeued + "_0"); strings.Count(log, "the worker is ready") != 2 {
		t.Errorf("the log should tell of both starts:\n%s", log)
	}
	u.awaitDone(sweepJobs).ExpectWhole(t, sweepJobs, early, later)
}

// cancelBuiltins cancels solvers at full speed, where a signal that reached them first could pass for a crash.
func cancelBuiltins(t *testing.T, u *user) {
	const jobs = 200
	u.write("sweep.toml", "problem = 'maxflow'\nsolvers = ['hipr', 'dinic']\nruns = 2\n[[instances]]\ngenerator = 'rmf'\n"+
		"repetitions = "+strconv.Itoa(jobs)+"\nparams = {a = 16, b = 16, c1 = 1, c2 = 1000}\n")
	u.submitHolding()
	var earlier []*bundletest.Bundle
	for done := uint32(0); len(earlier) < 3 && done < jobs; done = u.status().Sweeps[0].Done {
		job := startWorkers(u)
		earlier = append(earlier, u.awaitDone(done+1))
		u.run("scancel", job)
		u.awaitEnd(job, "CANCELLED")
		expectHandedBack(t, u)
	}
	u.awaitEnd(startWorkers(u), "COMPLETED")
	u.awaitDone(jobs).ExpectWhole(t, jobs, earlier...)
}

// expectHandedBack does not wait: a worker that had only vanished would hold its job until the lease ends.
func expectHandedBack(t *testing.T, u *user) {
	t.Helper()
	if farm := u.status(); farm.WorkerCount > 0 || farm.Sweeps[0].Running+farm.Sweeps[0].Failed > 0 {
		t.Errorf("the work was not handed back: %+v", farm)
	}
}

func warningSignal(t *testing.T, u *user) {
	u.submitHolding(3)
	// Without a clock of its own, only SLURM's warning can stop the worker in good order.
	job := u.run("sbatch", "--parsable", "--time=2", "workers.sbatch", "--time-limit", "0")
	u.awaitStart(3, 1)
	early := u.awaitDone(2)
	u.awaitEnd(job, "COMPLETED")
	expectText(t, u.run("cat", "solverfarm-"+job+"_0.log"), "the allocation is ending")
	expectHandedBack(t, u)

	u.release(3)
	u.awaitEnd(startWorkers(u), "COMPLETED")
	u.awaitDone(sweepJobs).ExpectWhole(t, sweepJobs, early)
}

func cutOffTwice(t *testing.T, u *user) {
	u.submitHolding(sweepJobs)
	for i, held := range []time.Duration{0, 75 * time.Second} {
		job := startWorkers(u)
		u.awaitStart(sweepJobs, i+1)
		time.Sleep(held)
		u.run("scancel", "--batch", "--signal=USR1", job)
		u.awaitEnd(job, "COMPLETED")
	}
	early := u.awaitDone(sweepJobs - 1)

	short := startWorkers(u, "--time", "2m")
	eventually(t, "the job waits visibly beside a worker", func() bool {
		farm := u.status()
		waiting := farm.Sweeps[0].Waiting
		return farm.WorkerCount == 1 && len(waiting) == 1 && strings.Contains(waiting[0].Reason, "interrupted twice by the end of an allocation")
	})
	u.awaitEnd(short, "COMPLETED")
	expectText(t, u.run("solverfarm", "status"), "1 job waiting", "need a worker with over")
	if starts := len(u.starts(sweepJobs)); starts != 2 {
		t.Errorf("the job was started %d times, want 2", starts)
	}

	u.release(sweepJobs)
	u.awaitEnd(startWorkers(u, "--time", "10m"), "COMPLETED")
	u.awaitDone(sweepJobs).ExpectWhole(t, sweepJobs, early)
}

func schedulerErrors(t *testing.T, u *user) {
	u.submitHolding()
	_, refusal := u.exits(2, "solverfarm", "slurm", "--workers", "1002")
	expectText(t, refusal, "MaxArraySize")
	_, refusal = u.exits(1, "solverfarm", "slurm", "--partition", "absent")
	expectText(t, refusal, "invalid partition")
	u.run("scancel", startWorkers(u, "--workers", "1001", "--", "--hold"))

	u.awaitEnd(startWorkers(u, "--memory", "100MB"), "FAILED")
	u.awaitEnd(u.run("SOLVERFARM=/absent/solverfarm", "sbatch", "--parsable", "--output=.solverfarm/logs/solverfarm-%j.log", "workers.sbatch"), "FAILED")
	u.awaitEnd(startWorkers(u, "--cores", "2", "--", "--mem-per-cpu=500M"), "COMPLETED")
	expectText(t, u.run("solverfarm", "slurm", "errors"), "100 MiB of memory is too little", "/absent/solverfarm", "2 logs with errors")
	u.awaitDone(sweepJobs).ExpectWhole(t, sweepJobs)
}

func oneAllocationResumes(t *testing.T, u *user) {
	submit := func() string {
		return u.run("solverfarm", "slurm", "run", "sweep.toml", "--time", "2m", "--out", "my bundle")
	}
	u.hold(3, 5)
	timedOut := submit()
	u.awaitStart(3, 1)
	running := u.awaitDone(2)
	cancelled := submit() // There is a core for it, but it has to wait for the farm.
	u.awaitEnd(timedOut, "FAILED")
	expectText(t, u.log(timedOut), "submit the same job again to resume the sweep")
	first := u.bundle("my bundle")

	u.awaitStart(3, 2)
	u.release(3)
	u.awaitStart(5, 1)
	u.awaitDone(4)
	u.run("scancel", cancelled)
	u.awaitEnd(cancelled, "CANCELLED")
	second := u.bundle("my bundle")
	if first.Manifest.Complete || len(first.Runs) != 4 || second.Manifest.Complete || len(second.Runs) != 8 {
		t.Errorf("want incomplete bundles with 4 and 8 runs:\n%v\n%v", first.Runs, second.Runs)
	}

	u.release(5)
	u.awaitEnd(submit(), "COMPLETED")
	u.bundle("my bundle").ExpectWhole(t, sweepJobs, running, first, second)
	if starts := len(u.starts(1)); starts != 2 {
		t.Errorf("a finished job's two runs were started %d times", starts)
	}
}

func oneAllocationOfTwoNodes(t *testing.T, u *user) {
	u.hold(3, 4)
	job := u.run("sbatch", "--parsable", "--nodes=2", "--mem=2G", "sweep.sbatch", "sweep.toml")
	u.awaitStart(3, 1)
	u.awaitStart(4, 1)
	early := u.awaitDone(2)
	if workers := u.status().Workers; len(workers) != 2 || workers[0].Memory > 1536<<20 {
		t.Errorf("want two workers that leave room for the coordinator: %+v", workers)
	}
	u.release(3, 4)
	u.awaitEnd(job, "COMPLETED")
	u.bundle("gated.bundle").ExpectWhole(t, sweepJobs, early)
}

func oneAllocationTooSmall(t *testing.T, u *user) {
	u.write("large.dat", "7")
	u.write("sweep.toml", sweepFile+"[[instances]]\nfiles = \"large.dat\"\nmemory = \"1GB\"\n")
	job := u.run("solverfarm", "slurm", "run", "sweep.toml", "--cores", "2", "--memory", "1GB")
	u.awaitEnd(job, "FAILED")
	expectText(t, u.log(job), "cores=[0,1]", "1 job cannot run here: they need up to 1.0 GiB")
	early := u.bundle("gated.bundle")
	u.awaitEnd(u.run("solverfarm", "slurm", "run", "sweep.toml", "--memory", "3GB"), "COMPLETED")
	u.bundle("gated.bundle").ExpectWhole(t, sweepJobs+1, early)
}
