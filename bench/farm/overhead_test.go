// Package farm measures what the farm itself costs, and how true its clock is.
package farm

import (
	"fmt"
	"math"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/solverfarm/solverfarm/internal/proc"
	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/tests/farmtest"
)

func TestMain(m *testing.M) { farmtest.Main(m) }

// tinySweep has jobs of 20 runs on graphs of 24 nodes.
func tinySweep(jobs, repetitions int) string {
	return fmt.Sprintf(`problem = "maxflow"
solvers = ["hipr", "pseudoflow", "par", "p2r"]
[[instances]]
generator = "rmf"
repetitions = %d
params = { a = 2, b = 6, c1 = 1, c2 = "1001..%d" }
`, repetitions, 1000+jobs/repetitions)
}

// BenchmarkTinyJobs compares `run`, from start to written bundle, with xargs. Target: 20 times its rate.
func BenchmarkTinyJobs(b *testing.B) {
	const jobs, processes = 20_000, 4_000
	for b.Loop() {
		f := farmtest.New(b)
		f.Write("tiny.toml", tinySweep(jobs, 10))
		xargs := exec.Command(testenv.Tool(b, "xargs"), "-P2", "-n1", "/bin/true")
		xargs.Stdin = strings.NewReader(strings.Repeat("x\n", processes))
		started := time.Now()
		if err := xargs.Run(); err != nil {
			b.Fatal(err)
		}
		theirs := processes / time.Since(started).Seconds()

		started = time.Now()
		f.Expect(0, "run", "tiny.toml", "--slots", "2")
		took := time.Since(started).Seconds()
		ours := float64(f.Read("tiny.bundle").RunCounts["ok"]) / took
		b.ReportMetric(ours, "runs/s")
		b.ReportMetric(theirs, "xargs/s")
		b.ReportMetric(ours/theirs, "x-xargs")
	}
}

func times(bundle *farmtest.Bundle) (seconds []float64) {
	for _, run := range bundle.RunLines {
		seconds = append(seconds, run.Number("cpu_seconds"))
	}
	return seconds
}

// BenchmarkFloor reads the clock around a solver that does nothing. Target: under 2 µs.
func BenchmarkFloor(b *testing.B) {
	for b.Loop() {
		f := farmtest.New(b)
		f.WriteToySweep("floor", `solvers = ["nothing"]`, farmtest.Numbers(`n = "1..2000"`))
		readings, total := times(f.Run(0, "floor")), 0.0
		for _, reading := range readings {
			total += reading
		}
		b.ReportMetric(testenv.Median(readings)*1e6, "median-µs")
		b.ReportMetric(total/float64(len(readings))*1e6, "mean-µs")
	}
}

// BenchmarkSpin reads a known CPU time, alone and with a competitor on every core. Target: within 2%.
func BenchmarkSpin(b *testing.B) {
	for _, competing := range []bool{false, true} {
		for _, millis := range []float64{1, 50} {
			b.Run(fmt.Sprintf("competing=%v/%vms", competing, millis), func(b *testing.B) {
				f := farmtest.New(b)
				f.WriteToySweep("spin", `solvers = ["spin"]`, farmtest.Numbers(fmt.Sprintf(`n = "1..%v", millis = %v`, 300/millis, millis)))
				if cpus, _ := proc.AllowedCPUs(); competing {
					for _, cpu := range cpus {
						f.Launch(exec.Command(testenv.Tool(b, "taskset"), "-c", strconv.Itoa(cpu), "sh", "-c", "while :; do :; done"))
					}
				}
				for b.Loop() {
					var errors []float64
					var cpu, wall float64
					for _, run := range f.Run(0, "spin").RunLines {
						errors = append(errors, 100*math.Abs(run.Number("cpu_seconds")*1e3/millis-1))
						cpu, wall = cpu+run.Number("cpu_seconds"), wall+run.Number("wall_seconds")
					}
					b.ReportMetric(testenv.Median(errors), "median-error-%")
					b.ReportMetric(100*(cpu*1e3/millis/float64(len(errors))-1), "mean-error-%")
					b.ReportMetric(wall/cpu, "wall/cpu")
				}
			})
		}
	}
}

// BenchmarkFifthRun compares the fifth run with the first, as a geometric mean over small instances. Target: within 5%.
func BenchmarkFifthRun(b *testing.B) {
	for _, params := range []string{"a = 2, b = 6", "a = 4, b = 4", "a = 5, b = 8", "a = 8, b = 16"} {
		b.Run(strings.ReplaceAll(params, " ", ""), func(b *testing.B) {
			for b.Loop() {
				f := farmtest.New(b)
				f.Write("small.toml", `problem = "maxflow"
solvers = ["hipr", "pseudoflow"]
[[instances]]
generator = "rmf"
repetitions = 2000
params = { c1 = 1, c2 = 10000, `+params+` }`)
				bundle, logs := f.Run(0, "small"), map[string]float64{}
				for _, run := range bundle.RunLines {
					logs[run["run"]] += math.Log(run.Number("cpu_seconds")) / float64(len(bundle.RunLines)/5)
				}
				b.ReportMetric(math.Exp(logs["1"])*1e6, "first-µs")
				b.ReportMetric(math.Exp(logs["5"]-logs["1"]), "fifth/first")
			}
		})
	}
}
