//go:build slow && linux

package slurm

import (
	"strings"
	"testing"
	"time"
)

// startPool starts a coordinator that keeps workers going, and that logs to coordinator.log.
func startPool(u *user, flags string) {
	u.startCoordinator("sh", "-c", "exec solverfarm coordinator --listen 0.0.0.0:0 "+flags+" 2>>coordinator.log")
}

func (u *user) queued() []string {
	return strings.Fields(u.run("squeue", "--noheader", "--array", "--format=%i"))
}

func (u *user) awaitCoordinatorLog(text string, times int) {
	u.t.Helper()
	eventually(u.t, "the coordinator has logged "+text, func() bool { return strings.Count(u.run("cat", "coordinator.log"), text) >= times })
}

func (u *user) awaitProblem(text string) {
	u.t.Helper()
	eventually(u.t, "the status shows "+text, func() bool { return strings.Contains(strings.Join(u.status().Problems, "\n"), text) })
}

func poolServesASweep(t *testing.T, u *user) {
	u.write("large.dat", "7")
	u.write("sweep.toml", sweepFile+"[[instances]]\nfiles = \"large.dat\"\nmemory = \"2500MB\"\n")
	startPool(u, "--slurm-workers 2 --slurm-core-hours 100 --slurm-idle-exit 5s --slurm-partition other -- --comment=kept")
	u.hold(3)
	u.run("solverfarm", "submit", "sweep.toml")
	u.awaitStart(3, 1)
	early := u.awaitDone(2)
	first := u.queued()
	if len(first) == 0 || len(first) > 2 {
		t.Fatalf("want up to two workers: %v", first)
	}
	expectText(t, u.run("scontrol", "show", "job", first[0]), "Partition=other", "Comment=kept", "MinMemoryNode=2970M")

	// As if the allocations had run out.
	u.run(append([]string{"scancel"}, first...)...)
	u.awaitStart(3, 2)
	u.release(3)
	u.awaitDone(sweepJobs+1).ExpectWhole(t, sweepJobs+1, early)
	eventually(t, "the workers are released", func() bool { return len(u.queued()) == 0 })
}

func poolIsKilled(t *testing.T, u *user) {
	const flags = "--slurm-workers 3 --slurm-core-hours 100 --slurm-idle-exit 10m"
	startPool(u, flags)
	u.hold(1, 2, 3, 4, 5, 6)
	u.run("solverfarm", "submit", "sweep.toml")
	eventually(t, "two workers run and one is queued", func() bool { return u.status().Sweeps[0].Running == 2 && len(u.queued()) == 3 })
	u.killCoordinator()

	startPool(u, flags)
	eventually(t, "the workers are back", func() bool { return u.status().WorkerCount == 2 })
	if asked := strings.Count(u.run("cat", "coordinator.log"), "asked SLURM"); asked != 1 || len(u.queued()) != 3 {
		t.Errorf("the next coordinator should take the workers over: %d requests, %v", asked, u.queued())
	}
	u.stopCoordinator()
	if left := u.queued(); len(left) > 0 {
		t.Errorf("the coordinator has left %v", left)
	}
}

func poolBacksOff(t *testing.T, u *user) {
	// The workers cannot write their logs, so they fail at once.
	u.run("mkdir", "-m", "0500", "closed")
	startPool(u, "--slurm-workers 2 --slurm-core-hours 100 --slurm-logs closed")
	u.run("solverfarm", "submit", "sweep.toml")
	u.awaitCoordinatorLog("a pause of 30s", 1)
	failed := time.Now()
	u.awaitProblem("ended without taking a job")
	u.run("chmod", "0700", "closed")
	u.awaitCoordinatorLog("asked SLURM", 2)
	if waited := time.Since(failed); waited < 20*time.Second {
		t.Errorf("the next attempt came after %v", waited)
	}
	expectText(t, u.run("cat", "coordinator.log"), "workers=2", "workers=1")
	u.awaitDone(sweepJobs).ExpectWhole(t, sweepJobs)
	eventually(t, "the problem is over", func() bool { return len(u.status().Problems) == 0 })
}

func poolKeepsToItsCap(t *testing.T, u *user) {
	// That is 2 min 1 s on one core, and 2 min is the shortest allocation.
	const flags = "--slurm-workers 2 --slurm-core-hours 0.0337"
	startPool(u, flags)
	u.hold(3)
	u.run("solverfarm", "submit", "sweep.toml")
	u.awaitStart(3, 1)
	if limits := u.run("squeue", "--noheader", "--array", "--format=%l"); limits != "2:00" {
		t.Errorf("the workers have the limits %q, want one of 2:00", limits)
	}
	time.Sleep(3 * time.Second)
	u.stopCoordinator()

	startPool(u, flags)
	u.awaitProblem("start the coordinator with a higher cap")
	if left := u.queued(); len(left) > 0 {
		t.Errorf("%v is beyond the cap", left)
	}
}
