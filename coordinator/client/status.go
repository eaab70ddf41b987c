package client

import (
	"time"

	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/results"
	"github.com/solverfarm/solverfarm/results/bundle"
)

// Farm is a status as `status --json` prints it.
type Farm struct {
	Sweeps []Sweep `json:"sweeps"`
	// Workers holds the first thousand of WorkerCount.
	Workers     []Worker `json:"workers"`
	WorkerCount uint32   `json:"worker_count"`
	Slots       uint32   `json:"slots"`
	// Problems keep the coordinator itself from working.
	Problems []string `json:"problems"`
}

// Sweep describes a latest revision. Done, Failed, Running and Pending add up to Jobs.
type Sweep struct {
	Name    string `json:"name"`
	Jobs    uint32 `json:"jobs"`
	Done    uint32 `json:"done"`
	Failed  uint32 `json:"failed"`
	Running uint32 `json:"running"`
	Pending uint32 `json:"pending"`
	// Flawed counts the done jobs with a run that crashed or was wrong.
	Flawed uint32 `json:"flawed"`
	// Revision is the number of the latest, and so counts them all.
	Revision uint32 `json:"revision"`
	// Owner and Folder say who submitted it, and from where. They are empty for a sweep that an earlier version took.
	Owner  string `json:"owner"`
	Folder string `json:"folder"`
	// Submitted is when the revision was.
	Submitted time.Time `json:"submitted"`
	// Damage says why the ledger cannot be read or written for it.
	Damage string `json:"damage,omitempty"`
	// State is running, waiting, finished, cancelled or damaged.
	State         string  `json:"state"`
	CPUModel      string  `json:"cpu_model"`
	JobsPerSecond float64 `json:"jobs_per_second"`
	// SecondsLeft is 0 if unknown.
	SecondsLeft float64          `json:"seconds_left"`
	Waiting     []Waiting        `json:"waiting"`
	Failures    []bundle.Failure `json:"failures"`
}

// Ended reports whether nothing more will happen to the sweep.
func (s Sweep) Ended() bool { return s.State != "running" && s.State != "waiting" }

// Waiting is jobs that no worker can take.
type Waiting struct {
	Jobs   uint32 `json:"jobs"`
	Reason string `json:"reason"`
	// Cores, Memory and Seconds are the most that one of them needs of a worker.
	Cores   uint32  `json:"cores"`
	Memory  int64   `json:"memory_bytes"`
	Seconds float64 `json:"seconds"`
}

// Worker is a connected worker.
type Worker struct {
	ID       string `json:"id"`
	Host     string `json:"host"`
	CPUModel string `json:"cpu_model"`
	Slots    uint32 `json:"slots"`
	Running  uint32 `json:"running"`
	// Memory is the bytes that its jobs may use together.
	Memory int64 `json:"memory_bytes"`
	// SecondsLeft is 0 without a time limit.
	SecondsLeft float64  `json:"seconds_left"`
	SlurmJob    string   `json:"slurm_job"`
	Refusals    []string `json:"refusals"`
}

// FarmOf converts a status.
func FarmOf(status *farmpb.FarmStatus) Farm {
	farm := Farm{Sweeps: make([]Sweep, 0, len(status.Sweeps)), Workers: []Worker{}, WorkerCount: status.WorkerCount, Slots: status.Slots, Problems: append([]string{}, status.Problems...)}
	for _, sweep := range status.Sweeps {
		farm.Sweeps = append(farm.Sweeps, SweepOf(sweep))
	}
	for _, listed := range status.Workers {
		w := listed.Worker
		farm.Workers = append(farm.Workers, Worker{
			ID: w.Id, Host: w.Host.Name, CPUModel: w.Host.CpuModel, Slots: w.Slots, Running: listed.Running, Memory: w.Memory,
			SecondsLeft: time.Duration(w.LeftNanos).Seconds(), SlurmJob: w.SlurmJob, Refusals: append([]string{}, listed.Refusals...),
		})
	}
	return farm
}

// SweepOf converts a sweep's status.
func SweepOf(status *farmpb.SweepStatus) Sweep {
	p := status.Progress
	sweep := Sweep{
		Name: status.Name, Jobs: p.Jobs, Done: p.Done, Failed: p.Failed, Running: status.Running, Pending: status.Pending(), Flawed: p.Flawed,
		Revision: status.Revision, State: status.State(), CPUModel: p.CpuModel, JobsPerSecond: status.JobsPerSecond,
		SecondsLeft: status.TimeLeft().Seconds(), Waiting: []Waiting{}, Failures: []bundle.Failure{},
	}
	sweep.Owner, sweep.Folder = status.Owner.GetUser(), status.Owner.GetFolder()
	sweep.Submitted, sweep.Damage = time.Unix(status.SubmittedUnix, 0).UTC(), status.Damage
	for _, group := range status.Waiting {
		sweep.Waiting = append(sweep.Waiting, Waiting{group.Jobs, group.Reason, max(group.Cores, 1), group.Memory, time.Duration(group.NeedsNanos).Seconds()})
	}
	for _, failure := range p.Failures {
		sweep.Failures = append(sweep.Failures, results.FailureOf(failure))
	}
	return sweep
}
