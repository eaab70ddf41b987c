package slurm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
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

// ownedOptions are those by which the pool finds and counts its workers.
var ownedOptions = []string{"--array", "-a", "--job-name", "-J", "--clusters", "-M", "--nodes", "-N", "--requeue", "--wait", "-W"}

// PoolOptions say how many workers a [Pool] may have, and of what kind.
type PoolOptions struct {
	// Request.Workers is the most at a time, queued or running. Its sizes are the least that a worker gets.
	Request Request
	// CoreHours is the most that all workers of the farm's pool may ever cost.
	CoreHours float64
	// IdleExit is how long workers stay, queued or running, when they are not needed. 0 means [DefaultIdleExit].
	IdleExit time.Duration
	// Dir is the farm's folder, as an absolute path that the nodes can see.
	Dir string
	Log zerolog.Logger
}

// Pool keeps SLURM workers going while a farm's jobs wait.
type Pool struct {
	PoolOptions
	// name is that of its jobs. It finds them by that, also those that a killed coordinator left.
	name    string
	account *account
	// listed is when SLURM was last asked.
	listed time.Time
	// busyJobs holds the SLURM jobs whose workers have been seen at work since then.
	busyJobs map[string]bool
	// backoffs holds the sizes whose workers have failed.
	backoffs map[size]backoff
	// revisions are those that had not ended at the last look, and lastActive is when there last was one.
	revisions  []string
	lastActive time.Time
	// problem is the last thing that went wrong, until a worker takes a job or none is needed.
	problem error
}

type backoff struct {
	pause time.Duration
	until time.Time
}

// NewPool checks the options. It asks nothing of SLURM yet.
func NewPool(options PoolOptions) (*Pool, error) {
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
	p := &Pool{PoolOptions: options, name: jobName("workers of " + options.Dir), busyJobs: map[string]bool{}, backoffs: map[size]backoff{}}
	_, err := p.job(options.Request)
	if err != nil {
		return nil, err
	}
	_, err = exec.LookPath("sbatch")
	if err != nil {
		return nil, usage.Errorf("workers cannot be started on SLURM from this machine: %w", err)
	}
	return p, nil
}

func (p *Pool) job(r Request) (*Job, error) {
	// A requeued job would start its clock again.
	r.Extra = append(slices.Clone(r.Extra), "--job-name="+p.name, "--no-requeue")
	return Workers(r, filepath.Join(p.Dir, queue.AccessFile), p.IdleExit)
}

// Run keeps workers going for a farm until the context ends, and then cancels them all.
// showProblem is told why waiting jobs get no workers, and nil otherwise.
func (p *Pool) Run(ctx context.Context, f *farm.Farm, showProblem func(error)) error {
	err := CheckAccess(p.Dir, p.Dir)
	if err != nil {
		return err
	}
	p.account, err = readAccount(filepath.Join(p.Dir, accountFile))
	if err != nil {
		return err
	}
	p.Log.Info().Msgf("keeping up to %d SLURM workers, named %s; %.2f of %g core-hours are spent", p.Request.Workers, p.name, p.account.used(), p.CoreHours)
	p.lastActive = time.Now()
	for ctx.Err() == nil {
		status, err := f.Status(ctx, "")
		if err == nil {
			p.warn(p.round(ctx, status, time.Now()))
			showProblem(p.problem)
		}
		select {
		case <-ctx.Done():
		case <-time.After(lookInterval):
		}
	}
	return p.releaseAll(ctx)
}

// warn logs a lasting problem only once.
func (p *Pool) warn(problem error) {
	if problem == nil {
		return
	}
	if p.problem == nil || problem.Error() != p.problem.Error() {
		p.Log.Warn().Msg(problem.Error())
	}
	p.problem = problem
}

