package results

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
	"github.com/solverfarm/solverfarm/results/bundle"
)

// revisionOf has one column per letter, keyed by that letter.
func revisionOf(number uint32, solvers string) *farmpb.Revision {
	sweep := &farmpb.Sweep{Name: "study", Runs: 2, TimeoutNanos: 1e9, Cutoff: 4}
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

func endedBy(status pluginpb.Status, cell *farmpb.Cell) *farmpb.Cell {
	last := cell.Runs[len(cell.Runs)-1]
	last.Status, last.Answer, cell.BeatenByNanos = status, nil, last.CpuNanos/4
	return cell
}

func recordOf(revision uint32, model string, cells ...*farmpb.Cell) *farmpb.Record {
	return &farmpb.Record{Revision: revision, Host: &farmpb.Host{Name: "node", CpuModel: model}, Cells: cells}
}

func statuses(row *Row) string {
	var words []string
	for _, cell := range row.Cells {
		if words = append(words, "-"); cell.Cell != nil {
			words[len(words)-1] = StatusOf(cell.Cell).Word()
		}
	}
	return strings.Join(words, " ")
}

func TestJudging(t *testing.T) {
	for _, c := range []struct{ solvers, answers, certified, want string }{
		{"abc", "5 5.0 5e0", "", "ok ok ok"},
		{"abc", "5 5 6", "", "ok ok wrong"},
		{"abc", "5 5 6", "6", "wrong wrong ok"},
		{"ab", "5 6", "", "wrong wrong"},
		{"aA", "5 6", "", "wrong wrong"},
		{"aAb", "5 6 6", "", "wrong ok ok"},
		{"aAb", "5 5 6", "", "wrong wrong wrong"}, // Two settings of one solver have one vote.
		{"ab", "SAT sat", "", "ok ok"},
		{"ab", "9007199254740993 9007199254740992", "9007199254740993", "ok wrong"},
	} {
		record := recordOf(1, "x")
		for i, answer := range strings.Fields(c.answers) {
			record.Cells = append(record.Cells, cellOf(rune(c.solvers[i]), answer, 1, 1))
		}
		if c.certified != "" {
			record.Answer = &pluginpb.Answer{Objective: c.certified, Certified: true}
		}
		if got := statuses(Judge(revisionOf(1, c.solvers), record)); got != c.want {
			t.Errorf("%+v gave %s", c, got)
		}
	}
}

func TestWhatIsReused(t *testing.T) {
	history := func() []*farmpb.Record {
		return []*farmpb.Record{
			recordOf(1, "x", cellOf('a', "5", 10, 10), endedBy(pluginpb.Status_CUTOFF, cellOf('b', "", 40)),
				endedBy(pluginpb.Status_CRASH, cellOf('c', "5", 90, 1)), endedBy(pluginpb.Status_TIMEOUT, cellOf('d', "", 1e9))),
			recordOf(2, "x", cellOf('e', "5", 500, 500)),
			recordOf(3, "y", cellOf('a', "5", 20, 20)),
		}
	}
	for _, c := range []struct {
		number, retryFrom  uint32
		solvers, cpu, want string
	}{
		{1, 0, "abcde", "x", "ok cutoff crash timeout -"},
		{4, 0, "abcde", "x", "ok cutoff crash timeout ok"},
		{4, 4, "abcde", "x", "ok cutoff - timeout ok"},
		{4, 0, "be", "x", "- ok"}, // What beat b is gone.
		{4, 0, "ae", "y", "ok -"},
		{4, 0, "ae", farmpb.AnyCPU, "ok ok"},
		{4, 0, "af", farmpb.AnyCPU, "- -"},
	} {
		revision := revisionOf(c.number, c.solvers)
		revision.RetryFrom, revision.Sweep.Cpu = c.retryFrom, c.cpu
		row := Merge(revision, c.cpu, history())
		if got := statuses(row); got != c.want || slices.ContainsFunc(row.Records, func(r *farmpb.Record) bool { return !proto.Equal(r.Host, row.Records[0].Host) }) {
			t.Errorf("%+v gave %s from %v", c, got, row.Records)
		}
	}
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

func TestPruningChangesNoRow(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		var records []*farmpb.Record
		for number := range rapid.Uint32Range(1, 6).Draw(r, "records") {
			record := recordOf(number+1, rapid.SampledFrom([]string{"x", "y"}).Draw(r, "model"))
			for _, solver := range rapid.SliceOfDistinct(rapid.RuneFrom([]rune("abcd")), rapid.ID).Draw(r, "solvers") {
				cell := cellOf(solver, rapid.SampledFrom([]string{"5", "6"}).Draw(r, "answer"), rapid.Int64Range(1, 99).Draw(r, "time"))
				if status := pluginpb.Status(rapid.Int32Range(-5, 5).Draw(r, "status")); status > 0 {
					endedBy(status, cell)
				}
				record.Cells = append(record.Cells, cell)
			}
			records = append(records, record)
		}
		revision := revisionOf(rapid.Uint32Range(1, 7).Draw(r, "revision"), "abc")
		revision.RetryFrom, revision.Sweep.Cpu = rapid.Uint32Range(0, revision.Number).Draw(r, "retry"), rapid.SampledFrom([]string{"", farmpb.AnyCPU}).Draw(r, "cpu")
		pruned, err := Prune(revision, "x", encode(r, records...))
		kept, _ := Decode(pruned)
		got, want := Merge(revision, "x", kept), Merge(revision, "x", records)
		if err != nil || !slices.EqualFunc(got.Cells, want.Cells, func(a, b Cell) bool { return proto.Equal(a.Cell, b.Cell) }) {
			r.Fatalf("pruned: %s, whole: %s (%v)", statuses(got), statuses(want), err)
		}
	})
}

