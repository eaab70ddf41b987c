package farm

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/solverfarm/solverfarm/coordinator"
	"github.com/solverfarm/solverfarm/coordinator/client"
	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/jobs"
	"github.com/solverfarm/solverfarm/jobs/queue"
	"github.com/solverfarm/solverfarm/jobs/sweep"
	"github.com/solverfarm/solverfarm/plugins"
	"github.com/solverfarm/solverfarm/plugins/builtin"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/tests/farmtest"
	"github.com/solverfarm/solverfarm/worker"
	"github.com/solverfarm/solverfarm/worker/measure"
)

// cluster is a farm through its Go interfaces, with more slots, memory and CPU models than the machine has.
type cluster struct {
	*farmtest.Farm
	t       *testing.T
	access  *queue.Access
	client  *client.Client
	workers sync.WaitGroup
}

func newCluster(t *testing.T) *cluster {
	c := &cluster{Farm: newFarm(t), t: t}
	served, err := coordinator.Start(coordinator.Options{Dir: c.Path(".solverfarm"), Log: zerolog.Nop()})
	c.check(err)
	c.access = served.Access(queue.Full)
	c.client, err = client.Connect(t.Context(), c.access)
	c.check(err)
	t.Cleanup(func() {
		c.workers.Wait()
		c.client.Close()
		c.check(served.Close())
	})
	return c
}

