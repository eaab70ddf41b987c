//go:build slow && linux

// Package faults breaks a running farm of real processes at seeded moments. Afterwards the bundle
// must hold every job exactly once, and no result that was committed may have changed.
//
//	go test -tags slow ./tests/faults -seeds 200 -parallel 4
//	go test -tags slow ./tests/faults -seeds 200 -run 'TestFaults/117-'
package faults

import (
	"archive/zip"
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/solverfarm/solverfarm/coordinator/client"
	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/tests/farmtest"
)

var seeds = flag.Int("seeds", len(faults), "how many seeds to run; they take the faults in turn")

const lease = 2 * time.Second

func TestMain(m *testing.M) { farmtest.Main(m) }

// trial is one seed's farm.
type trial struct {
	*farmtest.Farm
	t           *testing.T
	random      *rand.Rand
	serverFlags []string
	coordinator *farmtest.Process
	workers     []*farmtest.Process
	snapshots   []*farmtest.Bundle
	// long says that the sweep has a few long jobs, which are committed run by run and spread, and a command with logs.
	long       bool
	jobs, runs int
	// objective is the command's pattern.
	objective string
	// poisoned is the number of the instance that kills its worker, or 0.
	poisoned int
}

func TestFaults(t *testing.T) {
	for seed := range *seeds {
		fault := faults[seed%len(faults)]
		t.Run(fmt.Sprintf("%d-%s", seed, fault.name), func(t *testing.T) {
			t.Parallel()
			r := &trial{Farm: farmtest.New(t), t: t, random: rand.New(rand.NewPCG(uint64(seed), 0))}
			r.setLong((seed/len(faults)+seed%len(faults))%2 == 1) // Each fault has both kinds in turn.
			fault.inject(r)
			r.AwaitEnd("trial")
			r.verify()
			for _, worker := range r.workers {
				worker.Kill()
			}
			r.AwaitClean()
		})
	}
}

func (r *trial) setLong(long bool) {
	r.long, r.jobs, r.runs, r.objective = long, 60, 3, `^(\d+)$`
	if long {
		r.jobs, r.runs = 3, 8
	}
}

func (r *trial) solvers() int {
	if r.long {
		return 3
	}
	return 2
}

func (r *trial) writeSweep() {
	if r.long {
		const command = "[commands.cat]\nrun = ['sh', '-c', 'cat \"$0\"; echo took 0.0001', '{instance}']\nseconds = 'took (.+)'\nobjective = '%s'\n"
		r.WriteToySweep("trial", fmt.Sprintf("solvers = ['nap', 'nothing', 'cat']\nruns = %d", r.runs),
			fmt.Sprintf(command, r.objective)+farmtest.Numbers("n = 1")+farmtest.Numbers(`n = "2..3", millis = "200 * n"`))
		return
	}
	// Quick jobs travel in batches and slow ones alone, so have both, in any order.
	tables := []string{
		farmtest.Numbers(fmt.Sprintf(`n = "1..%d", millis = %d`, r.jobs/2, 15+r.random.IntN(20))),
		farmtest.Numbers(fmt.Sprintf(`n = "%d..%d", millis = "n %% 7 == 0 ? 40 : 0"`, r.jobs/2+1, r.jobs)),
	}
	first := r.random.IntN(2)
	r.WriteToySweep("trial", fmt.Sprintf(`solvers = ["assassin", "nothing"]`+"\nruns = %d", r.runs),
		fmt.Sprintf("[settings.assassin]\non = %d\n", r.poisoned)+tables[first]+tables[1-first])
}

func (r *trial) startCoordinator() {
	r.coordinator = r.Coordinator(append([]string{"--lease", lease.String()}, r.serverFlags...)...)
}

func (r *trial) startWorker(flags ...string) *farmtest.Process {
	worker := r.Start(append([]string{"worker", "--slots", strconv.Itoa(1 + r.random.IntN(2))}, flags...)...)
	r.workers = append(r.workers, worker)
	return worker
}

// submit starts the coordinator and gives it the sweep.
func (r *trial) submit() {
	r.writeSweep()
	r.startCoordinator()
	r.Expect(0, "submit", "trial.toml")
}

// begin gets the sweep under way on one worker.
func (r *trial) begin() *farmtest.Process {
	r.submit()
	worker := r.startWorker()
	r.Await("trial", "a job was done", func(s client.Sweep) bool { return s.Done > 0 })
	r.snapshot()
	r.pause(300 * time.Millisecond)
	return worker
}

func (r *trial) pause(most time.Duration) { time.Sleep(time.Duration(r.random.Int64N(int64(most)))) }

// snapshot remembers what is committed.
func (r *trial) snapshot() { r.snapshots = append(r.snapshots, r.Pull("trial")) }

func (r *trial) verify() {
	bundle, seen := r.Pull("trial"), map[string]int{}
	for _, run := range bundle.RunLines {
		seen[run["instance"]+run["solver"]+run["run"]]++
		if run["status"] != "ok" {
			r.t.Errorf("a run is not ok: %v", run)
		}
	}
	jobs := r.jobs
	measured := jobs
	for _, instance := range bundle.InstanceLines {
		var n int
		_, _ = fmt.Sscanf(instance["parameters"], "n=%d", &n)
		seen[instance["instance"]]++
		if n == r.poisoned {
			measured--
			r.verifyPoisoned(instance)
		} else if instance["status"] != "optimal" || instance["objective"] != strconv.Itoa(n) {
			r.t.Errorf("an instance has the wrong result: %v", instance)
		}
	}
	if want := measured * r.solvers() * r.runs; !bundle.Complete || len(bundle.InstanceLines) != jobs || len(bundle.Table) != measured ||
		len(bundle.RunLines) != want || len(seen) != want+jobs {
		r.t.Errorf("complete: %v, with %d instances, %d rows and %d runs, of which %d are distinct",
			bundle.Complete, len(bundle.InstanceLines), len(bundle.Table), len(bundle.RunLines), len(seen)-jobs)
	}
	if status := r.Status("trial"); int(status.Done) != measured || int(status.Failed) != jobs-measured {
		r.t.Errorf("the status disagrees with the bundle: %+v", status)
	}
	if r.long {
		r.verifyLogs(bundle)
	}
	for i, snapshot := range r.snapshots {
		if kept := bundle.Kept(snapshot); kept != len(snapshot.RunLines) {
			r.t.Errorf("only %d of the %d runs in snapshot %d are unchanged", kept, len(snapshot.RunLines), i)
		}
	}
}

func (r *trial) verifyLogs(pulled *farmtest.Bundle) {
	archive := testenv.Sure(zip.OpenReader(filepath.Join(pulled.Dir, "logs.zip")))
	defer archive.Close()
	if len(archive.File) != r.jobs*r.runs {
		r.t.Errorf("the command's %d runs have %d logs", r.jobs*r.runs, len(archive.File))
	}
}
