package slurm

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"github.com/solverfarm/solverfarm/internal/lazy"
	"github.com/solverfarm/solverfarm/internal/usage"
)

const (
	// warning is how long before the end the scripts ask for SIGUSR1.
	warning = 30 * time.Second
	// longestBundling is the most time that is kept back for writing a bundle.
	longestBundling = 5 * time.Minute

	perNodeVariable = "SLURM_MEM_PER_NODE"
	perCPUVariable  = "SLURM_MEM_PER_CPU"
)

// Allocation is what SLURM has given to the job that this process is part of.
type Allocation struct {
	// Cores is per node.
	Nodes, Cores int
	// end is zero if it is not known, or if there is none.
	end time.Time
}

// Current describes this process's allocation, at the cost of at most one request to SLURM's controller.
//
// A script that was given to sbatch inside another job has that job's variable for memory beside its own.
// Current removes it from the environment, where workers and srun would find it.
func Current(ctx context.Context, log zerolog.Logger) (*Allocation, error) {
	id := os.Getenv("SLURM_JOB_ID")
	if id == "" {
		return nil, usage.Errorf("this command is for the sbatch scripts, inside a SLURM job")
	}
	a := &Allocation{Nodes: max(numberIn("SLURM_JOB_NUM_NODES"), 1), Cores: max(numberIn("SLURM_CPUS_PER_TASK"), 1)}
	// SLURM sets this from version 23.02 on.
	if end := numberIn("SLURM_JOB_END_TIME"); end > 0 {
		a.end = time.Unix(int64(end), 0)
	}
	if !a.end.IsZero() && (os.Getenv(perNodeVariable) == "" || os.Getenv(perCPUVariable) == "") {
		return a, nil
	}
	job, err := describe(ctx, id)
	if err != nil {
		log.Warn().Err(err).Msg("SLURM did not describe the allocation, so jobs may start that cannot finish in it")
		return a, nil
	}
	if a.end.IsZero() && job.left > 0 {
		a.end = time.Now().Add(job.left)
	}
	return a, os.Unsetenv(job.foreignMemory)
}

func numberIn(variable string) int {
	number, _ := strconv.Atoi(os.Getenv(variable))
	return number
}

// description is what the controller says of a job.
type description struct {
	// left is 0 without a limit. A site may have granted less than was asked for.
	left time.Duration
	// foreignMemory is the variable that SLURM does not set for this job.
	foreignMemory string
}

var jobFields = lazy.Regexp(` RunTime=(\S+) TimeLimit=(\S+) .*? MinMemory(Node|CPU)=`)

func describe(ctx context.Context, id string) (description, error) {
	output, err := ask(ctx, "scontrol", "--oneliner", "show", "job", id)
	if err != nil {
		return description{}, err
	}
	// The last task of an array has the array's id, under which all its tasks are listed.
	for line := range strings.Lines(output) {
		if fields := jobFields().FindStringSubmatch(line); fields != nil && strings.HasPrefix(line, "JobId="+id+" ") {
			return describeFields(fields[1], fields[2], fields[3]), nil
		}
	}
	return description{}, errors.New("scontrol does not show the job " + id)
}

func describeFields(runTime, timeLimit, memoryUnit string) description {
	job := description{foreignMemory: perCPUVariable}
	if memoryUnit == "CPU" {
		job.foreignMemory = perNodeVariable
	}
	if limit := listedTime(timeLimit); limit > 0 {
		job.left = max(limit-listedTime(runTime), time.Second)
	}
	return job
}

// WorkingTime is how long a worker may work from now on, or 0 for ever.
func (a *Allocation) WorkingTime() time.Duration { return a.timeBefore(warning) }

// measuringTime is how long workers may work from now on if a bundle is to be written after them, or 0 for ever.
func (a *Allocation) measuringTime() time.Duration {
	return a.timeBefore(min(max(time.Until(a.end)/20, warning), longestBundling))
}

func (a *Allocation) timeBefore(reserve time.Duration) time.Duration {
	if a.end.IsZero() {
		return 0
	}
	return max(time.Until(a.end)-reserve, time.Second).Round(time.Second)
}

// grantsMemory reports whether SLURM has set a size. 0 stands for all of a node.
func grantsMemory() bool { return cmp.Or(numberIn(perNodeVariable), numberIn(perCPUVariable)) > 0 }
