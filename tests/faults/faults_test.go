//go:build slow && linux

package faults

import (
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/solverfarm/solverfarm/coordinator/client"
	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/tests/farmtest"
)

var faults = []struct {
	name   string
	inject func(*trial)
}{
	{"worker-killed", killWorker},
	{"plugin-killed", killPlugin},
	{"coordinator-killed", killCoordinator},
	{"nats-killed", killNATS},
	{"worker-frozen", freezeWorker},
	{"partition", partition},
	{"cluster-node-lost", loseClusterNode},
	{"store-deleted", deleteStore},
	{"disk-full", fillDisk},
	{"job-kills-worker", poisonJob},
	{"second-coordinator", startSecondCoordinator},
	{"run-killed", killRun},
	{"coordinator-frozen", freezeCoordinator},
	{"killed-in-upkeep", killDuringUpkeep},
	{"strict-nats", useStrictNATS},
	{"local-locks", secondWriterOnAnotherNode},
	{"killed-while-reading-logs", killWhileReading},
}

func (r *trial) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// killWorker kills twice, since a third loss could rightly fail a job.
func killWorker(r *trial) {
	worker := r.begin()
	for range 2 {
		worker.Kill()
		r.snapshot()
		worker = r.startWorker()
		r.pause(time.Second)
	}
}

func killPlugin(r *trial) {
	r.begin()
	for range 2 {
		if plugins := r.Plugins(); len(plugins) > 0 {
			_ = syscall.Kill(plugins[r.random.IntN(len(plugins))], syscall.SIGKILL)
		}
		r.pause(400 * time.Millisecond)
	}
}

func killCoordinator(r *trial) {
	r.begin()
	for range 2 {
		r.coordinator.Kill()
		r.snapshot() // From the folder.
		if r.random.IntN(2) == 0 {
			r.serverFlags = []string{"--listen", freeAddress(r)} // The worker has to follow the access file.
		}
		r.pause(time.Second)
		r.startCoordinator()
		r.pause(3 * time.Second)
	}
}

// killWhileReading changes a pattern in mid-sweep, and kills the worker or the coordinator as the logs are read again.
func killWhileReading(r *trial) {
	r.setLong(true)
	worker := r.begin()
	r.objective = `^([0-9]+)$`
	r.writeSweep()
	r.Expect(0, "submit", "trial.toml")
	r.pause(2 * time.Second)
	if r.random.IntN(2) == 0 {
		worker.Kill()
		r.startWorker()
		return
	}
	r.coordinator.Kill()
	r.startCoordinator()
}

func freezeWorker(r *trial) {
	r.submit()
	frozen := r.startWorker()
	r.Await("trial", "a job was done", func(s client.Sweep) bool { return s.Done > 0 })
	frozen.Signal(syscall.SIGSTOP)
	r.startWorker()
	r.coordinator.AwaitLog("a worker vanished")
	r.pause(time.Second)
	r.snapshot()
	frozen.Signal(syscall.SIGCONT)
	time.Sleep(time.Second) // For its late results.
}

func freezeCoordinator(r *trial) {
	r.begin()
	r.coordinator.Signal(syscall.SIGSTOP)
	time.Sleep(lease)
	r.pause(2 * lease)
	r.coordinator.Signal(syscall.SIGCONT)
	if r.AwaitEnd("trial"); strings.Contains(r.coordinator.Log(), "vanished") {
		r.t.Error("the coordinator took its own absence for the worker's")
	}
}

func poisonJob(r *trial) {
	r.setLong(false)
	r.poisoned = 1 + r.random.IntN(r.jobs)
	r.submit()
	r.startWorker()
	deaths := 0
	r.Await("trial", "the sweep ended", func(s client.Sweep) bool {
		if r.workers[deaths].Exited() {
			deaths++
			r.startWorker()
		}
		return s.State == "finished"
	})
	if deaths < 2 || deaths > 3 { // On a loaded machine, one loss may be a lease that ran out.
		r.t.Errorf("the job took %d workers down", deaths)
	}
}

func (r *trial) verifyPoisoned(instance testenv.Row) {
	if instance["status"] != "failed" || !strings.Contains(instance["reason"], "3 workers vanished") {
		r.t.Errorf("the job that kills workers ended as %v", instance)
	}
}

func startSecondCoordinator(r *trial) {
	r.begin()
	command := [][]string{{"coordinator"}, {"run", "trial.toml"}}[r.random.IntN(2)]
	if r.random.IntN(2) == 0 { // Then only the ledger's lock stands in its way.
		access := r.Path(".solverfarm/access.json")
		r.check(os.Rename(access, access+".aside"))
		defer func() { r.check(os.Rename(access+".aside", access)) }()
	}
	if said := r.Expect(1, command...); !strings.Contains(said, "already running") && !strings.Contains(said, "another process") {
		r.t.Errorf("the second coordinator said: %s", said)
	}
}

// killRun stops `run` at any moment, from before it has a ledger until it writes the bundle.
func killRun(r *trial) {
	r.writeSweep()
	for range 4 {
		run := r.Start("run", "trial.toml")
		r.pause([]time.Duration{200 * time.Millisecond, time.Second}[r.random.IntN(2)])
		run.Signal([]syscall.Signal{syscall.SIGKILL, syscall.SIGINT}[r.random.IntN(2)])
		if run.Wait(); r.Status("trial").Name != "" {
			r.snapshot()
		}
	}
	r.snapshots = append(r.snapshots, r.Run(0, "trial"))
	if last := r.snapshots[len(r.snapshots)-1]; last.Revision != 1 || slices.ContainsFunc(r.snapshots, func(b *farmtest.Bundle) bool { return b.Jobs != r.jobs }) {
		r.t.Errorf("resuming made revision %d", last.Revision)
	}
}
