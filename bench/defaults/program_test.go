package defaults

import (
	"encoding/json"
	"math"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/solverfarm/solverfarm/internal/testenv"
)

// A run is one fresh process on one file, or the least of each figure over several.
type run struct {
	objective string
	// cut and flow are CPU seconds in the solver, and wall the seconds of the whole process.
	cut, flow, wall float64
	peakMiB         float64
}

func noRun() run {
	return run{cut: math.Inf(1), flow: math.Inf(1), wall: math.Inf(1), peakMiB: math.Inf(1)}
}

func (r run) least(other run) run {
	return run{other.objective, min(r.cut, other.cut), min(r.flow, other.flow), min(r.wall, other.wall), min(r.peakMiB, other.peakMiB)}
}

func execute(tb testing.TB, command *exec.Cmd) ([]byte, run) {
	tb.Helper()
	command.Stderr = os.Stderr
	started := time.Now()
	output, err := command.Output()
	wall := time.Since(started)
	testenv.Must(tb, err)
	return output, run{wall: wall.Seconds(), peakMiB: float64(command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024}
}

// solve runs a build of solverfarm, with the default solver if none is named.
func solve(tb testing.TB, solverfarm, file, solver string, environment ...string) run {
	tb.Helper()
	command := exec.CommandContext(tb.Context(), solverfarm, "solve", file, "--json", "--solver="+solver)
	command.Env = append(os.Environ(), environment...)
	output, r := execute(tb, command)
	var report struct {
		Objective json.Number
		Seconds   float64 `json:"cpu_seconds"`
		Counters  map[string]float64
	}
	testenv.Must(tb, json.Unmarshal(output, &report))
	r.objective, r.cut, r.flow = report.Objective.String(), report.Counters["cut_nanoseconds"]/1e9, report.Seconds
	return r
}

var peerReport = regexp.MustCompile(`solverfarm seconds: (\S+)\n\w+: (-?\d+)`)

// solveByPeer runs a driver of examples/peers.
func solveByPeer(tb testing.TB, arguments ...string) run {
	tb.Helper()
	output, r := execute(tb, exec.CommandContext(tb.Context(), arguments[0], arguments[1:]...))
	found := peerReport.FindStringSubmatch(string(output))
	if found == nil {
		tb.Fatalf("%s printed %q", arguments, output)
	}
	r.flow, r.objective = number(tb, found[1]), found[2]
	return r
}

func number(tb testing.TB, text string) float64 {
	tb.Helper()
	value, err := strconv.ParseFloat(text, 64)
	testenv.Must(tb, err)
	return value
}
