package slurm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/rs/zerolog"

	"github.com/solverfarm/solverfarm/farm"
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/jobs/queue"
)

const (
	// The farm is looked at often. SLURM is shared, so it is asked seldom, and only while there are workers or need for some.
	lookInterval = time.Second
	listInterval = 15 * time.Second
	// requestPatience is how long one round of requests to SLURM may take.
	requestPatience = 2 * time.Minute

	firstBackoff   = 30 * time.Second
	longestBackoff = 30 * time.Minute
	// largestArray is within the limit of nearly all sites.
	largestArray = 1000
)

// ownedOptions are those by which the keeper finds and counts its workers.
var ownedOptions = []string{"--array", "-a", "--job-name", "-J", "--clusters", "-M", "--nodes", "-N", "--requeue", "--wait", "-W"}

// KeeperOptions say how many workers a [Keeper] may have, and of what kind.
type KeeperOptions struct {
	// Request.Workers is the most at a time, queued or running. Its sizes are the least that a worker gets.
	Request Request
	// CoreHours is the most that all workers of the farm's keepers may ever cost.
	CoreHours float64
	// IdleExit is how long workers stay, queued or running, when they are not needed. 0 means [DefaultIdleExit].
	IdleExit time.Duration
	// Dir is the farm's folder, as an absolute path that the nodes can see.
	Dir string
	Log zerolog.Logger
}

// Keeper keeps SLURM workers going while a farm's jobs wait.
type Keeper struct {
	KeeperOptions
	// name is that of its jobs. It finds them by that, also those that a killed coordinator left.
	name    string
	account *account
	listed  time.Time
	// backoffs holds the sizes whose workers have failed.
	backoffs map[size]backoff
	// revisions are those that had not ended at the last look, and lastActive is when there last was one.
	revisions  []string
	lastActive time.Time
	// lastWarning keeps a lasting trouble from filling the log.
	lastWarning string
}

type backoff struct {
	pause time.Duration
	until time.Time
}

// NewKeeper checks the options. It asks nothing of SLURM yet.
func NewKeeper(options KeeperOptions) (*Keeper, error) {
	if !(options.CoreHours > 0) || math.IsInf(options.CoreHours, 0) {
		return nil, usage.Errorf("the cap on core-hours must be a number above 0")
	}
	for _, word := range options.Request.Extra {
		if owned := optionName(word); slices.Contains(ownedOptions, owned) {
			return nil, usage.Errorf("the coordinator cannot keep count of workers that are submitted with %s", owned)
		}
	}
	options.Request.Cores = max(options.Request.Cores, 1)
	options.IdleExit = cmp.Or(options.IdleExit, DefaultIdleExit)
	k := &Keeper{KeeperOptions: options, name: jobName("workers of " + options.Dir), backoffs: map[size]backoff{}}
	_, err := k.job(options.Request)
	if err != nil {
		return nil, err
	}
	_, err = exec.LookPath("sbatch")
	if err != nil {
		return nil, usage.Errorf("workers cannot be started on SLURM from this machine: %w", err)
	}
	return k, nil
}

func (k *Keeper) job(r Request) (*Job, error) {
	// A requeued job would start its clock again.
	r.Extra = append(slices.Clone(r.Extra), "--job-name="+k.name, "--no-requeue")
	return Workers(r, filepath.Join(k.Dir, queue.AccessFile), k.IdleExit)
}

// Run keeps workers going for a farm until the context ends, and then cancels them all.
func (k *Keeper) Run(ctx context.Context, f *farm.Farm) error {
	err := CheckAccess(k.Dir, k.Dir)
	if err != nil {
		return err
	}
	k.account, err = readAccount(filepath.Join(k.Dir, accountFile))
	if err != nil {
		return err
	}
	k.Log.Info().Msgf("keeping up to %d SLURM workers, named %s; %.2f of %g core-hours are spent", k.Request.Workers, k.name, k.account.used(), k.CoreHours)
	k.lastActive = time.Now()
	for ctx.Err() == nil {
		status, err := f.Status(ctx, "")
		if err == nil {
			k.warn(k.round(ctx, status, time.Now()))
		}
		select {
		case <-ctx.Done():
		case <-time.After(lookInterval):
		}
	}
	return k.releaseAll(ctx)
}