func pagesOf(t *testing.T, names []string, records ...*farmpb.Record) Pages {
	return func(_ context.Context, from uint32) (*farmpb.Rows, error) {
		page := &farmpb.Rows{CpuModel: "x"}
		if int(from) < len(names) {
			page.Rows = []*farmpb.Row{{Source: "files", Instance: &farmpb.Instance{Repetition: 1, File: &farmpb.InputFile{Name: names[from]}}}}
		}
		if int(from) < len(records) {
			page.Rows[0].Records = encode(t, records[from])
		}
		return page, nil
	}
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestBundle(t *testing.T) {
	revision := revisionOf(1, "ab")
	revision.Sweep.Features, revision.Sweep.FeatureKey = &pluginpb.FeatureSet{Name: "own"}, 9
	records := []*farmpb.Record{
		recordOf(1, "x", cellOf('a', "-5", 1_000_000_001, 3), cellOf('b', "-5", 2, 4)),
		recordOf(1, "x", cellOf('a', "7", 10, 30), endedBy(pluginpb.Status_TIMEOUT, cellOf('b', "7", 1, 1e9))),
		recordOf(1, "x"),
		{Revision: 1, Failure: "line 3: broken"},
	}
	records[2].Answer = &pluginpb.Answer{Outcome: pluginpb.Outcome_INFEASIBLE, Reason: "unbalanced", Certified: true}
	for i, name := range []string{"size", "depth", "size"} {
		records[i].FeatureKey, records[i].FeatureNames, records[i].Features = 9, []string{name}, []float64{1.0 / 3}
	}
	dir := t.TempDir()
	m, err := Write(t.Context(), dir, revision, pagesOf(t, []string{"=cmd()", "a,\"b\"", "infeasible", "broken", "later"}, records...))
	if err != nil {
		t.Fatal(err)
	}
	if got, want := read(t, dir, bundle.MetadataFile), "Instances,Source,feature_size,feature_depth,algo_a,algo_b\n"+
		"'=cmd(),files,0.3333333333333333,,0.500000002,0.000000003\n"+
		"\"a,\"\"b\"\"\",files,,0.3333333333333333,0.00000002,\n"; got != want {
		t.Errorf("the table is\n%s", got)
	}
	for file, want := range map[string]string{bundle.RunsFile: "'=cmd(),a,1,ok,1.000000001,1.000000001,-5,node,0,7,,\n", bundle.InstancesFile: "failed,,line 3: broken"} {
		if got := read(t, dir, file); !strings.Contains(got, want) {
			t.Errorf("%s is\n%s", file, got)
		}
	}
	a, b := m.Solvers[0], m.Solvers[1]
	if got := fmt.Sprint(m.Complete, m.Instances, a.Wins, b.Wins, b.Cells, *b.PAR10Seconds, *m.Trust.WinnerWithinNoise, m.HasFailures()); got !=
		"false map[failed:1 infeasible:1 optimal:2 pending:1] 1 1 map[ok:1 timeout:1] 10.000000003 0.5 true" {
		t.Errorf("the manifest says %s", got)
	}
}

func TestQualityIsRankedInItsDirection(t *testing.T) {
	for maximize, winner := range map[bool]int{false: 0, true: 1} {
		revision, dir := revisionOf(1, "abc"), t.TempDir()
		revision.Sweep.ByObjective, revision.Sweep.Maximize = true, maximize
		record := recordOf(1, "x", cellOf('a', "0.1", 9, 9, 9), cellOf('b', "12", 1, 1, 1), cellOf('c', "none", 1, 1, 1))
		m, err := Write(t.Context(), dir, revision, pagesOf(t, []string{"i"}, record))
		if err != nil || m.Solvers[winner].Wins != 1 || m.Solvers[1-winner].Wins != 0 || !strings.HasSuffix(read(t, dir, bundle.MetadataFile), "i,files,0.1,12,\n") {
			t.Errorf("maximize = %v gave %+v, %v", maximize, m, err)
		}
	}
}

func TestDestination(t *testing.T) {
	dir, pages := t.TempDir(), pagesOf(t, []string{"i"})
	write := func(name, sweep string, pages Pages) error {
		revision := revisionOf(1, "a")
		revision.Sweep.Name = sweep
		_, err := Write(t.Context(), filepath.Join(dir, name), revision, pages)
		return err
	}
	err := errors.Join(write("new/own", "study", pages), write("own.zip", "study", pages),
		os.WriteFile(filepath.Join(dir, "new/own/notes"), []byte("mine"), 0o600), os.WriteFile(filepath.Join(dir, "other.zip"), nil, 0o600),
		write("new/own", "study", pages), write("own.zip", "study", pages))
	if err != nil || read(t, dir, "new/own/notes") != "mine" {
		t.Fatal(err)
	}
	for _, name := range []string{"new", "new/own", "new/own/notes", "own.zip", "other.zip"} {
		if err := write(name, "another", pages); !usage.Is(err) {
			t.Errorf("%s was not refused: %v", name, err)
		}
	}
	before := read(t, dir, "new/own", bundle.ChecksumsFile)
	broken := func(context.Context, uint32) (*farmpb.Rows, error) { return nil, errors.New("gone") }
	if entries, _ := os.ReadDir(filepath.Join(dir, "new/own")); write("new/own", "study", broken) == nil || read(t, dir, "new/own", bundle.ChecksumsFile) != before || len(entries) != 7 {
		t.Error("a failed pull touched the earlier bundle")
	}
	archive, err := zip.OpenReader(filepath.Join(dir, "own.zip"))
	if err != nil || len(archive.File) != 6 {
		t.Fatal(err)
	}
	archive.Close()
}
