package slurm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/solverfarm/solverfarm/internal/lazy"
	"github.com/solverfarm/solverfarm/internal/secret"
)

// accountFile, in the farm's folder, keeps the account from one coordinator to the next.
const accountFile = "slurm.json"

// account is the record of the workers that a farm's coordinators have started, and of what they cost.
type account struct {
	// Spent is the core-hours of the tasks that SLURM no longer lists.
	Spent float64 `json:"spent_core_hours"`
	// Tasks are named as squeue names them, such as 41_0.
	Tasks map[string]*task `json:"tasks"`
}

// task is one worker's job in SLURM.
type task struct {
	listing
	// Size is zero for a task that was submitted just before its coordinator was killed.
	Size size `json:"size"`
	// Seen is when SLURM last listed it.
	Seen time.Time `json:"seen"`
	// Worked says that it has been seen with a job of the farm.
	Worked bool `json:"worked"`
	// Released says that it was cancelled because it was no longer needed.
	Released bool `json:"released"`
	// needed is when jobs last waited for a worker like it.
	needed time.Time
}

// listing is what squeue says of a task.
type listing struct {
	// JobID is the one that the worker knows.
	JobID  string `json:"job_id"`
	State  string `json:"state"`
	Reason string `json:"reason"`
	// CPUs can be more than were asked for, for example on a node that is not shared.
	CPUs    int           `json:"cpus"`
	Elapsed time.Duration `json:"elapsed_nanos"`
	Limit   time.Duration `json:"limit_nanos"`
}

const pending = "PENDING"

var endStates = []string{"BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED", "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "REVOKED", "TIMEOUT"}

func (l listing) ended() bool { return slices.Contains(endStates, l.State) }

// hopeless reports whether SLURM has queued the task although its partition can never run it.
func (l listing) hopeless() bool {
	return l.State == pending && slices.Contains([]string{"PartitionTimeLimit", "PartitionNodeLimit", "PartitionConfig", "BadConstraints"}, l.Reason)
}

func (l listing) coreHours(duration time.Duration) float64 { return float64(l.CPUs) * duration.Hours() }

func readAccount(path string) (*account, error) {
	a := &account{}
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, a)
	}
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("the core-hours spent so far cannot be read from %s (remove that file to count from zero): %w", path, err)
	}
	if a.Tasks == nil {
		a.Tasks = map[string]*task{}
	}
	return a, nil
}

func (a *account) write(path string) error {
	data, err := json.MarshalIndent(a, "", "  ")
	if err != nil {
		return err
	}
	return secret.Write(path, append(data, '\n'))
}

// used returns the core-hours spent so far.
func (a *account) used() float64 {
	total := a.Spent
	for _, t := range a.Tasks {
		total += t.coreHours(t.Elapsed)
	}
	return total
}

// committed returns the core-hours spent if every task runs to its limit.
func (a *account) committed() float64 {
	total := a.used()
	for _, t := range a.Tasks {
		if !t.ended() {
			total += t.coreHours(max(t.Limit-t.Elapsed, 0))
		}
	}
	return total
}

// live names the tasks that have not ended and for which holds does.
func (a *account) live(holds func(*task) bool) (ids []string) {
	for id, t := range a.Tasks {
		if !t.ended() && holds(t) {
			ids = append(ids, id)
		}
	}
	return ids
}

func anyTask(*task) bool { return true }

// update takes in what SLURM lists now, and returns the tasks that have ended since the last time.
func (a *account) update(listed map[string]listing, now time.Time) (ended []*task) {
	for id, t := range a.Tasks {
		if _, found := listed[id]; found {
			continue
		}
		// SLURM forgets a job soon after its end, so all that is known is the most that it can have cost.
		if !t.ended() {
			t.Elapsed = max(t.Elapsed, min(t.Elapsed+now.Sub(t.Seen), t.Limit))
			ended = append(ended, t)
		}
		a.Spent += t.coreHours(t.Elapsed)
		delete(a.Tasks, id)
	}
	for id, current := range listed {
		t := a.Tasks[id]
		if t == nil {
			t = &task{listing: current}
			a.Tasks[id] = t
		}
		if current.ended() && !t.ended() {
			ended = append(ended, t)
		}
		t.listing, t.Seen = current, now
	}
	return ended
}

var listingLine = lazy.Regexp(`(?m)^(\d+(?:_\d+)?)\|(\d+)\|(\w+)\|(\d+)\|([^|]*)\|([^|]*)\|(.*)$`)

// listTasks asks for the user's jobs of one name, those that have lately ended too.
func listTasks(ctx context.Context, name string) (map[string]listing, error) {
	output, err := ask(ctx, "squeue", "--noheader", "--all", "--array", "--states=all", ownJobs(), "--name="+name, "--format=%i|%A|%T|%C|%M|%l|%r")
	listed := map[string]listing{}
	for _, fields := range listingLine().FindAllStringSubmatch(output, -1) {
		cpus, _ := strconv.Atoi(fields[4])
		listed[fields[1]] = listing{
			JobID: fields[2], State: fields[3], CPUs: cpus, Elapsed: listedTime(fields[5]), Limit: listedTime(fields[6]), Reason: strings.TrimSpace(fields[7]),
		}
	}
	return listed, err
}