func (c *cluster) check(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

func sized(repetitions int, memory string) string {
	return fmt.Sprintf("[[instances]]\ngenerator = \"rmf\"\nrepetitions = %d\nmemory = %q\nparams = { a = 2, b = 2, c1 = 1, c2 = %[1]d }\n", repetitions, memory)
}

func (c *cluster) load(name, text string) *jobs.Loaded {
	c.Write(name+".toml", "problem = \"maxflow\"\nsolvers = [\"hipr\"]\n"+text)
	spec := testenv.Sure(sweep.Read(c.Path(name + ".toml")))
	sweep, err := jobs.Load(c.t.Context(), spec, plugins.NewService(builtin.Plugin()), jobs.Options{})
	c.check(err)
	return sweep
}

func (c *cluster) submit(sweep *jobs.Loaded) {
	_, err := c.client.Submit(c.t.Context(), sweep, client.Claim{})
	c.check(err)
}

func (c *cluster) start(options worker.Options, sleep func(context.Context, measure.Batch)) (stop func()) {
	options.Access, options.Log, options.Memory = c.access, zerolog.Nop(), max(options.Memory, 1<<30)
	options.Measurers = slices.Repeat([]worker.Measurer{farmtest.Sleeper{CPUModel: options.CPUModel, Sleep: sleep}}, max(options.Slots, 1))
	ctx, stop := context.WithCancel(c.t.Context())
	c.workers.Go(func() { equal(c.t, "the worker's error", worker.Run(ctx, options), nil) })
	return stop
}

func briefly(context.Context, measure.Batch) { time.Sleep(5 * time.Millisecond) }

func TestWorkerStartsOnlyWhatFits(t *testing.T) {
	c := newCluster(t)
	c.submit(c.load("small", sized(100_000, "1GB")))
	var mu sync.Mutex
	var promised, most int64
	track := func(_ context.Context, task measure.Batch) {
		mu.Lock()
		promised += task.Reserved
		most = max(most, promised)
		mu.Unlock()
		time.Sleep(time.Duration(50+task.Jobs[0].Lease.Job%7*10) * time.Millisecond)
		mu.Lock()
		promised -= task.Reserved
		mu.Unlock()
	}
	c.start(worker.Options{Slots: 16, Memory: 12 << 30, CPUModel: "x"}, track)
	c.Await("small", "small jobs filled the worker", func(s client.Sweep) bool { return s.Done > 30 })

	// The large jobs are not starved by the endless small ones, and the huge one waits for its worker.
	c.submit(c.load("large", sized(5, "9GB")+sized(1, "64GB")))
	c.Await("large", "the large jobs were done", func(s client.Sweep) bool { return s.Done == 5 })
	c.AwaitReason("large", "they need up to 64 GiB of memory")
	c.start(worker.Options{Memory: 80 << 30, CPUModel: "x"}, briefly)
	c.AwaitEnd("large")
	mu.Lock()
	defer mu.Unlock()
	equal(t, "the most GiB promised at once", most>>30, 10)
}

func TestSweepsShareTimeEvenly(t *testing.T) {
	for _, slots := range []int{1, 4} {
		t.Run(fmt.Sprint(slots), func(t *testing.T) {
			c := newCluster(t)
			lengths := map[string]time.Duration{"quick": 10 * time.Millisecond, "slow": 100 * time.Millisecond}
			c.submit(c.load("slow", sized(100_000, "1MB")))
			var mu sync.Mutex
			used := map[string]time.Duration{}
			c.start(worker.Options{Slots: slots, CPUModel: "x"}, func(_ context.Context, task measure.Batch) {
				started := time.Now()
				time.Sleep(lengths[task.Sweep.Name])
				mu.Lock()
				defer mu.Unlock()
				if task.Sweep.Name == "quick" || used["quick"] > 0 { // From when both are on offer.
					used[task.Sweep.Name] += time.Since(started)
				}
			})
			head := c.Await("slow", "it had a head start", func(s client.Sweep) bool { return int(s.Done) > 30*slots })
			c.submit(c.load("quick", sized(100_000, "1MB")))
			c.Await("quick", "the newcomer had many turns", func(s client.Sweep) bool { return s.Done > 8*head.Done })
			mu.Lock()
			defer mu.Unlock()
			if ratio := float64(used["quick"]) / float64(used["slow"]); ratio < 0.5 || ratio > 2 {
				t.Errorf("the sweeps had %v", used)
			}
		})
	}
}

func TestSweepStaysOnOneCPUModel(t *testing.T) {
	c := newCluster(t)
	stops := map[string]func(){}
	for _, model := range []string{"Alpha 1", "Beta 2"} {
		stops[model] = c.start(worker.Options{CPUModel: model}, briefly)
	}
	models := func(name, top string, repetitions int) []string {
		c.submit(c.load(name, top+sized(repetitions, "1MB")))
		c.AwaitEnd(name)
		return slices.Sorted(slices.Values(c.Pull(name).CPUModels()))
	}
	first := models("default", "", 400)
	equal(t, "models by default", len(first), 1)
	equal(t, "the named model", fmt.Sprint(models("named", "cpu = \"beta\"\n", 50)), "[Beta 2]")
	equal(t, "models under any", len(models("any", "cpu = \"any\"\n", 1200)), 2)
	receipt, err := c.client.Plan(t.Context(), c.load("any", sized(1200, "1MB")))
	if err != nil || receipt.NewJobs == 0 || receipt.NewJobs == 1200 {
		t.Errorf("going back to one model should keep that model's rows: %v, %v", receipt, err)
	}

	stops[first[0]]()
	farmtest.Eventually(t, "the worker left", func() bool {
		status, err := c.client.Status(t.Context(), "")
		return err == nil && status.WorkerCount == 1
	})
	c.submit(c.load("default", sized(400, "1MB")+sized(1, "1MB")))
	c.AwaitReason("default", "no worker has the sweep's CPU model")
}

func TestWorkerStartsNothingThatItCannotFinish(t *testing.T) {
	c := newCluster(t)
	c.submit(c.load("slow", sized(50, "1MB")))
	c.start(worker.Options{CPUModel: "x", TimeLimit: 9 * time.Second}, func(ctx context.Context, _ measure.Batch) {
		select {
		case <-time.After(5 * time.Second):
		case <-ctx.Done():
			t.Error("a job was cut off")
		}
	})
	equal(t, "jobs done", c.AwaitReason("slow", "more than any worker has left").Done, 1)
}

func TestAnotherVersionOfABuiltinIsLeftToOthers(t *testing.T) {
	c := newCluster(t)
	sweep := c.load("newer", sized(1, "1MB"))
	sweep.Sweep.Columns[0] = &farmpb.Column{Name: "hipr", Solver: "hipr", Version: "from a later commit"}
	c.submit(sweep)
	c.Start("worker", "--slots", "1")
	c.AwaitReason("newer", "another version of the built-in solver hipr")
}