// round brings SLURM's jobs into line with one status of the farm.
func (p *Pool) round(ctx context.Context, status farm.Status, now time.Time) error {
	// An sbatch that was interrupted might leave a job that nobody cancels.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestPatience)
	defer cancel()
	demands := p.observe(status, now)
	if len(demands) == 0 {
		p.problem = nil
	}
	idle := len(demands) == 0 && len(p.account.live(anyTask)) == 0 && !p.listed.IsZero()
	if idle || now.Sub(p.listed) < listInterval {
		return nil
	}
	err := p.list(ctx, now)
	if err != nil {
		return err
	}
	err = p.release(ctx, now)
	for _, d := range demands {
		err = errors.Join(err, p.supply(ctx, d, now))
	}
	return err
}

// observe notes which workers and sweeps are at work, and returns the workers that are wanted.
func (p *Pool) observe(status farm.Status, now time.Time) []demand {
	var revisions []string
	for _, sweep := range status.Sweeps {
		if sweep.Ended() {
			continue
		}
		revision := fmt.Sprint(sweep.Name, " ", sweep.Revision)
		revisions, p.lastActive = append(revisions, revision), now
		if !slices.Contains(p.revisions, revision) {
			p.startAfresh()
		}
	}
	p.revisions = revisions
	least := p.Request.sizeFor(farm.Waiting{})
	demands := p.Request.demands(status, cmp.Or(p.noteBusy(status.Workers), least))
	// Without any worker, all jobs are one group. If the largest of them cannot be served, the others still can.
	if status.WorkerCount == 0 && len(p.backoffs) > 0 && len(demands) > 0 && !slices.ContainsFunc(demands, func(d demand) bool { return d.size == least }) {
		demands = append(demands, demand{size: least, workers: 1, leastTime: timeMargin})
	}
	for _, t := range p.account.Tasks {
		if slices.ContainsFunc(demands, func(d demand) bool { return t.Size.covers(d.size) }) {
			t.needed = now
		}
	}
	return demands
}

// startAfresh ends the pauses when a sweep arrives. Workers that were of no use to the others may be to this one.
func (p *Pool) startAfresh() {
	clear(p.backoffs)
	if len(p.account.live(anyTask)) == 0 {
		p.listed = time.Time{}
	}
}

// noteBusy returns the size of the largest of its workers that have jobs, or zero.
func (p *Pool) noteBusy(workers []farm.WorkerStatus) (largest size) {
	busy := map[string]bool{}
	for _, connected := range workers {
		if connected.Running > 0 && connected.SlurmJob != "" {
			busy[connected.SlurmJob] = true
		}
	}
	maps.Copy(p.busyJobs, busy)
	for _, t := range p.account.Tasks {
		if t.State != pending && busy[t.JobID] && t.Size.covers(largest) {
			largest = t.Size
		}
	}
	return largest
}

// list brings the account up to date, and backs off from the sizes whose workers ended in vain.
func (p *Pool) list(ctx context.Context, now time.Time) error {
	p.listed = now
	listed, err := listTasks(ctx, p.name)
	if err != nil {
		return fmt.Errorf("no worker is started until SLURM answers: %w", err)
	}
	ended := p.account.update(listed, now)
	for _, t := range p.account.Tasks {
		if t.State != pending && p.busyJobs[t.JobID] && !t.Worked {
			t.Worked, p.problem = true, nil
			delete(p.backoffs, t.Size)
		}
	}
	clear(p.busyJobs)
	for _, t := range ended {
		if !t.Worked && !t.Released && t.needed.Equal(now) {
			p.backOff(t.Size, now, "a SLURM worker ended without taking a job: see `solverfarm slurm errors`")
		}
	}
	return p.save()
}

func (p *Pool) save() error { return p.account.write(filepath.Join(p.Dir, accountFile)) }

