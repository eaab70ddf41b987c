package measure

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

// notingFarm has idle slots, and remembers what it is told.
type notingFarm struct {
	records         []Result
	started, others []*farmpb.RunName
}

func (f *notingFarm) Record(_ int, partial Result) { f.records = append(f.records, partial) }

func (f *notingFarm) WouldSpread() bool { return true }

func (f *notingFarm) Spread(_ int, started, others []*farmpb.RunName) {
	f.started, f.others = started, others
}

func (f *notingFarm) Logs(context.Context, [][]byte) ([][]byte, error) { return nil, nil }

// groupOf has one job, which wants three runs of each of two commands.
func groupOf(edit func(*farmpb.Sweep, *farmpb.Job)) (*group, *notingFarm) {
	sweep := &farmpb.Sweep{
		Runs: 3, TimeoutNanos: 1e12, Columns: []*farmpb.Column{{Solver: "a", Key: 1}, {Solver: "b", Key: 2}},
		Providers: []*farmpb.Provider{{Kind: &farmpb.Provider_Commands{Commands: &farmpb.Commands{}}}},
	}
	given := &farmpb.Job{
		Lease: &farmpb.Lease{Cores: 1}, Instance: &farmpb.Instance{},
		Wanted: []*farmpb.Wanted{{Column: 0, Runs: []uint32{0, 1, 2}}, {Column: 1, Runs: []uint32{0, 1, 2}}},
	}
	edit(sweep, given)
	farm := &notingFarm{}
	slot := &Slot{node: &Node{host: &farmpb.Host{CpuModel: "x"}, sampledAt: time.Now()}}
	return newGroup(slot, Batch{Sweep: &Sweep{Sweep: sweep}, Jobs: []*farmpb.Job{given}, Farm: farm}, 0, 1), farm
}

func asGiven(*farmpb.Sweep, *farmpb.Job) {}

// ran gives a column's run a result.
func (g *group) ran(column int, number uint32, status pluginpb.Status, nanos int64, answer string) {
	result := &pluginpb.RunResult{Status: status, CpuNanos: nanos, Answer: &pluginpb.Answer{Objective: answer}, Log: []byte("printed")}
	g.absorb(plannedRun{cell: g.jobs[0].cells[column], number: number}, &pluginpb.Run{}, result, &plugin{})
}

func TestRacingWaitsForASecondOpinionAndForgivesOneSlowRun(t *testing.T) {
	g, _ := groupOf(func(sweep *farmpb.Sweep, _ *farmpb.Job) { sweep.Cutoff = 2 })
	b := g.jobs[0].cells[1]
	g.ran(0, 0, pluginpb.Status_OK, 10e6, "5")
	if limit, _ := g.cutoff(b); limit != 0 {
		t.Errorf("an unconfirmed answer stops others at %d", limit)
	}
	g.ran(1, 0, pluginpb.Status_OK, 15e6, "5")
	// Three runs may take 60 ms in all.
	if limit, beatenBy := g.cutoff(b); limit != 45e6 || beatenBy != 10e6 {
		t.Errorf("the limit is %d, against %d", limit, beatenBy)
	}
}

func TestAKnownAnswerLeadsOnlyIfItIsGiven(t *testing.T) {
	for answer, want := range map[string]int64{"5": 20e6, "6": 0} {
		g, _ := groupOf(func(sweep *farmpb.Sweep, job *farmpb.Job) {
			sweep.Cutoff = 2
			job.Instance.Known = &farmpb.KnownAnswer{Answer: &pluginpb.Answer{Objective: "5"}}
		})
		g.ran(0, 0, pluginpb.Status_OK, 10e6, answer)
		if limit, _ := g.cutoff(g.jobs[0].cells[1]); limit != want {
			t.Errorf("after the answer %s the limit is %d, want %d", answer, limit, want)
		}
	}
}

func TestAStoppedRunNamesItsLimitAndEndsItsCell(t *testing.T) {
	g, _ := groupOf(asGiven)
	g.ran(0, 0, pluginpb.Status_TIMEOUT, 1e12, "")
	g.ran(1, 0, pluginpb.Status_OK, 1, "UNKNOWN")
	a, b := g.jobs[0].cells[0].runs[0].result, g.jobs[0].cells[1].runs[0].result
	if a.Limit != pluginpb.Limit_CPU_TIME || a.LimitSize != 1e12 || b.Status != pluginpb.Status_UNSOLVED || len(g.planRound(1)) != 0 {
		t.Errorf("the runs are %v and %v, and %d follow", a, b, len(g.planRound(1)))
	}
}

