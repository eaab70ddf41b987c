package tune_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/tests/farmtest"
)

// scenarioVariable makes this program irace's target runner for the scenario of that name.
const scenarioVariable = "TUNE_BENCH_SCENARIO"

func TestMain(m *testing.M) {
	at := slices.IndexFunc(scenarios, func(s scenario) bool { return s.name == os.Getenv(scenarioVariable) })
	if at < 0 {
		farmtest.Main(m)
		return
	}
	instance, switches := os.Args[4], os.Args[6:]
	bound := testenv.Sure(strconv.ParseFloat(os.Args[5], 64))
	seconds, solved := scenarios[at].solve(switches, instance, bound)
	cost := bound // irace itself penalises a run that reaches the limit.
	if solved {
		cost = seconds
	}
	fmt.Println(cost, max(min(seconds, bound), 0.001))
}

// solve runs the solver for at most so many CPU seconds.
func (s scenario) solve(switches []string, instance string, bound float64) (seconds float64, solved bool) {
	run := slices.Clone(s.run)
	run[slices.Index(run, "{instance}")] = instance
	at := slices.Index(run, "{parameters}")
	run = slices.Replace(run, at, at+1, switches...)
	cmd := exec.Command(run[0], run[1:]...)
	cmd.Dir = filepath.Dir(instance) // A solver may write a solution.
	err := cmd.Start()
	if err != nil {
		panic(err)
	}
	go killAt(cmd.Process, bound)
	_ = cmd.Wait() // SAT solvers answer with their exit status.
	seconds = (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
	return seconds, seconds < bound && slices.Contains([]int{0, 10, 20, 30}, cmd.ProcessState.ExitCode())
}

func killAt(process *os.Process, bound float64) {
	clock := int32(^process.Pid<<3 | 2) // As clock_getcpuclockid makes it.
	for {
		var used unix.Timespec
		err := unix.ClockGettime(clock, &used)
		left := time.Duration(bound*float64(time.Second)) - time.Duration(used.Nano())
		if err != nil || left <= 0 {
			_ = process.Kill() // It may have ended.
			return
		}
		time.Sleep(max(left, time.Millisecond))
	}
}

// par10 is a setting's cost on an instance.
func (s scenario) par10(switches []string, instance string) float64 {
	seconds, solved := s.solve(switches, instance, limit.Seconds())
	if !solved {
		return penalty * limit.Seconds()
	}
	return seconds
}
