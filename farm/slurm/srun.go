package slurm

import (
	"context"
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"syscall"
	"time"

	"github.com/solverfarm/solverfarm/internal/proc"
)

const (
	// coordinatorMemory is kept back from the workers of an allocation that also holds their coordinator.
	coordinatorMemory = 512 << 20
	// stopPatience is how long workers get to hand their jobs back, within SLURM's usual 30 s.
	stopPatience = 20 * time.Second
)

// stepVariables start the names of those that srun obeys, and that an outer job leaves behind if the script was given
// to sbatch inside it. A mask of that job's CPUs, for example, makes the launch fail.
var stepVariables = []string{
	"SLURM_CPU_BIND", "SLURM_MEM_BIND", "SLURM_MEM_PER_GPU", "SLURM_CPUS_PER_GPU", "SLURM_GPU", "SLURM_GRES", "SLURM_TRES_",
	"SLURM_DISTRIBUTION", "SLURM_NTASKS_PER_", "SLURM_STEP", "SLURM_PTY_", "SLURM_SRUN_", "SRUN_",
}

// nodeWorkers is a worker on every node of an allocation.
type nodeWorkers struct {
	allocation *Allocation
	program    string
	output     io.Writer
}

func (w nodeWorkers) Count() int { return w.allocation.Nodes }

// Run runs the workers until all have ended. When the context ends, they get the warning signal.
func (w nodeWorkers) Run(ctx context.Context, dir string) error {
	cores := strconv.Itoa(w.allocation.Cores)
	// srun does not inherit --cpus-per-task, and a site may have it end all tasks when one ends.
	args := []string{
		"--ntasks=" + strconv.Itoa(w.allocation.Nodes), "--ntasks-per-node=1", "--cpus-per-task=" + cores, "--export=ALL", "--kill-on-bad-exit=0", "--wait=0",
		w.program, "worker", "--farm", dir, "--slots", cores, "--time-limit", w.allocation.measuringTime().String(), "--idle-exit", DefaultIdleExit.String(),
	}
	// The other nodes may have less than this one, so the workers look for themselves where SLURM has set no size.
	if grantsMemory() {
		available := proc.AvailableMemory()
		args = append(args, "--memory", fmt.Sprintf("%dMB", max(available-coordinatorMemory, available/2)>>20))
	}
	srun := exec.CommandContext(ctx, "srun", args...)
	srun.Env = environmentWithout(stepVariables...)
	srun.Stdout, srun.Stderr, srun.WaitDelay = w.output, w.output, stopPatience
	srun.Cancel = func() error { return srun.Process.Signal(syscall.SIGUSR1) } // srun would turn SIGTERM into SIGKILL.
	err := srun.Run()
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("running workers with srun: %w", err)
	}
	return nil
}