func (k *Keeper) warn(trouble error) {
	if trouble != nil && trouble.Error() != k.lastWarning {
		k.lastWarning = trouble.Error()
		k.Log.Warn().Msg(k.lastWarning)
	}
}

// round brings SLURM's jobs into line with one status of the farm.
func (k *Keeper) round(ctx context.Context, status farm.Status, now time.Time) error {
	// An sbatch that was interrupted might leave a job that nobody cancels.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestPatience)
	defer cancel()
	demands := k.observe(status, now)
	idle := len(demands) == 0 && len(k.account.live(anyTask)) == 0 && !k.listed.IsZero()
	if idle || now.Sub(k.listed) < listInterval {
		return nil
	}
	err := k.list(ctx, now)
	if err != nil {
		return err
	}
	err = k.release(ctx, now)
	for _, d := range demands {
		err = errors.Join(err, k.supply(ctx, d, now))
	}
	return err
}

// observe notes which workers and sweeps are at work, and returns the workers that are wanted.
func (k *Keeper) observe(status farm.Status, now time.Time) []demand {
	var revisions []string
	for _, sweep := range status.Sweeps {
		if sweep.Ended() {
			continue
		}
		revision := fmt.Sprint(sweep.Name, " ", sweep.Revision)
		revisions, k.lastActive = append(revisions, revision), now
		if !slices.Contains(k.revisions, revision) {
			clear(k.backoffs) // Workers that were of no use to the other sweeps may be to this one.
		}
	}
	k.revisions = revisions
	least := k.Request.sizeFor(farm.Waiting{})
	demands := k.Request.demands(status, cmp.Or(k.noteBusy(status.Workers), least))
	// Without any worker, all jobs are one group. If the largest of them cannot be served, the others still can.
	if status.WorkerCount == 0 && len(k.backoffs) > 0 && len(demands) > 0 && !slices.ContainsFunc(demands, func(d demand) bool { return d.size == least }) {
		demands = append(demands, demand{size: least, workers: 1, leastTime: timeMargin})
	}
	for _, t := range k.account.Tasks {
		if slices.ContainsFunc(demands, func(d demand) bool { return t.Size.covers(d.size) }) {
			t.needed = now
		}
	}
	return demands
}

// noteBusy returns the size of the largest of its workers that have jobs, or zero.
func (k *Keeper) noteBusy(workers []farm.WorkerStatus) (largest size) {
	busy := map[string]bool{}
	for _, connected := range workers {
		busy[connected.SlurmJob] = connected.Running > 0
	}
	for _, t := range k.account.Tasks {
		if t.State == pending || !busy[t.JobID] {
			continue
		}
		if !t.Worked {
			delete(k.backoffs, t.Size)
		}
		t.Worked = true
		if t.Size.covers(largest) {
			largest = t.Size
		}
	}
	return largest
}

// list brings the account up to date, and backs off from the sizes whose workers ended in vain.
func (k *Keeper) list(ctx context.Context, now time.Time) error {
	k.listed = now
	listed, err := listTasks(ctx, k.name)
	if err != nil {
		return fmt.Errorf("no worker is started until SLURM answers: %w", err)
	}
	for _, t := range k.account.update(listed, now) {
		if !t.Worked && !t.Released && t.needed.Equal(now) {
			k.backOff(t.Size, now, "a worker ended without taking a job; `solverfarm slurm errors` and `solverfarm status` say why")
		}
	}
	return k.save()
}

func (k *Keeper) save() error { return k.account.write(filepath.Join(k.Dir, accountFile)) }

// backOff doubles the pause before the next worker of a size. Workers that fail during a pause count as one.
func (k *Keeper) backOff(s size, now time.Time, why string) {
	last := k.backoffs[s]
	if now.Before(last.until) {
		return
	}
	pause := min(max(2*last.pause, firstBackoff), longestBackoff)
	k.backoffs[s] = backoff{pause: pause, until: now.Add(pause)}
	k.Log.Warn().Msgf("%s. The next attempt is in %v", why, pause)
}

