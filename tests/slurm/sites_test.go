//go:build slow && linux

package slurm

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/solverfarm/solverfarm/internal/testenv"
)

// insideJob runs a command that submits, in a step that is bound to one core and has little memory for each CPU.
// The step stays until the new job has started on the other core.
func insideJob(u *user, command string) (job string) {
	u.t.Helper()
	return u.run("srun", "--cpus-per-task=1", "--mem-per-cpu=300M", "--cpu-bind=cores", "sh", "-c",
		`job=$(`+command+`) && while [ -n "$(squeue --noheader --states=pending --jobs=$job)" ]; do sleep 0.2; done; echo $job`)
}

func workersFromInsideAJob(t *testing.T, u *user) {
	u.submitHolding(3)
	for i, command := range []string{"solverfarm slurm --memory 3GB", "sbatch --parsable --mem=3G workers.sbatch"} {
		job := insideJob(u, "SQUEUE_PARTITION=other "+command)
		u.awaitStart(3, i+1)
		if workers := u.status().Workers; len(workers) != 1 || workers[0].Memory < 2<<30 || workers[0].SecondsLeft < 3000 {
			t.Errorf("%s: want a worker with the memory and the time of its own job: %+v", command, workers)
		}
		u.run("scancel", "--batch", "--signal=INT", job)
		u.awaitEnd(job, "COMPLETED")
	}
}

func sweepsFromInsideAJob(t *testing.T, u *user) {
	for name, command := range map[string]string{"ours": "solverfarm slurm run", "by-hand": "sbatch --parsable sweep.sbatch"} {
		u.awaitEnd(insideJob(u, command+" sweep.toml --farm farm-"+name+" --out "+name), "COMPLETED")
		u.bundle(name).ExpectWhole(t, sweepJobs)
	}
}

// memoryRules refuse --mem everywhere, and in the partition "other" also --mem-per-cpu.
const memoryRules = `function slurm_job_submit(job, partitions, user)
	if job.min_mem_per_node ~= nil or (job.partition == "other" and job.min_mem_per_cpu ~= nil) then
		slurm.log_user("Do not ask for memory in this way.")
		return slurm.ERROR
	end
	return slurm.SUCCESS
end
function slurm_job_modify(job, record, partitions, user) return slurm.SUCCESS end
`

func strictSite(t *testing.T, u *user) {
	u.write("sbatch", "#!/bin/sh\necho 'Welcome. Your quota:'; echo 5000\n/usr/bin/sbatch \"$@\" && echo 'Thank you.'\n")
	u.submitHolding()
	for flags, want := range map[string]string{
		"--cores 2":                       "MinMemoryCPU=2000M",
		"--cores 2 --memory 1GB":          "MinMemoryCPU=512M",
		"--partition other":               "MinMemoryCPU=900M",
		"--partition other --memory site": "MinMemoryCPU=900M",
	} {
		job := startWorkers(u, append(strings.Fields(flags), "--", "--hold")...)
		expectText(t, u.run("scontrol", "show", "job", job), want)
		u.run("scancel", job)
	}
	_, refusal := u.exits(1, "solverfarm", "slurm", "--partition", "other", "--memory", "1GB")
	expectText(t, refusal, "Do not ask for memory", "leave the memory to the site")

	u.awaitEnd(startWorkers(u, "--partition", "other"), "COMPLETED")
	u.awaitDone(sweepJobs).ExpectWhole(t, sweepJobs)
	u.awaitEnd(u.run("solverfarm", "slurm", "run", "sweep.toml", "--partition", "other", "--farm", "own"), "COMPLETED")
	u.bundle("gated.bundle").ExpectWhole(t, sweepJobs)
}

func editsWhileQueued(t *testing.T, u *user) {
	job := u.run("solverfarm", "slurm", "run", "sweep.toml", "--", "--hold")
	u.write("sweep.toml", strings.Replace(sweepFile, "runs    = 2", "runs    = 1", 1))
	u.write("solver", "#!/bin/sh\necho answer 99\n")
	u.write("7.txt", "7")
	program := filepath.Join(u.home, "solverfarm")
	testenv.Must(t, os.Rename(program, program+".old"))
	u.run("scontrol", "release", job)
	u.awaitEnd(job, "COMPLETED")
	testenv.Must(t, os.Rename(program+".old", program))
	bundle := u.bundle("gated.bundle")
	bundle.ExpectWhole(t, sweepJobs)
	if answer := bundle.Runs["/5.txt/gate/2"]["objective"]; answer != "5" {
		t.Errorf("the second run on 5.txt gave %q, and the solver that was submitted gives 5", answer)
	}

	// An instance is not copied, so a changed one is left out.
	job = u.run("solverfarm", "slurm", "run", "sweep.toml", "--", "--hold")
	u.write("7.txt", "8")
	u.run("scontrol", "release", job)
	u.awaitEnd(job, "FAILED")
	expectText(t, u.log(job), "7.txt")
	if runs := u.bundle("gated.bundle").Runs; len(runs) != sweepJobs || runs["/7.txt/gate/1"] != nil {
		t.Errorf("want a run of each instance but 7.txt: %v", runs)
	}
}