// backOff doubles the pause before the next worker of a size. Workers that fail during a pause count as one.
func (p *Pool) backOff(s size, now time.Time, why string) {
	last := p.backoffs[s]
	if now.Before(last.until) {
		return
	}
	pause := min(max(2*last.pause, firstBackoff), longestBackoff)
	p.backoffs[s] = backoff{pause: pause, until: now.Add(pause)}
	p.warn(fmt.Errorf("%s. The next attempt follows a pause of %v", why, pause))
}

// release cancels the workers that are not needed, cannot start, or are beyond the cap.
func (p *Pool) release(ctx context.Context, now time.Time) error {
	all := p.account.used() >= p.CoreHours || now.Sub(p.lastActive) > p.IdleExit
	ids := p.account.live(func(t *task) bool {
		unneeded := t.State == pending && now.Sub(t.needed) > p.IdleExit
		return all || unneeded || t.hopeless()
	})
	if len(ids) == 0 {
		return nil
	}
	for _, id := range ids {
		t := p.account.Tasks[id]
		t.Released = true
		if t.hopeless() {
			p.backOff(t.Size, now, "SLURM cannot run such a worker: "+t.Reason)
		}
	}
	p.Log.Info().Int("workers", len(ids)).Msg("releasing SLURM workers")
	_, err := ask(ctx, "scancel", ids...)
	return errors.Join(err, p.list(ctx, now))
}

// supply submits what is missing of a demand, within the limits.
func (p *Pool) supply(ctx context.Context, d demand, now time.Time) error {
	coming := p.account.live(func(t *task) bool { return t.Size.covers(d.size) && !t.Worked })
	if failed, found := p.backoffs[d.size]; found {
		if now.Before(failed.until) {
			return nil
		}
		d.workers = 1 // It has to work before more are risked.
	}
	r := p.Request
	r.Workers = min(d.workers-len(coming), r.Workers-len(p.account.live(anyTask)), largestArray)
	if r.Workers <= 0 {
		return nil
	}
	r.Cores, r.leastMemory = d.size.Cores, d.size.Memory
	r.Workers, r.Time = d.afford(r.Workers, p.CoreHours-p.account.committed())
	if r.Workers > 0 {
		return p.submit(ctx, r, d.size, now)
	}
	if len(p.account.live(anyTask)) > 0 { // They may leave some of their time over.
		return nil
	}
	return fmt.Errorf("jobs are waiting, but %.2f of the %g core-hours are spent: start the coordinator with a higher cap", p.account.used(), p.CoreHours)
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

func (p *Pool) submit(ctx context.Context, r Request, s size, now time.Time) error {
	job, err := p.job(r)
	if err != nil {
		return err
	}
	var said strings.Builder
	id, err := job.Submit(ctx, &said)
	if err != nil {
		p.backOff(s, now, fmt.Sprintf("%v: %s", err, strings.TrimSpace(said.String())))
		return nil
	}
	for i := range r.Workers {
		p.account.Tasks[fmt.Sprintf("%s_%d", id, i)] = &task{listing: listing{State: pending, CPUs: r.Cores, Limit: r.Time}, Size: s, Seen: now, needed: now}
	}
	p.Log.Info().Str("job", id).Int("workers", r.Workers).Int("cores", r.Cores).Str("memory", humanize.IBytes(uint64(s.Memory))).
		Stringer("time", r.Time).Msg("asked SLURM for workers")
	return p.save()
}

// releaseAll cancels every worker, and waits a little for them to deliver their results.
func (p *Pool) releaseAll(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestPatience)
	defer cancel()
	_, err := ask(ctx, "scancel", ownJobs(), "--name="+p.name)
	if err != nil {
		return fmt.Errorf("the SLURM workers were not released, so end them with `scancel --name=%s`: %w", p.name, err)
	}
	deadline := time.Now().Add(stopPatience)
	for {
		err = p.list(ctx, time.Now())
		if err != nil || len(p.account.live(anyTask)) == 0 || time.Now().After(deadline) {
			return err
		}
		time.Sleep(lookInterval)
	}
}
