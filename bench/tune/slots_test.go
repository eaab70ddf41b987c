package tune_test

import (
	"context"
	"flag"
	"fmt"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/jobs/queue"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
	"github.com/solverfarm/solverfarm/tests/farmtest"
	"github.com/solverfarm/solverfarm/worker"
	"github.com/solverfarm/solverfarm/worker/measure"
)

var sleeping = flag.Duration("sleeping", time.Minute, "the budget of each sleeping slot")

const sleepingSweep = `problem = "sleep"
solvers = ["sleeper"]
runs = 1
timeout = "5s"
[[instances]]
files = "*.in"
[commands.sleeper]
run = ["echo", "123456", "{parameters}", "{instance}"]
objective = '^(\d+)'
`

// A simulatedSlot sleeps for as long as a solver would run, about 0.1 to 1 s by its setting, and obeys the cap.
type simulatedSlot struct {
	mu sync.Mutex
	// searching holds the runs of the search, and not those of the test.
	searching [][2]time.Time
}

func (s *simulatedSlot) Measure(ctx context.Context, batch measure.Batch) ([]measure.Result, error) {
	results, err := farmtest.Sleeper{CPUModel: "sleeper", Sleep: func(context.Context, measure.Batch) {}}.Measure(ctx, batch)
	if err != nil {
		return results, err
	}
	for i, job := range batch.Jobs {
		if job.Experiment == nil { // The test is not part of the search.
			continue
		}
		arguments := strings.Join(job.Experiment.Arguments, " ")
		var x, y float64
		_, err := fmt.Sscan(arguments, &x, &y)
		if err != nil {
			return nil, err
		}
		luck := rand.New(rand.NewPCG(uint64(crc32.ChecksumIEEE([]byte(arguments))), uint64(crc32.ChecksumIEEE(job.Instance.Key))))
		nanos := int64(2e8 * math.Exp(math.Abs(x-0.3)+math.Abs(y-0.6)+0.4*luck.NormFloat64()))
		run := results[i].Record.Cells[0].Runs[0]
		limit, status := (&pluginpb.Run{TimeoutNanos: batch.Sweep.TimeoutNanos, CutoffNanos: job.Experiment.CutoffNanos}).Limit()
		if nanos > limit {
			nanos, run.Status = limit, status
		}
		run.CpuNanos, run.WallNanos = nanos, nanos
		s.sleep(time.Duration(nanos))
	}
	return results, nil
}

func (s *simulatedSlot) sleep(duration time.Duration) {
	started := time.Now()
	time.Sleep(duration)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.searching = append(s.searching, [2]time.Time{started, started.Add(duration)})
}

// busyShare is the share of the slots' time that was slept, between two shares of the way through the search.
func (s *simulatedSlot) busyShare(slots int, from, to float64) float64 {
	first, last := s.searching[0][0], s.searching[len(s.searching)-1][1]
	whole, slept := last.Sub(first).Seconds(), 0.0
	for _, run := range s.searching {
		slept += max(0, min(run[1].Sub(first).Seconds(), to*whole)-max(run[0].Sub(first).Seconds(), from*whole))
	}
	return slept / ((to - from) * whole * float64(slots))
}

// BenchmarkSleepingSlots tunes through a real coordinator and ten workers of ten slots. Target: 90% busy.
func BenchmarkSleepingSlots(b *testing.B) {
	for b.Loop() {
		sleepingSlots(b)
	}
}

func sleepingSlots(b *testing.B) {
	const workers, slotsEach = 10, 10
	f := farmtest.New(b)
	for i := range 150 {
		f.Write(fmt.Sprint(i, ".in"), fmt.Sprint(i))
	}
	f.Write("sweep.toml", sleepingSweep)
	f.Write("parameters.txt", "x '' r (0, 1)\ny '' r (0, 1)\n")
	f.Write("default.txt", "x y\n0.9 0.1\n")
	f.Coordinator()
	slot := &simulatedSlot{}
	options := worker.Options{
		Access: testenv.Sure(queue.ReadAccess(f.Path(".solverfarm/" + queue.AccessFile))), CPUModel: "sleeper", Memory: 64 << 30,
		Measurers: slices.Repeat([]worker.Measurer{slot}, slotsEach), Log: zerolog.Nop(),
	}
	ctx, stop := context.WithCancel(b.Context())
	var running sync.WaitGroup
	for range workers {
		running.Go(func() { testenv.Must(b, worker.Run(ctx, options)) })
	}
	defer running.Wait()
	defer stop()
	before := childrenSeconds(b)
	result := runTune(b, f, "sleeper", 1, workers*slotsEach**sleeping)
	b.ReportMetric(100*(childrenSeconds(b)-before)/result.Spent, "tuner-%")
	b.ReportMetric(100*slot.busyShare(workers*slotsEach, 0, 1), "busy-%")
	b.ReportMetric(100*slot.busyShare(workers*slotsEach, 0.25, 0.75), "busy-in-middle-half-%")
}
