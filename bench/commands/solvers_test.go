// Package commands times solverfarm's own commands, and measures what the farm costs a solver that is a command.
package commands

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/solverfarm/solverfarm/internal/proc"
	"github.com/solverfarm/solverfarm/internal/testenv"
)

// BenchmarkRate runs /bin/true on two cores. The farm's time is that of the whole command,
// from starting its queue to writing the bundle, with the default five runs an instance.
func BenchmarkRate(b *testing.B) {
	for _, runs := range []int{2500, 10_000} {
		b.Run(strconv.Itoa(runs), func(b *testing.B) { rate(b, runs) })
	}
}

func rate(b *testing.B, runs int) {
	const parallelRuns = 200
	farm, xargs, parallel := testenv.Binary(b), testenv.Tool(b, "xargs"), testenv.Tool(b, "parallel")
	var overXargs, overParallel, rates []float64
	for b.Loop() {
		xargsRate := float64(runs) / timeTasks(b, runs, xargs, "-P2", "-n1", "/bin/true")
		elapsed, _ := sweep(b, farm, 2, runs/5, 5, "", "/bin/true")
		parallelRate := parallelRuns / timeTasks(b, parallelRuns, parallel, "-j2", "--joblog", filepath.Join(b.TempDir(), "log"), "/bin/true")
		rate := float64(runs) / elapsed.Seconds()
		b.Logf("runs a second: farm %.0f, xargs %.0f, parallel %.0f", rate, xargsRate, parallelRate)
		rates, overXargs, overParallel = append(rates, rate), append(overXargs, rate/xargsRate), append(overParallel, rate/parallelRate)
	}
	b.ReportMetric(testenv.Median(rates), "runs/s")
	report(b, "x-xargs", testenv.Median(overXargs), testenv.Median(overXargs) >= 0.85)
	report(b, "x-parallel", testenv.Median(overParallel), testenv.Median(overParallel) >= 5)
}

// BenchmarkAgreement compares the farm's CPU times with wait4 around the same program on the same
// core. They take turns, since the machine's speed drifts.
func BenchmarkAgreement(b *testing.B) {
	farm, awk := testenv.Binary(b), testenv.Tool(b, "awk")
	loop := func(count int) []string {
		return []string{awk, fmt.Sprintf("BEGIN { for (i = 0; i < %d; i++) sum += i }", count)}
	}
	for _, c := range []struct {
		name    string
		runs    int
		program []string
	}{{"true", 200, []string{"/bin/true"}}, {"short", 20, loop(200_000)}, {"long", 2, loop(4_000_000)}} {
		b.Run(c.name, func(b *testing.B) {
			var ratios, direct []float64
			for b.Loop() {
				_, times := sweep(b, farm, 1, 1, c.runs, "", c.program...)
				reference := testenv.Median(wait4Times(b, c.runs, c.program, os.DevNull))
				ratios, direct = append(ratios, testenv.Median(times)/reference), append(direct, reference)
			}
			b.ReportMetric(1000*testenv.Median(direct), "wait4-ms")
			report(b, "x-wait4", testenv.Median(ratios), testenv.Median(ratios) >= 0.97 && testenv.Median(ratios) <= 1.03)
		})
	}
}

// printer computes for a while, and prints 10 MB in 200,000 lines as it goes.
const printer = `#include <stdio.h>
int main(void) {
    unsigned long x = 1;
    for (int line = 0; line < 200000; line++) {
        for (int i = 0; i < 1000; i++) x = x * 6364136223846793005UL + (x >> 32);
        printf("c node %8d bound %26lu\n", line, x);
    }
}`