// release cancels the workers that are not needed, cannot start, or are beyond the cap.
func (k *Keeper) release(ctx context.Context, now time.Time) error {
	all := k.account.used() >= k.CoreHours || now.Sub(k.lastActive) > k.IdleExit
	ids := k.account.live(func(t *task) bool {
		unneeded := t.State == pending && now.Sub(t.needed) > k.IdleExit
		return all || unneeded || t.hopeless()
	})
	if len(ids) == 0 {
		return nil
	}
	for _, id := range ids {
		t := k.account.Tasks[id]
		t.Released = true
		if t.hopeless() {
			k.backOff(t.Size, now, "SLURM cannot run such a worker: "+t.Reason)
		}
	}
	k.Log.Info().Int("workers", len(ids)).Msg("releasing SLURM workers")
	_, err := ask(ctx, "scancel", ids...)
	return errors.Join(err, k.list(ctx, now))
}

// supply submits what is missing of a demand, within the limits.
func (k *Keeper) supply(ctx context.Context, d demand, now time.Time) error {
	coming := k.account.live(func(t *task) bool { return t.Size.covers(d.size) && !t.Worked })
	if failed, found := k.backoffs[d.size]; found {
		if now.Before(failed.until) {
			return nil
		}
		d.workers = 1 // It has to work before more are risked.
	}
	r := k.Request
	r.Workers = min(d.workers-len(coming), r.Workers-len(k.account.live(anyTask)), largestArray)
	if r.Workers <= 0 {
		return nil
	}
	r.Cores, r.leastMemory = d.size.Cores, d.size.Memory
	r.Workers, r.Time = d.afford(r.Workers, k.CoreHours-k.account.committed())
	if r.Workers > 0 {
		return k.submit(ctx, r, d.size, now)
	}
	if len(k.account.live(anyTask)) > 0 { // They may leave some of their time over.
		return nil
	}
	return fmt.Errorf("jobs are waiting, but %.2f of the %g core-hours are spent: start the coordinator with a higher cap", k.account.used(), k.CoreHours)
}

// afford returns how many of the workers some core-hours pay for, and for how long. The last one may get less time.
func (d demand) afford(workers int, coreHours float64) (int, time.Duration) {
	hours := coreHours / float64(d.size.Cores)
	if whole := hours / d.size.Time.Hours(); whole >= 1 {
		return int(min(whole, float64(workers))), d.size.Time
	}
	rest := time.Duration(hours * float64(time.Hour)).Truncate(time.Minute)
	if rest < d.leastTime {
		return 0, 0
	}
	return 1, rest
}

func (k *Keeper) submit(ctx context.Context, r Request, s size, now time.Time) error {
	job, err := k.job(r)
	if err != nil {
		return err
	}
	var said strings.Builder
	id, err := job.Submit(ctx, &said)
	if err != nil {
		k.backOff(s, now, fmt.Sprintf("%v: %s", err, strings.TrimSpace(said.String())))
		return nil
	}
	for i := range r.Workers {
		k.account.Tasks[fmt.Sprintf("%s_%d", id, i)] = &task{listing: listing{State: pending, CPUs: r.Cores, Limit: r.Time}, Size: s, Seen: now, needed: now}
	}
	k.Log.Info().Str("job", id).Int("workers", r.Workers).Int("cores", r.Cores).Str("memory", humanize.IBytes(uint64(s.Memory))).
		Stringer("time", r.Time).Msg("asked SLURM for workers")
	return k.save()
}

// releaseAll cancels every worker, and waits a little for them to deliver their results.
func (k *Keeper) releaseAll(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestPatience)
	defer cancel()
	_, err := ask(ctx, "scancel", ownJobs(), "--name="+k.name)
	if err != nil {
		return fmt.Errorf("the SLURM workers were not released, which `scancel --name=%s` does: %w", k.name, err)
	}
	deadline := time.Now().Add(stopPatience)
	for {
		err = k.list(ctx, time.Now())
		if err != nil || len(k.account.live(anyTask)) == 0 || time.Now().After(deadline) {
			return err
		}
		time.Sleep(lookInterval)
	}
}
