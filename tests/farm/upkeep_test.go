package farm

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/solverfarm/solverfarm/coordinator/client"
	"github.com/solverfarm/solverfarm/coordinator/ledger"
	"github.com/solverfarm/solverfarm/coordinator/ledger/ledgertest"
	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/tests/farmtest"
)

func smallSweep(solvers string, instances int) string {
	return fmt.Sprintf("problem = \"maxflow\"\nsolvers = [%s]\nruns = 2\n[[instances]]\ngenerator = \"rmf\"\nrepetitions = %d\n"+
		"params = { a = 2, b = 2, c1 = 1, c2 = 10 }\n", solvers, instances)
}

// workingIn returns the same farm for somebody at work in a folder below.
func workingIn(t *testing.T, f *farmtest.Farm, folder string) *farmtest.Farm {
	below := *f
	below.Dir = f.Path(folder)
	testenv.Must(t, os.Symlink(f.Path(".solverfarm"), below.Path(".solverfarm")))
	return &below
}

func TestANameBelongsToOneFolder(t *testing.T) {
	t.Parallel()
	f := farmtest.New(t)
	f.Write("first/sweep.toml", smallSweep(`"hipr"`, 2))
	f.Write("second/sweep.toml", smallSweep(`"dinic"`, 3))
	first, second := workingIn(t, f, "first"), workingIn(t, f, "second")
	f.Coordinator()
	waiter := first.Start("submit", "sweep.toml", "--wait")
	f.AwaitReason("sweep", "no worker")
	mentions(t, second.Expect(2, "submit", "sweep.toml"), "belongs to", "/first", "--replace")

	second.Expect(0, "submit", "sweep.toml", "--replace")
	equal(t, "the first's wait", waiter.Wait(), 1)
	mentions(t, waiter.Log(), "was replaced")
	f.Start("worker", "--slots", "1")
	f.AwaitEnd("sweep")
	mentions(t, first.Expect(2, "pull", "sweep"), "was replaced", "--revision 1 for your last results")
	equal(t, "the first's own jobs", first.Pull("sweep", "--revision", "1").Jobs, 2)
	equal(t, "the second's jobs", second.Pull("sweep").Jobs, 3)

	testenv.Must(t, os.Rename(f.Path("second"), f.Path("moved")))
	f.Write("moved/sweep.toml", "# An edit.\n"+smallSweep(`"dinic"`, 3))
	mentions(t, f.Expect(0, "submit", "moved/sweep.toml", "--json"), `"new_jobs": 0`)
	mentions(t, f.Status("sweep").Folder, "/moved")
}

func TestACopyOfTheFolderNeverReachesTheLiveFarm(t *testing.T) {
	t.Parallel()
	f := farmtest.New(t)
	f.Write("live.toml", smallSweep(`"hipr"`, 2))
	f.Coordinator()
	f.Expect(0, "submit", "live.toml")
	testenv.Must(t, os.CopyFS(f.Path("copy"), os.DirFS(f.Path(".solverfarm"))))
	mentions(t, f.Expect(1, "submit", "live.toml", "--farm", "copy"), "copy is a copy of a farm")
	mentions(t, f.Expect(1, "worker", "--farm", "copy"), "copy is a copy of a farm")
	f.Expect(0, "cancel", "live", "--farm", "copy")
	mentions(t, f.Expect(0, "status", "--farm", "copy"), "cancelled")
	f.Expect(0, "run", "live.toml", "--farm", "copy")
	f.Expect(0, "remove", "live", "--yes", "--farm", "copy")
	live := f.Status("live")
	equal(t, "the live sweep", fmt.Sprint(live.State, live.Done), fmt.Sprint("waiting", 0))
}

func TestACoordinatorStopsWithoutItsFolder(t *testing.T) {
	t.Parallel()
	f := farmtest.New(t)
	f.Write("lost.toml", smallSweep(`"hipr"`, 2))
	coordinator := f.Coordinator("--dashboard", "off")
	waiter := f.Start("submit", "lost.toml", "--wait")
	waiter.AwaitLog("revision 1")
	testenv.Must(t, os.RemoveAll(f.Path(".solverfarm")))
	for _, process := range []*farmtest.Process{waiter, coordinator} {
		equal(t, "the exit status", process.Wait(), 1)
		mentions(t, process.Log(), "the farm's folder was deleted")
	}
}