func wideRuns(t *testing.T, u *user) {
	u.write("sweep.toml", "cores = 2\n"+sweepFile)
	_, refusal := u.exits(2, "solverfarm", "slurm", "run", "sweep.toml", "--cores", "1")
	expectText(t, refusal, "runs on 2 cores")
	u.awaitEnd(u.run("solverfarm", "slurm", "run", "sweep.toml", "--farm", "own"), "COMPLETED")
	u.bundle("gated.bundle").ExpectWhole(t, sweepJobs)

	u.submitHolding()
	_, warning := u.exits(0, "solverfarm", "slurm", "--cores", "1", "--dry-run")
	expectText(t, warning, "some runs need 2 cores")
	u.awaitEnd(startWorkers(u), "COMPLETED")
	u.awaitDone(sweepJobs).ExpectWhole(t, sweepJobs)
	for _, cpus := range u.starts(3) {
		if cpus != "0-1" {
			t.Errorf("a run had the CPUs %s, want 0-1", cpus)
		}
	}
}

func aNodeIsCutOff(t *testing.T, u *user) {
	u.startCoordinator("solverfarm", "coordinator", "--listen", "0.0.0.0:0", "--lease", "5s")
	u.hold(1, 2, 3, 4, 5, 6)
	u.run("solverfarm", "submit", "sweep.toml")
	job := startWorkers(u, "--workers", "3", "--", "--exclusive")
	eventually(t, "each node has a job", func() bool { return u.status().Sweeps[0].Running == 3 })

	setLink(t, 2, "down")
	eventually(t, "the worker is given up", func() bool { return u.status().WorkerCount == 2 })
	u.release(1, 2, 3, 4, 5, 6)
	bundle := u.awaitDone(sweepJobs)
	setLink(t, 2, "up")
	u.awaitEnd(job, "COMPLETED")
	u.awaitDone(sweepJobs).ExpectWhole(t, sweepJobs, bundle)
	hosts := map[string]bool{}
	for _, run := range bundle.Runs {
		hosts[run["host"]] = true
	}
	if len(hosts) != 2 || !hosts["n0"] || !hosts["n1"] {
		t.Errorf("the runs come from %v, want n0 and n1", hosts)
	}
}

// lockless submits a job that gets the given answer to every flock, as on a cluster's file system. It listens on loopback,
// so that only the farm's folder can tell one job of another.
func lockless(u *user, answer, node string) (job string) {
	u.t.Helper()
	script := u.run("solverfarm", "slurm", "run", "sweep.toml", "--dry-run", "--listen", "127.0.0.1:0", "--out", node, "--", "--nodelist="+node, "--job-name="+node)
	strace := "\nexec strace -f --seccomp-bpf -o " + node + ".strace -e trace=flock -e inject=flock:" + answer + " "
	u.write("lockless.sbatch", strings.Replace(script, "\nexec ", strace, 1)+"\n")
	return u.run("sbatch", "--parsable", "lockless.sbatch")
}

func locksAreLocal(t *testing.T, u *user) {
	const answer = "retval=0"
	u.hold(3)
	first := lockless(u, answer, "n0")
	u.awaitStart(3, 1)
	second := lockless(u, answer, "n1")
	u.awaitEnd(second, "FAILED")
	expectText(t, u.log(second), "n0")
	expectText(t, u.run("cat", "n0.strace"), "INJECTED")
	u.release(3)
	u.awaitEnd(first, "COMPLETED")
	u.bundle("n0").ExpectWhole(t, sweepJobs)

	u.awaitEnd(lockless(u, answer, "n1"), "COMPLETED")
	u.bundle("n1").ExpectWhole(t, sweepJobs, u.bundle("n0"))
}

func locksAreMissing(t *testing.T, u *user) {
	job := lockless(u, "error=ENOSYS", "n0")
	u.awaitEnd(job, "FAILED")
	expectText(t, u.run("solverfarm", "slurm", "errors"), "has no file locks", "choose another with --farm")
}