// BenchmarkPrinting compares the farm's times for a solver that prints much with those that it has
// alone on the same core, with its output sent to a file. The farm keeps its logs.
func BenchmarkPrinting(b *testing.B) {
	const runs = 3
	farm, program := testenv.Binary(b), filepath.Join(b.TempDir(), "printer")
	compile := exec.Command(testenv.Tool(b, "cc"), "-O1", "-x", "c", "-o", program, "-")
	compile.Stdin = strings.NewReader(printer)
	timeCommand(b, compile)
	for name, keys := range map[string]string{"plain": "", "solved": "solved = 'node +199999'"} {
		b.Run(name, func(b *testing.B) {
			var ratios []float64
			for b.Loop() {
				_, times := sweep(b, farm, 1, 1, runs, keys, program)
				alone := wait4Times(b, runs, []string{program}, filepath.Join(b.TempDir(), "output"))
				ratios = append(ratios, testenv.Median(times)/testenv.Median(alone))
			}
			report(b, "x-alone", testenv.Median(ratios), testenv.Median(ratios) >= 0.97 && testenv.Median(ratios) <= 1.03)
		})
	}
}

func report(b *testing.B, unit string, value float64, met bool) {
	b.Helper()
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(value, unit)
	if !met {
		b.Errorf("%.3f %s misses its target", value, unit)
	}
}

func timeCommand(b *testing.B, cmd *exec.Cmd) time.Duration {
	b.Helper()
	started := time.Now()
	output, err := cmd.CombinedOutput()
	if err != nil {
		b.Fatalf("%v: %v\n%s", cmd, err, output)
	}
	return time.Since(started)
}

// timeTasks returns the seconds that a task runner takes for as many lines of input.
func timeTasks(b *testing.B, tasks int, runner string, arguments ...string) float64 {
	cmd := exec.Command(runner, arguments...)
	cmd.Stdin = strings.NewReader(strings.Repeat("task\n", tasks))
	return timeCommand(b, cmd).Seconds()
}

// sweep times a program on tiny instances, and returns how long that took and each run's CPU seconds.
// keys are added to the command's table.
func sweep(b *testing.B, farm string, slots, instances, runs int, keys string, program ...string) (elapsed time.Duration, times []float64) {
	dir := b.TempDir()
	testenv.Must(b, os.WriteFile(filepath.Join(dir, "sweep.toml"), fmt.Appendf(nil, `name = "commands"
problem = "maxflow"
solvers = ["program"]
runs = %d
[[instances]]
generator = "rmf"
repetitions = %d
params = { a = 2, b = 6, c1 = 1, c2 = 1000 }
[commands.program]
run = ['%s', '{instance}']
check = false
%s
`, runs, instances, strings.Join(program, "', '"), keys), 0o600))
	cmd := exec.Command(farm, "run", "sweep.toml", "--out", "out", "--slots", strconv.Itoa(slots))
	cmd.Dir = dir
	elapsed = timeCommand(b, cmd)

	for _, row := range testenv.Rows(b, filepath.Join(dir, "out", "runs.csv")) {
		if seconds, err := strconv.ParseFloat(row["cpu_seconds"], 64); err == nil && row["status"] == "ok" {
			times = append(times, seconds)
		}
	}
	if len(times) != instances*runs {
		b.Fatalf("%d of %d runs were recorded as ok", len(times), instances*runs)
	}
	return elapsed, times
}

// wait4Times runs a program on the core that the farm's first slot has, with its standard output sent to a file.
func wait4Times(b *testing.B, runs int, program []string, output string) (times []float64) {
	cores, err := proc.PhysicalCores()
	testenv.Must(b, err)
	thread, err := proc.NewThread(cores[0])
	testenv.Must(b, err)
	defer thread.Close()
	file, err := os.Create(output)
	testenv.Must(b, err)
	defer file.Close()
	thread.Do(func() {
		for range runs {
			cmd := exec.Command(program[0], slices.Concat(program[1:], []string{os.DevNull})...)
			cmd.Stdout = file
			err = cmd.Run()
			if err != nil {
				return
			}
			times = append(times, (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds())
		}
	})
	testenv.Must(b, err)
	return times
}
