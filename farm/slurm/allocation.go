package slurm

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/rs/zerolog"

	"github.com/solverfarm/solverfarm/internal/proc"
	"github.com/solverfarm/solverfarm/internal/usage"
)

// DefaultIdleExit is how long a worker stays with nothing to do. It is long enough to outlast a coordinator's restart.
const DefaultIdleExit = 2 * time.Minute

const (
	// warning is how long before the end the scripts ask for SIGUSR1.
	warning = 30 * time.Second
	// longestBundling is the most time that is kept back for writing a bundle.
	longestBundling = 5 * time.Minute
	// coordinatorMemory is kept back from the workers of an allocation that also holds their coordinator.
	coordinatorMemory = 512 << 20
	// stopPatience is how long workers get to hand their jobs back, within SLURM's usual 30 s.
	stopPatience = 20 * time.Second
)

// Allocation is what SLURM has given to the job that this process is part of.
type Allocation struct {
	// Cores is per node.
	Nodes, Cores int
	// left is 0 if there is no known end.
	left time.Duration
}

// Current describes this process's allocation. It costs the SLURM controller one request.
func Current(ctx context.Context, log zerolog.Logger) (*Allocation, error) {
	id := os.Getenv("SLURM_JOB_ID")
	if id == "" {
		return nil, usage.Errorf("this command is for the sbatch scripts, inside a SLURM job")
	}
	// One task of an array has the id of the whole array.
	if task := os.Getenv("SLURM_ARRAY_TASK_ID"); task != "" {
		id = os.Getenv("SLURM_ARRAY_JOB_ID") + "_" + task
	}
	left, err := timeLeft(ctx, id)
	if err != nil {
		log.Warn().Err(err).Msg("the allocation's end is unknown, so jobs may start that cannot finish")
	}
	return &Allocation{Nodes: countIn("SLURM_JOB_NUM_NODES"), Cores: countIn("SLURM_CPUS_PER_TASK"), left: left}, nil
}

func countIn(variable string) int {
	count, _ := strconv.Atoi(os.Getenv(variable))
	return max(count, 1)
}

// timeLeft asks, because no variable says it before SLURM 23.02, and a site may grant less than was requested.
func timeLeft(ctx context.Context, id string) (time.Duration, error) {
	output, err := exec.CommandContext(ctx, "squeue", "--noheader", "--format=%L", "--jobs="+id).Output()
	text := strings.TrimSpace(string(output))
	if err != nil {
		return 0, fmt.Errorf("asking squeue: %w", err)
	} else if text == "UNLIMITED" {
		return 0, nil
	}
	return ParseTime(text)
}

// WorkingTime is how long a worker may work, or 0 for ever.
func (a *Allocation) WorkingTime() time.Duration { return a.timeBefore(warning) }

// MeasuringTime is how long workers may work if a bundle is to be written after them, or 0 for ever.
func (a *Allocation) MeasuringTime() time.Duration {
	return a.timeBefore(min(max(a.left/20, warning), longestBundling))
}

func (a *Allocation) timeBefore(reserve time.Duration) time.Duration {
	if a.left == 0 {
		return 0
	}
	return max(a.left-reserve, time.Second)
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
	a, program, log := w.allocation, w.program, w.output
	arguments := []string{"--farm", dir, "--idle-exit", DefaultIdleExit.String()}
	cores := strconv.Itoa(a.Cores)
	// srun does not inherit --cpus-per-task, and a site may have it end all tasks when one ends.
	command := []string{
		"--ntasks=" + strconv.Itoa(a.Nodes), "--ntasks-per-node=1", "--cpus-per-task=" + cores, "--export=ALL", "--kill-on-bad-exit=0", "--wait=0",
		program, "worker", "--slots", cores, "--time-limit", a.MeasuringTime().String(),
	}
	// The other nodes may have less than this one, so the workers look for themselves where SLURM has set no size.
	if granted := cmp.Or(os.Getenv("SLURM_MEM_PER_NODE"), os.Getenv("SLURM_MEM_PER_CPU"), "0"); granted != "0" {
		available := proc.AvailableMemory()
		command = append(command, "--memory", fmt.Sprintf("%dMB", max(available-coordinatorMemory, available/2)>>20))
	}
	srun := exec.CommandContext(ctx, "srun", append(command, arguments...)...)
	srun.Stdout, srun.Stderr, srun.WaitDelay = log, log, stopPatience
	srun.Cancel = func() error { return srun.Process.Signal(syscall.SIGUSR1) } // srun would turn SIGTERM into SIGKILL.
	if err := srun.Run(); err != nil && ctx.Err() == nil {
		return fmt.Errorf("running workers with srun: %w", err)
	}
	return nil
}