func TestEachRunIsRecordedOnceInItsPlace(t *testing.T) {
	g, farm := groupOf(func(sweep *farmpb.Sweep, _ *farmpb.Job) { sweep.Logs = farmpb.KeptLogs_FAILED_LOGS })
	j := g.jobs[0]
	g.ran(0, 0, pluginpb.Status_OK, 1, "5")
	g.ran(0, 2, pluginpb.Status_CRASH, 1, "")
	j.recordedAt = time.Now().Add(-time.Hour)
	if err := g.recordProgress(t.Context()); err != nil {
		t.Fatal(err)
	}
	g.ran(0, 1, pluginpb.Status_OK, 1, "5")

	var got []string
	for _, result := range append(farm.records, g.takeResult(j)) {
		for _, cell := range result.Record.Cells {
			got = append(got, fmt.Sprint(cell.FirstRun, "+", len(cell.Runs), " log ", cell.Runs[0].LogId != nil))
		}
		got = append(got, fmt.Sprint(len(result.Logs), " logs"))
	}
	if want := []string{"0+1 log false", "2+1 log true", "1 logs", "1+1 log false", "0 logs"}; !slices.Equal(got, want) {
		t.Errorf("recorded %q", got)
	}
}

func TestACrashAtTheEndOfAnAllocationIsNotRecorded(t *testing.T) {
	g, _ := groupOf(asGiven)
	g.ran(0, 0, pluginpb.Status_CRASH, 1, "")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := g.confirm(ctx); err != nil {
		t.Fatal(err)
	}
	if result := g.takeResult(g.jobs[0]); result.Record != nil || result.Handback == nil {
		t.Errorf("the result is %+v", result)
	}
}

func TestOnlyLongRunsAreSpread(t *testing.T) {
	for name, c := range map[string]struct {
		preparing, running time.Duration
		started, others    int
	}{
		"long runs":           {0, time.Hour, 2, 4},
		"a slower generator":  {2 * time.Hour, time.Hour, 0, 0},
		"not yet long enough": {0, -time.Hour, 0, 0},
	} {
		g, farm := groupOf(asGiven)
		g.ran(0, 0, pluginpb.Status_OK, 1, "5")
		g.prepared = time.Now().Add(-c.running)
		g.started = g.prepared.Add(-c.preparing)
		g.offerRuns(g.planRound(0))
		if len(farm.started) != c.started || len(farm.others) != c.others || (len(g.planRound(1)) == 0) != (c.others > 0) {
			t.Errorf("%s: it keeps %v and offers %v", name, farm.started, farm.others)
		}
	}
}

func TestAnotherCPUModelStartsARowAfresh(t *testing.T) {
	for model, want := range map[string]int{"x": 0, "y": 2} {
		g, _ := groupOf(func(_ *farmpb.Sweep, job *farmpb.Job) {
			job.CpuModel, job.Wanted = model, []*farmpb.Wanted{{Runs: []uint32{2}}}
		})
		if got := len(g.planRound(0)); got != want {
			t.Errorf("after runs on %s, the first round has %d runs", model, got)
		}
	}
}

func TestAFileKeepsItsName(t *testing.T) {
	for _, c := range []struct{ path, extension, want string }{
		{"/in/task1.pddl", "", "task1.pddl"},
		{"/in/air03.mps.GZ", ".mps", "air03.mps"},
		{"/in/air03.gz", ".mps", "air03.mps"},
		{"/in/v1.2.xz", ".cnf", "v1.2.cnf"},
	} {
		g, _ := groupOf(func(sweep *farmpb.Sweep, job *farmpb.Job) {
			sweep.Extension, job.Instance.File = c.extension, &farmpb.InputFile{Path: c.path}
		})
		if got := g.sweep.InstanceFileName(g.jobs[0].Instance); got != c.want {
			t.Errorf("%s is seen as %s, want %s", c.path, got, c.want)
		}
	}
}
