package mincost

import (
	"bufio"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/solverfarm/solverfarm/bench/internal/peer"
	"github.com/solverfarm/solverfarm/flow"
	"github.com/solverfarm/solverfarm/flow/mincost"
	"github.com/solverfarm/solverfarm/internal/proc"
)

// timing is one solve. answer is as LEMON's driver prints it, or empty if the solve was stopped.
type timing struct {
	seconds float64
	answer  string
}

func (t timing) stopped() bool { return t.answer == "" }

func cpuSeconds() float64 { return proc.CPUTime().Seconds() }

// timeOurs solves the instances in turn, each under a wall limit that it polls as in the farm.
func timeOurs(tb testing.TB, solver *mincost.Solver, instances []instance, limit time.Duration) []timing {
	tb.Helper()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	runtime.GC()
	timings := make([]timing, len(instances))
	for i, in := range instances {
		err := solver.Load(in.net)
		if err != nil {
			tb.Fatal(err)
		}
		begun := time.Now()
		stop := func() bool { return time.Since(begun) > limit }
		started := cpuSeconds()
		err = solver.Solve(stop)
		timings[i].seconds = cpuSeconds() - started
		if errors.Is(err, flow.ErrStopped) {
			continue
		}
		solution := solver.Solution()
		err = errors.Join(err, mincost.Check(in.net, solution))
		if err != nil {
			tb.Fatalf("%s: %v", in.name, err)
		}
		timings[i].answer = solution.Status.String()
		if solution.Status == mincost.Optimal {
			timings[i].answer = fmt.Sprint("cost: ", solution.Cost)
		}
	}
	return timings
}

func buildLemon(tb testing.TB) string {
	tb.Helper()
	if *lemonPath != "" {
		return *lemonPath
	}
	return peer.Compile(tb, "lemon_mincost", "-llemon")
}

// timeLemon solves the instances in turn in one process, which is as warm as ours. After a solve
// that has to be stopped, a new process takes the rest.
func timeLemon(tb testing.TB, lemon, solver string, instances []instance, limit time.Duration) (timings []timing) {
	tb.Helper()
	if len(instances) == 0 {
		return nil
	}
	command := exec.CommandContext(tb.Context(), lemon, solver)
	for _, in := range instances {
		command.Args = append(command.Args, in.path)
	}
	output, err := command.StdoutPipe()
	err = errors.Join(err, command.Start())
	if err != nil {
		tb.Fatal(err)
	}
	watchdog := time.AfterFunc(time.Hour, func() { _ = command.Process.Kill() })
	defer watchdog.Stop()
	var ready, seconds float64
	for lines := bufio.NewScanner(output); lines.Scan(); {
		switch label, number, _ := strings.Cut(lines.Text(), ": "); label {
		case "ready at":
			ready, _ = strconv.ParseFloat(number, 64)
			watchdog.Reset(limit)
		case "solverfarm seconds":
			watchdog.Stop()
			seconds, _ = strconv.ParseFloat(number, 64)
		default:
			timings, ready = append(timings, timing{seconds, lines.Text()}), 0
		}
	}
	err = command.Wait()
	if err != nil && watchdog.Stop() {
		tb.Fatalf("LEMON's %s on %s: %v", solver, instances[len(timings)].name, err)
	}
	if ready > 0 {
		used := command.ProcessState.UserTime() + command.ProcessState.SystemTime()
		timings = append(timings, timing{seconds: used.Seconds() - ready})
	}
	if len(timings) == 0 {
		tb.Fatalf("LEMON did not start on %s", instances[0].name)
	}
	return append(timings, timeLemon(tb, lemon, solver, instances[len(timings):], limit)...)
}
