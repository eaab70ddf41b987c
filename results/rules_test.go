package results

import (
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

const second = int64(1e9)

// revisionOf has one column per letter, keyed by that letter.
func revisionOf(number uint32, solvers string) *farmpb.Revision {
	sweep := &farmpb.Sweep{Name: "study", Runs: 2, TimeoutNanos: 2 * second, WallLimitNanos: 20 * second, Cutoff: 4}
	for _, letter := range solvers {
		sweep.Columns = append(sweep.Columns, &farmpb.Column{Name: string(letter), Solver: strings.ToLower(string(letter)), Key: uint64(letter)})
	}
	return &farmpb.Revision{Number: number, Sweep: sweep}
}

func cellOf(solver rune, objective string, nanos ...int64) *farmpb.Cell {
	cell := &farmpb.Cell{Column: uint64(solver)}
	for _, time := range nanos {
		cell.Runs = append(cell.Runs, &pluginpb.RunResult{CpuNanos: time, WallNanos: time, Answer: &pluginpb.Answer{Objective: objective}})
		cell.Seeds = append(cell.Seeds, 7)
	}
	return cell
}

// endedBy gives a cell's last run a status. A time-out is at the run's own time, and racing had a cutoff of 4.
func endedBy(status pluginpb.Status, cell *farmpb.Cell) *farmpb.Cell {
	last := cell.Runs[len(cell.Runs)-1]
	last.Status, last.Answer = status, nil
	switch status {
	case pluginpb.Status_TIMEOUT:
		last.Limit, last.LimitSize = pluginpb.Limit_CPU_TIME, last.CpuNanos
	case pluginpb.Status_CUTOFF:
		cell.BeatenByNanos, cell.Cutoff = last.CpuNanos/4, 4
	}
	return cell
}

func recordOf(revision uint32, model string, cells ...*farmpb.Cell) *farmpb.Record {
	return &farmpb.Record{Revision: revision, Host: &farmpb.Host{Name: "node", CpuModel: model}, Cells: cells, WallLimitNanos: 20 * second}
}

func rowOf(revision *farmpb.Revision, records ...*farmpb.Record) *Row {
	return NewRules(revision).Row(&farmpb.Instance{}, "x", records)
}

// statuses spells a row as a word per run, with "-" for a gap, "?" for an unread run and "|" between the cells.
func statuses(row *Row) string {
	var cells []string
	for _, cell := range row.Cells {
		var words []string
		for _, run := range cell {
			switch {
			case run.Result == nil:
				words = append(words, "-")
			case run.Unread:
				words = append(words, "?")
			default:
				words = append(words, run.Status.Word())
			}
		}
		cells = append(cells, strings.Join(words, " "))
	}
	return strings.Join(cells, "|")
}

func TestWhatIsReused(t *testing.T) {
	history := []*farmpb.Record{
		recordOf(1, "x", cellOf('a', "5", 10, 10), endedBy(pluginpb.Status_CUTOFF, cellOf('b', "", 40)),
			endedBy(pluginpb.Status_CRASH, cellOf('c', "5", 90, 1)), endedBy(pluginpb.Status_TIMEOUT, cellOf('d', "", 2*second))),
		recordOf(2, "x", cellOf('e', "5", 500, 500)),
		recordOf(3, "y", cellOf('a', "5", 20, 20)),
	}
	for name, c := range map[string]struct {
		number             uint32
		solvers, cpu, want string
		retry              *farmpb.Retry
	}{
		"a later record is not seen": {number: 1, solvers: "abcde", cpu: "x", want: "ok ok|cutoff|ok crash|timeout|- -"},
		"all of one model":           {number: 4, solvers: "abcde", cpu: "x", want: "ok ok|cutoff|ok crash|timeout|ok ok"},
		"the winner is gone":         {number: 4, solvers: "be", cpu: "x", want: "- -|ok ok"},
		"another model":              {number: 4, solvers: "ae", cpu: "y", want: "ok ok|- -"},
		"any model that is whole":    {number: 4, solvers: "ae", cpu: farmpb.AnyCPU, want: "ok ok|ok ok"},
		"else the newest model":      {number: 4, solvers: "aef", cpu: farmpb.AnyCPU, want: "ok ok|- -|- -"},
		"retry":                      {4, "acd", "x", "ok ok|ok -|timeout", &farmpb.Retry{Revision: 4}},
		"retry another solver":       {4, "acd", "x", "ok ok|ok crash|timeout", &farmpb.Retry{Revision: 4, Solver: "a"}},
		"retry another host":         {4, "acd", "x", "ok ok|ok crash|timeout", &farmpb.Retry{Revision: 4, Host: "other"}},
		"retry time-outs":            {4, "acd", "x", "ok ok|ok crash|- -", &farmpb.Retry{Revision: 4, Statuses: []pluginpb.Status{pluginpb.Status_TIMEOUT}}},
	} {
		revision := revisionOf(c.number, c.solvers)
		revision.Sweep.Cpu = c.cpu
		if c.retry != nil {
			revision.Retries = []*farmpb.Retry{c.retry}
		}
		row := NewRules(revision).Row(&farmpb.Instance{}, c.cpu, history)
		if got := statuses(row); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestARunStandsUnderAnyLimitsThatItMet(t *testing.T) {
	quick, mixed := cellOf('a', "5", second/10, second/10), cellOf('b', "5", second/2, second*3/2)
	mixed.Runs[0].PeakMemory = 300
	mixed.Runs[1].Incumbents = []*pluginpb.Incumbent{{Nanos: second / 2, Objective: 9}, {Nanos: second * 5 / 4, Objective: 5}}
	hungry, waiting := endedBy(pluginpb.Status_MEMOUT, cellOf('d', "", 5)), endedBy(pluginpb.Status_TIMEOUT, cellOf('e', "", 5))
	hungry.Runs[0].Limit, hungry.Runs[0].LimitSize, hungry.Runs[0].PeakMemory = pluginpb.Limit_MEMORY, 1000, 1001
	waiting.Runs[0].Limit, waiting.Runs[0].LimitSize, waiting.Runs[0].WallNanos = pluginpb.Limit_WALL_TIME, 20*second, 20*second
	record := recordOf(1, "x", quick, mixed, endedBy(pluginpb.Status_TIMEOUT, cellOf('c', "", 2*second)), hungry, waiting)

	for name, c := range map[string]struct {
		edit func(*farmpb.Revision)
		want string
	}{
		"the same limits":   {func(*farmpb.Revision) {}, "ok ok|ok ok|timeout|memout|timeout"},
		"more time":         {func(r *farmpb.Revision) { r.Sweep.TimeoutNanos *= 2 }, "ok ok|ok ok|- -|memout|timeout"},
		"less time":         {func(r *farmpb.Revision) { r.Sweep.TimeoutNanos /= 2 }, "ok ok|ok timeout|timeout|memout|timeout"},
		"more wall time":    {func(r *farmpb.Revision) { r.Sweep.WallLimitNanos *= 2 }, "ok ok|ok ok|timeout|memout|- -"},
		"less wall time":    {func(r *farmpb.Revision) { r.Sweep.WallLimitNanos = second }, "ok ok|ok timeout|timeout|memout|timeout"},
		"more memory":       {func(r *farmpb.Revision) { r.Sweep.MemoryLimit = 2000 }, "ok ok|ok ok|timeout|- -|timeout"},
		"no memory limit":   {func(r *farmpb.Revision) { r.Sweep.MemoryLimit = 0 }, "ok ok|ok ok|timeout|- -|timeout"},
		"less memory":       {func(r *farmpb.Revision) { r.Sweep.MemoryLimit = 200 }, "ok ok|memout|timeout|memout|timeout"},
		"more runs":         {func(r *farmpb.Revision) { r.Sweep.Runs = 3 }, "ok ok -|ok ok -|timeout|memout|timeout"},
		"fewer runs":        {func(r *farmpb.Revision) { r.Sweep.Runs = 1 }, "ok|ok|timeout|memout|timeout"},
		"retry takes waits": {func(r *farmpb.Revision) { r.Retries = []*farmpb.Retry{{Revision: 2}} }, "ok ok|ok ok|timeout|- -|- -"},
	} {
		revision := revisionOf(2, "abcde")
		revision.Sweep.MemoryLimit = 1000
		c.edit(revision)
		if got := statuses(rowOf(revision, record)); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}

	revision := revisionOf(2, "b")
	revision.Sweep.TimeoutNanos = second
	stopped := rowOf(revision, record).Cells[0][1]
	if stopped.CPUNanos != second || stopped.Answer.Text() != "9" {
		t.Errorf("under a lower time-out the run took %d ns and had reached %q, want the limit and 9", stopped.CPUNanos, stopped.Answer.Text())
	}
}

func TestACutStandsOnlyWhileItsSolverIsShownToLose(t *testing.T) {
	record := recordOf(1, "x", cellOf('a', "5", 100, 100), endedBy(pluginpb.Status_CUTOFF, cellOf('b', "", 400)))
	for cutoff, want := range map[float64]string{4: "cutoff", 2: "cutoff", 8: "- -", 0: "- -"} {
		revision := revisionOf(2, "ab")
		revision.Sweep.Cutoff = cutoff
		if got := statuses(rowOf(revision, record)); got != "ok ok|"+want {
			t.Errorf("a cutoff of %v gave %s", cutoff, got)
		}
	}
	slower := recordOf(1, "x", cellOf('a', "5", 100, 400), endedBy(pluginpb.Status_CUTOFF, cellOf('b', "", 400)))
	if got := statuses(rowOf(revisionOf(1, "ab"), slower)); got != "ok ok|- -" {
		t.Errorf("a leader that slowed down gave %s", got)
	}
	if got := statuses(rowOf(revisionOf(1, "ab"), slower, recordOf(1, "x", cellOf('b', "5", 450, 450)))); got != "ok ok|ok ok" {
		t.Errorf("the second attempt gave %s", got)
	}
}

func TestTheFirstResultOfARunStands(t *testing.T) {
	second := cellOf('a', "5", 30)
	second.FirstRun = 1
	row := rowOf(revisionOf(1, "a"), recordOf(1, "x", second), recordOf(1, "x", cellOf('a', "5", 10, 20)))
	if cell := row.Cells[0]; cell[0].CPUNanos != 10 || cell[1].CPUNanos != 30 {
		t.Errorf("the runs took %d and %d", cell[0].CPUNanos, cell[1].CPUNanos)
	}
}

func TestRunsFollowAnInstancesBytes(t *testing.T) {
	made := func(maker uint64, hash string, cells ...*farmpb.Cell) *farmpb.Record {
		record := recordOf(uint32(maker), "x", cells...)
		record.Maker, record.Hash = maker, []byte(hash)
		return record
	}
	old, rules, instance := made(1, "bytes", cellOf('a', "5", 1, 1)), NewRules(revisionOf(2, "a")), &farmpb.Instance{Maker: 2}
	if row := rules.Row(instance, "x", []*farmpb.Record{old}); row.Done() || !row.Unverified || len(row.Wanted(1)) != 0 {
		t.Errorf("before the instance is made again: done %v, wanted %v", row.Done(), row.Wanted(1))
	}
	if row := rules.Row(instance, "x", []*farmpb.Record{old, made(2, "bytes")}); !row.Done() {
		t.Errorf("the same bytes gave %s", statuses(row))
	}
	if row := rules.Row(instance, "x", []*farmpb.Record{old, made(2, "others")}); statuses(row) != "- -" || row.Cells[0][0].Cause != OtherBytes {
		t.Errorf("other bytes gave %s", statuses(row))
	}
}

func TestChangedPatternsAreAppliedToLogs(t *testing.T) {
	cell := cellOf('a', "5", 1, 1)
	cell.Reading, cell.Runs[0].LogId = 1, []byte("log")
	revision := revisionOf(2, "a")
	revision.Sweep.Columns[0].Reading = 2
	measured := recordOf(1, "x", cell)
	if row := rowOf(revision, measured); statuses(row) != "? -" || row.Cells[0][1].Cause != NoLog {
		t.Errorf("before reading: %s", statuses(row))
	}
	reader := recordOf(2, "x")
	reader.Host.Name = "reader"
	reader.Readings = []*farmpb.Reading{{Key: 2, Result: &pluginpb.RunResult{LogId: []byte("log"), Answer: &pluginpb.Answer{Objective: "6"}}}}
	if run := rowOf(revision, measured, reader).Cells[0][0]; !run.OK() || run.Answer.Text() != "6" || run.Record.Host.Name != "node" {
		t.Errorf("after reading: %+v", run)
	}
}

func TestHarmlessChangesChain(t *testing.T) {
	revision := revisionOf(3, "c")
	revision.Harmless = []*farmpb.HarmlessChange{{OldKey: 'a', NewKey: 'b'}, {OldKey: 'b', NewKey: 'c'}, {OldKey: 'x', NewKey: 'y'}}
	if got := statuses(rowOf(revision, recordOf(1, "x", cellOf('a', "5", 1), cellOf('x', "5", 1, 1)))); got != "ok -" {
		t.Errorf("got %s", got)
	}
}

func anyRecords(r *rapid.T) []*farmpb.Record {
	var records []*farmpb.Record
	for number := range rapid.Uint32Range(1, 6).Draw(r, "records") {
		record := recordOf(number/2+1, rapid.SampledFrom([]string{"x", "x", "y"}).Draw(r, "model"))
		record.Maker = rapid.Uint64Range(0, 1).Draw(r, "maker")
		record.Hash = []byte{1}
		for _, solver := range rapid.SliceOfDistinct(rapid.RuneFrom([]rune("abcd")), rapid.ID).Draw(r, "solvers") {
			cell := cellOf(solver, rapid.SampledFrom([]string{"5", "6"}).Draw(r, "answer"), rapid.Int64Range(1, 3*second).Draw(r, "time"))
			cell.FirstRun = rapid.Uint32Range(0, 2).Draw(r, "run")
			status := pluginpb.Status(rapid.Int32Range(-6, 6).Draw(r, "status"))
			if status > 0 {
				endedBy(status, cell)
			}
			record.Cells = append(record.Cells, cell)
		}
		records = append(records, record)
	}
	return records
}

func TestReadingChangesNoRecordAndPruningNoRow(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		records := anyRecords(r)
		encoded := encode(r, records...)
		revision := revisionOf(rapid.Uint32Range(1, 4).Draw(r, "revision"), "abc")
		revision.Retries = []*farmpb.Retry{{Revision: rapid.Uint32Range(0, revision.Number).Draw(r, "retry")}}
		revision.Sweep.Cpu = rapid.SampledFrom([]string{"", farmpb.AnyCPU}).Draw(r, "cpu")

		whole := rowOf(revision, records...)
		if !slices.EqualFunc(encoded, encode(r, records...), slices.Equal) {
			r.Fatal("building the row changed a record")
		}
		if whole.Done() != (whole.OpenWidths([]uint32{1}) == 0) {
			r.Fatalf("%s is done: %v, but not so by its widths", statuses(whole), whole.Done())
		}
		pruned, err := NewRules(revision).Prune(&farmpb.Instance{}, "x", encoded)
		if err != nil {
			r.Fatal(err)
		}
		kept, _ := Decode(pruned)
		got := rowOf(revision, kept...)
		sameRun := func(a, b Run) bool { return proto.Equal(a.Result, b.Result) && a.Status == b.Status }
		if !slices.EqualFunc(got.Cells, whole.Cells, func(a, b Cell) bool { return slices.EqualFunc(a, b, sameRun) }) || got.Done() != whole.Done() {
			r.Fatalf("pruned: %s, whole: %s", statuses(got), statuses(whole))
		}
	})
}

func encode(t interface{ Fatal(...any) }, records ...*farmpb.Record) (encoded [][]byte) {
	for _, record := range records {
		data, err := proto.Marshal(record)
		if err != nil {
			t.Fatal(err)
		}
		encoded = append(encoded, data)
	}
	return encoded
}

func TestWaitingCountsTowardsTheTimeout(t *testing.T) {
	client := cellOf('a', "5", second/100, second/100)
	for i, waited := range []int64{second, 3 * second} {
		client.Runs[i].WaitedNanos, client.Runs[i].WallNanos = waited, waited+second/100
	}
	record, revision := recordOf(1, "x", client), revisionOf(1, "a")
	row := rowOf(revision, record)
	if got, stopped := statuses(row), row.Cells[0][1]; got != "ok timeout" || stopped.Nanos(revision.Sweep) != 2*second || stopped.WallNanos != 2*second {
		t.Errorf("got %s after %d ns, want a time-out of the second run at 2 s", got, stopped.Nanos(revision.Sweep))
	}

	revision.Number, revision.Retries = 2, []*farmpb.Retry{{Revision: 2}}
	if got := statuses(rowOf(revision, record)); got != "ok -" {
		t.Errorf("a retry leaves %s", got)
	}
	revision.Retries, revision.Sweep.TimeoutNanos = nil, 4*second
	if got := statuses(rowOf(revision, record)); got != "ok ok" {
		t.Errorf("a higher time-out gives %s", got)
	}
}

func TestACutHoldsOnlyOnAClockThatReachedTheBar(t *testing.T) {
	parallel := endedBy(pluginpb.Status_CUTOFF, cellOf('b', "", 400))
	parallel.Runs[0].WallNanos = 50
	record := recordOf(1, "x", cellOf('a', "5", 100, 100), parallel)
	for byWall, want := range map[bool]string{false: "ok ok|cutoff", true: "ok ok|- -"} {
		revision := revisionOf(2, "ab")
		revision.Sweep.ByWall = byWall
		if got := statuses(rowOf(revision, record)); got != want {
			t.Errorf("by wall time %v: got %s, want %s", byWall, got, want)
		}
	}
}

func TestLowerLimitAfterARetryMeasuresNothing(t *testing.T) {
	revision := revisionOf(3, "a")
	revision.Sweep.TimeoutNanos = second / 2
	revision.Retries = []*farmpb.Retry{{Revision: 2, Statuses: []pluginpb.Status{pluginpb.Status_TIMEOUT}}}
	row := rowOf(revision, recordOf(1, "x", cellOf('a', "1", second, second)))
	if got := statuses(row); got != "timeout" {
		t.Errorf("got %q, want the finished run as a time-out", got)
	}
}
