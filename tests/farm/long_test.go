package farm

import (
	"fmt"
	"strings"
	"testing"

	"github.com/solverfarm/solverfarm/internal/proc"
	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/tests/farmtest"
)

func needTwoCores(t *testing.T) {
	t.Helper()
	if len(testenv.Sure(proc.ReadTopology())) < 2 {
		testenv.Missing(t, "a second core")
	}
}

func TestAKillLosesOnlyTheRunInFlight(t *testing.T) {
	f := newFarm(t)
	f.WriteToySweep("long", "solvers = [\"nap\"]\nruns = 40", farmtest.Numbers("n = 1, millis = 300"))
	f.Coordinator()
	f.Expect(0, "submit", "long.toml")
	worker := f.Start("worker", "--slots", "1")
	farmtest.Eventually(t, "two runs were committed", func() bool { return len(f.Pull("long").RunLines) >= 2 })
	worker.Kill()
	partial := f.Pull("long")
	equal(t, "the instance", partial.InstanceLines[0]["status"], "pending")
	_, outline := planned(t, f, "long")
	if kept := int64(len(partial.RunLines)); outline.ReusedRuns < kept || outline.NewRuns != 40-outline.ReusedRuns {
		t.Errorf("with %d runs committed, the plan is %+v", kept, outline)
	}
}

func TestALongJobSpreadsOverIdleSlots(t *testing.T) {
	f := newFarm(t)
	needTwoCores(t)
	f.WriteToySweep("spread", "solvers = [\"nap\"]\nruns = 6\n", "[settings.nap]\nfactor = [1, 1.1]\n"+farmtest.Numbers("n = 1, millis = 700"))
	bundle := f.Run(0, "spread", "--slots", "2")
	runs, cores := map[string]bool{}, map[string]bool{}
	for _, run := range bundle.RunLines {
		runs[run["solver"]+run["run"]+run["status"]] = true
		cores[run["core"]] = true
	}
	equal(t, "runs, distinct runs, cores and rows", fmt.Sprint(len(bundle.RunLines), len(runs), len(cores), len(bundle.Table)), "12 12 2 1")
	equal(t, "the feature", bundle.Table[0]["feature_n"], "1")
}

func TestRacingHoldsForSpreadRuns(t *testing.T) {
	f := newFarm(t)
	needTwoCores(t)
	f.WriteToySweep("race", "solvers = [\"spin\"]\nruns = 3\ncutoff = 2\n", "[settings.spin]\nfactor = [1, 1.2, 5]\n"+farmtest.Numbers("n = 1, millis = 200"))
	bundle := f.Run(0, "race", "--slots", "2")
	statuses(t, bundle, "spin_factor=1", "ok:3")
	statuses(t, bundle, "spin_factor=1.2", "ok:3")
	equal(t, "the slow solver's cuts", bundle.Statuses("spin_factor=5")["cutoff"], 1)
}

func TestWideRunsOwnTheirCoresAndWiderOnesWait(t *testing.T) {
	f := newFarm(t)
	needTwoCores(t)
	f.Write("in/a.txt", "")
	f.Write("in/b.txt", "b")
	f.Write("wide.toml", `problem = "cores"
solvers = ["count"]
runs = 2
[[instances]]
files = "in/*"
[commands.count]
run = ["nproc"]
objective = '(\d+)'
check = false
cores = [1, 2, 64]
`)
	mentions(t, f.Expect(1, "run", "wide.toml", "--slots", "2"), "their runs need 64 cores, and the largest worker has 2")
	bundle := f.Read("wide.bundle")
	equal(t, "the measure", bundle.Measure, "wall")
	equal(t, "the runs", len(bundle.RunLines), 8)
	for _, run := range bundle.RunLines {
		if !strings.HasSuffix(run["solver"], "="+run["objective"]) {
			t.Errorf("%s had %s cores", run["solver"], run["objective"])
		}
	}
}
