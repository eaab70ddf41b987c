package farm

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/solverfarm/solverfarm/coordinator/client"
	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/tests/farmtest"
)

// The solver notes its runs under other settings than the default. From the fifth on it waits, until the file "open" exists.
const heldSolver = `#!/bin/sh
if [ "$1" = -x ] && [ $2 != 4 ]; then
	echo $2,$(cat $3) >> $NOTES/runs
	until [ $(wc -l < $NOTES/runs) -lt 5 ] || [ -e $NOTES/open ]; do sleep 0.05; done
fi
echo answer 4$2
`

const heldSweep = `problem = "held"
solvers = ["mine"]
runs = 1
timeout = "100s"
measure = "objective"
[[instances]]
generator = "number"
params = { n = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12] }
[generators.number]
run = ["echo", "{n}"]
[commands.mine]
run = ["./solver", "{parameters}", "{instance}"]
objective = 'answer (\d+)'
`

var tuneArguments = strings.Fields("tune held.toml --solver mine --space x.pcs --budget 1h --out tuned --figures none")

// A heldSearch is a search on a lab's farm, whose one slot is held up in the middle of a run.
type heldSearch struct {
	*farmtest.Farm
	coordinator, tune *farmtest.Process
	name              string
}

func startHeldSearch(t *testing.T) heldSearch {
	t.Helper()
	s := heldSearch{Farm: newFarm(t)}
	s.Write("solver", heldSolver)
	s.Write("held.toml", heldSweep+"env = { NOTES = '"+s.Temp+"' }\n")
	s.Write("x.pcs", "x [1, 4] [4]i")
	s.coordinator = s.Coordinator()
	s.Start("worker", "--slots", "1")
	s.tune = s.Start(tuneArguments...)
	farmtest.Eventually(t, "the fifth run", func() bool { return len(s.runs()) >= 5 })
	var state struct{ Sweep string }
	testenv.Must(t, json.Unmarshal(testenv.Sure(os.ReadFile(s.Path("tuned/search.json"))), &state))
	s.name = state.Sweep
	const defaultRuns = 6
	s.Await(s.name, "the commit of the runs before", func(sweep client.Sweep) bool { return sweep.Done >= defaultRuns+4 })
	return s
}

func (s heldSearch) runs() []string {
	notes, _ := os.ReadFile(s.Temp + "/runs")
	return strings.Fields(string(notes))
}

// finish lets the search end, and checks that it found the best of four settings, and repeated only runs in flight.
func (s heldSearch) finish(t *testing.T) {
	t.Helper()
	testenv.Must(t, os.WriteFile(s.Temp+"/open", nil, 0o600))
	equal(t, "the exit status", s.tune.Wait(), 0)
	var summary struct{ Best map[string]string }
	testenv.Must(t, json.Unmarshal(testenv.Sure(os.ReadFile(s.Path("tuned/summary.json"))), &summary))
	equal(t, "the best x", summary.Best["x"], "1")
	const underWay = 3 // A search queues that many runs for one slot, which may take short ones together.
	runs := slices.Sorted(slices.Values(s.runs()))
	if len(runs) > len(slices.Compact(slices.Clone(runs)))+underWay {
		t.Errorf("runs that had been recorded were repeated: %v", runs)
	}
}

func TestASearchOutlastsItsCoordinator(t *testing.T) {
	s := startHeldSearch(t)
	s.coordinator.Kill()
	s.Coordinator()
	s.finish(t)
}

func TestAKilledSearchResumesFromTheLedger(t *testing.T) {
	s := startHeldSearch(t)
	s.tune.Kill()
	s.tune = s.Start(tuneArguments...)
	s.finish(t)
}

func TestCancellingItsSweepStopsASearch(t *testing.T) {
	s := startHeldSearch(t)
	s.Expect(0, "cancel", s.name)
	s.tune.AwaitLog("was cancelled")
	s.Expect(0, "pull", s.name, "--out", "empty.bundle")
	s.tune.Wait()
	s.tune = s.Start(tuneArguments...)
	s.finish(t)
}

func TestAPluginIsTunedThroughItsSettings(t *testing.T) {
	f := newFarm(t)
	f.WriteToySweep("spun", "solvers = ['spin']\nruns = 1\ntimeout = '100s'", farmtest.Numbers(`n = "1..12", millis = 5`))
	f.Write("factor.pcs", "factor {1, 10, 10000} [10]")
	f.Expect(0, strings.Fields("tune spun.toml --solver spin --space factor.pcs --budget 1h --out tuned --figures none")...)
	var summary struct {
		Best   map[string]string
		Capped int     `json:"capped_runs"`
		Spent  float64 `json:"spent_seconds"`
	}
	testenv.Must(t, json.Unmarshal(testenv.Sure(os.ReadFile(f.Path("tuned/summary.json"))), &summary))
	// One whole run of the slowest setting would take 50 s.
	if summary.Best["factor"] != "1" || summary.Capped == 0 || summary.Spent > 25 {
		t.Errorf("got %+v", summary)
	}
}
