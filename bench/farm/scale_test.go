package farm

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/solverfarm/solverfarm/coordinator/client"
	"github.com/solverfarm/solverfarm/internal/proc"
	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/jobs/queue"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/tests/farmtest"
	"github.com/solverfarm/solverfarm/worker"
	"github.com/solverfarm/solverfarm/worker/measure"
)

func access(b *testing.B, f *farmtest.Farm) *queue.Access {
	access, err := queue.ReadAccess(f.Path(".solverfarm/" + queue.AccessFile))
	testenv.Must(b, err)
	return access
}

// BenchmarkLargeSweep runs tiny jobs through a coordinator and a worker. Every job has its own
// parameter set, which is the most to plan and to remember. Targets, for a million: accepted in
// 2 s, heap under 200 MB, a rate that does not fall, 1.5 KB of disk a job, status within 100 ms.
func BenchmarkLargeSweep(b *testing.B) {
	for _, jobs := range []int{50_000, 1_000_000} {
		b.Run(strconv.Itoa(jobs), func(b *testing.B) {
			for b.Loop() {
				largeSweep(b, jobs)
			}
		})
	}
}

func largeSweep(b *testing.B, jobs int) {
	f := farmtest.New(b)
	f.Write("large.toml", tinySweep(jobs, 1))
	serve := f.Command("coordinator")
	serve.Env = append(serve.Env, "GODEBUG=gctrace=1")
	coordinator := f.Launch(serve)
	coordinator.AwaitLog("the coordinator is ready")

	started := time.Now()
	f.Expect(0, "submit", "large.toml")
	b.ReportMetric(time.Since(started).Seconds(), "submit-s")

	cpuBefore := proc.CPUTimeOf(coordinator.Pid())
	measuring := f.Start("worker")
	follow(b, f, jobs)
	b.ReportMetric(float64((proc.CPUTimeOf(coordinator.Pid())-cpuBefore).Microseconds())/float64(jobs), "coordinator-µs/job")
	measuring.Signal(syscall.SIGTERM)
	ledger, err := os.Stat(f.Path(".solverfarm/ledger.db"))
	testenv.Must(b, err)
	b.ReportMetric(float64(ledger.Size())/float64(jobs), "disk-B/job")

	started = time.Now()
	pull := f.Command("pull", "large", "--json")
	summary, err := pull.Output()
	testenv.Must(b, err)
	if !regexp.MustCompile(fmt.Sprintf(`"run_counts": {\s*"ok": %d\s*}`, 20*jobs)).Match(summary) {
		b.Fatalf("the bundle is not whole:\n%s", summary)
	}
	b.ReportMetric(time.Since(started).Seconds(), "pull-s")
	b.ReportMetric(float64(pull.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1024, "pull-MB")

	var heap float64
	for _, collection := range regexp.MustCompile(`\d+->(\d+)->\d+ MB`).FindAllStringSubmatch(coordinator.Log(), -1) {
		peak, _ := strconv.ParseFloat(collection[1], 64)
		heap = max(heap, peak)
	}
	b.ReportMetric(heap, "peak-heap-MB")
}

// follow waits for the end, timing status and the first and last fifth of the jobs.
func follow(b *testing.B, f *farmtest.Farm, jobs int) {
	farm, err := client.Connect(b.Context(), access(b, f))
	testenv.Must(b, err)
	defer farm.Close()
	fifths := []time.Time{time.Now()}
	var calls, commands []float64
	for poll := 0; len(fifths) <= 5; poll++ {
		time.Sleep(100 * time.Millisecond)
		asked := time.Now()
		var status *farmpb.FarmStatus
		status, err = farm.Status(b.Context(), "large")
		testenv.Must(b, err)
		calls = append(calls, time.Since(asked).Seconds()*1e3)
		if 5*int(status.Sweeps[0].Progress.Done) >= len(fifths)*jobs {
			fifths = append(fifths, time.Now())
		}
		if poll%50 == 25 {
			asked = time.Now()
			f.Expect(0, "status", "large")
			commands = append(commands, time.Since(asked).Seconds()*1e3)
		}
	}
	b.ReportMetric(float64(jobs)/5/fifths[1].Sub(fifths[0]).Seconds(), "first-fifth-jobs/s")
	b.ReportMetric(float64(jobs)/5/fifths[5].Sub(fifths[4]).Seconds(), "last-fifth-jobs/s")
	b.ReportMetric(slices.Max(calls), "status-call-max-ms")
	b.ReportMetric(testenv.Median(commands), "status-command-median-ms")
	b.ReportMetric(slices.Max(commands), "status-command-max-ms")
}

// BenchmarkManySlots has real workers on real connections sleep through one-second jobs. Target: 2,000 slots 95% busy.
func BenchmarkManySlots(b *testing.B) {
	for _, workers := range []int{125, 2000} {
		b.Run(fmt.Sprintf("%dx%d", workers, 2000/workers), func(b *testing.B) {
			for b.Loop() {
				manySlots(b, workers, 2000/workers)
			}
		})
	}
}

func manySlots(b *testing.B, workers, slots int) {
	const settling, watching = 5 * time.Second, 15 * time.Second
	f := farmtest.New(b)
	f.Write("many.toml", tinySweep(200_000, 10))
	coordinator := f.Coordinator()
	f.Expect(0, "submit", "many.toml")

	var slept atomic.Int64
	sleeper := farmtest.Sleeper{CPUModel: "sleeper", Sleep: func(context.Context, measure.Batch) {
		time.Sleep(time.Second)
		slept.Add(1)
	}}
	ctx, stop := context.WithCancel(b.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	options := worker.Options{
		Access: access(b, f), CPUModel: sleeper.CPUModel, Memory: 64 << 30, Log: zerolog.Nop(),
		Measurers: slices.Repeat([]worker.Measurer{sleeper}, slots),
	}
	for range workers {
		running.Go(func() { testenv.Must(b, worker.Run(ctx, options)) })
		time.Sleep(settling / time.Duration(workers))
	}
	f.Await("many", "every worker joined", func(s client.Sweep) bool { return s.Done > 4000 })
	time.Sleep(settling)
	jobs, cpu, started := slept.Load(), proc.CPUTimeOf(coordinator.Pid()), time.Now()
	time.Sleep(watching)
	jobs, cpu = slept.Load()-jobs, proc.CPUTimeOf(coordinator.Pid())-cpu
	b.ReportMetric(100*float64(jobs)/time.Since(started).Seconds()/float64(workers*slots), "busy-%")
	b.ReportMetric(float64(cpu.Microseconds())/float64(jobs), "coordinator-µs/job")
	b.ReportMetric(float64(proc.Memory(coordinator.Pid()))/1e6, "coordinator-MB")
	if behind := slept.Load() - int64(f.Status("many").Done); behind > 4000 {
		b.Errorf("the ledger is %d jobs behind", behind)
	}
}