func TestLookingAfterARunningFarm(t *testing.T) {
	t.Parallel()
	f := farmtest.New(t)
	f.Write("kept.toml", smallSweep(`"hipr", "dinic"`, 3))
	f.Write("gone.toml", smallSweep(`"hipr"`, 500))
	f.Coordinator()
	f.Start("worker", "--slots", "1")
	f.Expect(0, "submit", "kept.toml", "--wait")
	f.Expect(0, "submit", "gone.toml", "--wait")
	before := f.Pull("kept")

	mentions(t, f.Expect(0, "ledger", "backup", "monday.db"), "is intact: 2 sweeps with 1,012 runs")
	mentions(t, f.Expect(2, "ledger", "backup", "kept.toml"), "is no earlier backup")
	mentions(t, f.Expect(2, "ledger", "backup", ".solverfarm/ledger.db"), "is the ledger of a farm")
	mentions(t, f.Expect(2, "remove", "gone"), "1 revision, 1,000 runs", "nothing was changed")
	for _, command := range [][]string{{"remove", "gone", "--yes"}, {"ledger", "compact"}, {"ledger", "backup", "viewed.db"}} {
		mentions(t, f.Expect(2, append(command, "--access", ".solverfarm/viewer.json")...), "only allows watching and pulling")
	}
	remove := f.Command("remove", "gone")
	remove.Stdin = strings.NewReader("y\n")
	equal(t, "the removal", f.Launch(remove).Wait(), 0)
	mentions(t, f.Expect(0, "ledger", "compact"), "holds 1 sweep with 12 runs")
	mentions(t, f.Expect(2, "status", "gone"), "unknown sweep")
	equal(t, "the runs that are kept", f.Pull("kept").Kept(before), 12)

	f.Write("restored/ledger.db", string(testenv.Sure(os.ReadFile(f.Path("monday.db")))))
	equal(t, "the runs in the backup", len(f.Pull("gone", "--farm", "restored").RunLines), 1000)
}

func TestRetryChoosesRuns(t *testing.T) {
	t.Parallel()
	f := farmtest.New(t)
	f.Write("again.toml", smallSweep(`"hipr", "dinic"`, 3))
	before, host := f.Run(0, "again"), testenv.Sure(os.Hostname())
	mentions(t, f.Expect(2, "retry", "again", "--solver", "dinik"), `did you mean "dinic"`)
	mentions(t, f.Expect(2, "retry", "again", "--host", "elsewhere"), "unknown host", host)
	mentions(t, f.Expect(2, "retry", "again", "--status", "slow"), "unknown status")
	for _, c := range []struct {
		flags []string
		kept  int
	}{
		{[]string{"--solver", "dinic"}, 12},
		{[]string{"--solver", "dinic", "--status", "timeout,ok"}, 6},
		{[]string{"--host", host}, 0},
	} {
		f.Expect(0, append([]string{"retry", "again"}, c.flags...)...)
		equal(t, fmt.Sprint("the runs that stand after ", c.flags), f.Pull("again").Kept(before), c.kept)
	}
	equal(t, "the runs in the end", len(f.Run(0, "again").RunLines), 12)
}

func TestStatusStaysShort(t *testing.T) {
	t.Parallel()
	f := farmtest.New(t)
	store, s := testenv.Sure(ledger.Open(f.Path(".solverfarm"))), ledgertest.New(t, "sweep", 1)
	for i := range 150 {
		s.Edit(func(sweep *farmpb.Sweep) { sweep.Name = fmt.Sprintf("sweep%03d", i) })
		s.Measure(store, s.Submit(store), min(i%50, 1))
	}
	testenv.Must(t, store.Close())

	short := f.Expect(0, "status")
	mentions(t, short, "sweep000, sweep050, sweep100: 3 jobs waiting", "and 135 more (135 finished)")
	if lines := strings.Count(short, "\n"); lines > 24 {
		t.Errorf("the status has %d lines", lines)
	}
	equal(t, "the finished sweeps listed", strings.Count(f.Expect(0, "status", "--all"), "finished"), 147)
	for flags, want := range map[string]int{"": 150, "--state=waiting": 3, "--owner=nobody": 0} {
		var status client.Farm
		testenv.Must(t, json.Unmarshal([]byte(f.Expect(0, strings.Fields("status --json "+flags)...)), &status))
		equal(t, "the sweeps with "+flags, len(status.Sweeps), want)
	}
}
