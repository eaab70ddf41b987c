package farm

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/solverfarm/solverfarm/coordinator/ledger"
	"github.com/solverfarm/solverfarm/coordinator/ledger/ledgertest"
	"github.com/solverfarm/solverfarm/farm"
	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/tests/farmtest"
)

// BenchmarkOldFarm compares a farm of 1,000 sweeps, 100 revisions of one of them and 10 million runs with a new one.
// Targets: it starts in 2 s; status, submit and the pull of a small sweep take at most twice as long; and removing and
// compacting give the space back. The runs are made up, and go through the ledger's usual commits.
func BenchmarkOldFarm(b *testing.B) {
	for b.Loop() {
		young, old := farmtest.New(b), farmtest.New(b)
		fill(b, young, 0, 1)
		if runs := fill(b, old, 998, 100); runs < 10_000_000 {
			b.Fatalf("the farm has only %d runs", runs)
		}
		b.ReportMetric(megabytes(b, old), "ledger-MB")
		compareCommands(b, young, old, "offline-status", "status")
		compareCommands(b, young, old, "offline-pull", "pull", "small")

		var starts []float64
		for range 5 {
			starts = append(starts, timeStart(old))
		}
		b.ReportMetric(testenv.Median(starts), "start-s")
		young.Coordinator("--dashboard", "off")
		old.Coordinator("--dashboard", "off")
		compareCommands(b, young, old, "status", "status")
		compareCommands(b, young, old, "submit", "submit", "next.toml")
		compareCommands(b, young, old, "pull", "pull", "small")
		compareCommands(b, young, old, "edited-pull", "pull", "edited")
		shrink(b, old)
	}
}

// fill gives a farm a small sweep, one that is recompiled for each revision, and some others. It returns their runs.
func fill(b *testing.B, f *farmtest.Farm, others, revisions int) (runs int) {
	store := testenv.Sure(ledger.Open(f.Path(".solverfarm")))
	defer store.Close()
	runs = ledgertest.New(b, "small", 20).Run(store) * ledgertest.RunsPerJob
	edited := ledgertest.New(b, "edited", 2000)
	for version := range revisions {
		edited.Recompile(0, version)
		edited.Recompile(1, version)
		runs += edited.Run(store) * ledgertest.RunsPerJob
	}
	other := ledgertest.New(b, "other", 802)
	for i := range others {
		other.Edit(func(sweep *farmpb.Sweep) { sweep.Name = fmt.Sprint("other", i) })
		runs += other.Run(store) * ledgertest.RunsPerJob
	}
	return runs
}

func megabytes(b *testing.B, f *farmtest.Farm) float64 {
	info, err := os.Stat(f.Path(".solverfarm/" + ledger.File))
	testenv.Must(b, err)
	return float64(info.Size()) / 1e6
}

// timeStart returns the seconds until a new coordinator says that it is ready.
func timeStart(f *farmtest.Farm) float64 {
	started := time.Now()
	coordinator := f.Start("coordinator", "--dashboard", "off")
	for !coordinator.Exited() && !strings.Contains(coordinator.Log(), "is ready") {
		time.Sleep(time.Millisecond)
	}
	took := time.Since(started).Seconds()
	coordinator.AwaitLog("is ready")
	coordinator.Signal(syscall.SIGTERM)
	coordinator.Wait()
	return took
}

// compareCommands runs a command in each farm by turns, and reports the medians. next.toml is an edit each time.
func compareCommands(b *testing.B, young, old *farmtest.Farm, name string, command ...string) {
	var millis [2][]float64
	for round := range 21 {
		for i, f := range []*farmtest.Farm{young, old} {
			f.Write("next.toml", tinySweep(20+round, 1))
			started := time.Now()
			f.Expect(0, command...)
			millis[i] = append(millis[i], time.Since(started).Seconds()*1e3)
		}
	}
	b.ReportMetric(testenv.Median(millis[1]), name+"-ms")
	b.ReportMetric(testenv.Median(millis[1])/testenv.Median(millis[0]), name+"-x-new")
}

// shrink times the upkeep of the whole ledger, and then removes all but the small sweep.
func shrink(b *testing.B, f *farmtest.Farm) {
	for _, command := range [][]string{{"ledger", "check"}, {"ledger", "backup", "backup.db"}, {"ledger", "compact"}} {
		started := time.Now()
		f.Expect(0, command...)
		b.ReportMetric(time.Since(started).Seconds(), command[1]+"-s")
	}
	manager := testenv.Sure(farm.Manage(b.Context(), f.Path(".solverfarm")))
	defer manager.Close()
	reader := testenv.Sure(farm.Connect(b.Context(), f.Path(".solverfarm")))
	defer reader.Close()
	for _, sweep := range testenv.Sure(reader.Status(b.Context(), "")).Sweeps {
		if sweep.Name != "small" {
			testenv.Must(b, manager.Remove(b.Context(), farm.Contents{Sweep: sweep}))
		}
	}
	f.Expect(0, "ledger", "compact")
	b.ReportMetric(megabytes(b, f), "emptied-MB")
}
