package results

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
	"github.com/solverfarm/solverfarm/results/bundle"
)

// sourceOf has one file per name, and a record for each of the first. A log is its own id.
func sourceOf(t *testing.T, revision *farmpb.Revision, names []string, records ...*farmpb.Record) Source {
	source := Source{Revision: revision}
	source.Page = func(_ context.Context, from uint32) (*farmpb.Rows, error) {
		page := &farmpb.Rows{CpuModel: "x"}
		if int(from) < len(names) {
			page.Rows = []*farmpb.Row{{Source: "files", Instance: &farmpb.Instance{Repetition: 1, File: &farmpb.InputFile{Name: names[from]}}}}
		}
		if int(from) < len(records) {
			page.Rows[0].Records = encode(t, records[from])
		}
		return page, nil
	}
	source.Logs = func(_ context.Context, ids [][]byte, visit func(id, log []byte) error) (err error) {
		for _, id := range ids {
			err = errors.Join(err, visit(id, id))
		}
		return err
	}
	return source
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
		recordOf(1, "x", cellOf('a', "7", 10, 30), endedBy(pluginpb.Status_TIMEOUT, cellOf('b', "7", 1, 2*second))),
		recordOf(1, "x"),
		{Revision: 1, Failure: "line 3: broken"},
	}
	records[2].Answer = &pluginpb.Answer{Outcome: pluginpb.Outcome_INFEASIBLE, Reason: "unbalanced", Certified: true}
	for i, name := range []string{"size", "depth", "size"} {
		records[i].FeatureKey, records[i].FeatureNames, records[i].Features = 9, []string{name}, []float64{1.0 / 3}
	}
	dir := t.TempDir()
	m, err := Write(t.Context(), dir, sourceOf(t, revision, []string{"=cmd()", "a,\"b\"", "infeasible", "broken", "later"}, records...))
	if err != nil {
		t.Fatal(err)
	}
	if got, want := read(t, dir, bundle.MetadataFile), "Instances,Source,feature_size,feature_depth,algo_a,algo_b\n"+
		"'=cmd(),files,0.3333333333333333,,0.500000002,0.000000003\n"+
		"\"a,\"\"b\"\"\",files,,0.3333333333333333,0.00000002,\n"; got != want {
		t.Errorf("the table is\n%s", got)
	}
	for file, want := range map[string]string{bundle.RunsFile: "'=cmd(),a,1,ok,1.000000001,1.000000001,-5,node,0,7,,,\n", bundle.InstancesFile: "failed,,line 3: broken"} {
		if got := read(t, dir, file); !strings.Contains(got, want) {
			t.Errorf("%s is\n%s", file, got)
		}
	}
	a, b := m.Solvers[0], m.Solvers[1]
	if got := fmt.Sprint(m.Complete, m.Instances, a.Wins, b.Wins, b.Cells, *b.PAR10Seconds, *m.Trust.WinnerWithinNoise, m.HasFailures()); got !=
		"false map[failed:1 infeasible:1 optimal:2 pending:1] 1 1 map[ok:1 timeout:1] 20.000000003 0.5 true" {
		t.Errorf("the manifest says %s", got)
	}
}

func TestQualityIsRankedInItsDirection(t *testing.T) {
	for maximize, winner := range map[bool]int{false: 0, true: 1} {
		revision, dir := revisionOf(1, "abc"), t.TempDir()
		revision.Sweep.ByObjective, revision.Sweep.Maximize = true, maximize
		record := recordOf(1, "x", cellOf('a', "0.1", 9, 9, 9), cellOf('b', "12", 1, 1, 1), cellOf('c', "none", 1, 1, 1))
		m, err := Write(t.Context(), dir, sourceOf(t, revision, []string{"i"}, record))
		if err != nil || m.Solvers[winner].Wins != 1 || m.Solvers[1-winner].Wins != 0 || !strings.HasSuffix(read(t, dir, bundle.MetadataFile), "i,files,0.1,12,\n") {
			t.Errorf("maximize = %v gave %+v, %v", maximize, m, err)
		}
	}
}

func TestDestination(t *testing.T) {
	dir, pages := t.TempDir(), sourceOf(t, nil, []string{"i"})
	write := func(name, sweep string, pages Source) error {
		revision := revisionOf(1, "a")
		revision.Sweep.Name = sweep
		pages.Revision = revision
		_, err := Write(t.Context(), filepath.Join(dir, name), pages)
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
	broken := Source{Page: func(context.Context, uint32) (*farmpb.Rows, error) { return nil, errors.New("gone") }}
	if entries, _ := os.ReadDir(filepath.Join(dir, "new/own")); write("new/own", "study", broken) == nil || read(t, dir, "new/own", bundle.ChecksumsFile) != before || len(entries) != 9 {
		t.Error("a failed pull touched the earlier bundle")
	}
	archive, err := zip.OpenReader(filepath.Join(dir, "own.zip"))
	if err != nil || len(archive.File) != 8 {
		t.Fatal(err)
	}
	archive.Close()
}

func TestFailuresOnAnInfeasibleInstanceCount(t *testing.T) {
	revision := revisionOf(1, "abcd")
	revision.Sweep.Runs = 1
	record := recordOf(1, "x", cellOf('a', "", 5), cellOf('b', "", 6), cellOf('c', "7", 1), endedBy(pluginpb.Status_TIMEOUT, cellOf('d', "", 2*second)))
	record.Cells[0].Runs[0].Answer.Outcome, record.Cells[1].Runs[0].Answer.Outcome = pluginpb.Outcome_INFEASIBLE, pluginpb.Outcome_INFEASIBLE
	m := testenv.Sure(Write(t.Context(), t.TempDir(), sourceOf(t, revision, []string{"i"}, record)))
	got := fmt.Sprint(m.Instances, m.Solvers[0].Wins, m.Solvers[2].Cells, m.Solvers[3].Cells, *m.Solvers[3].PAR10Seconds)
	if got != "map[infeasible:1] 1 map[wrong:1] map[timeout:1] 20" {
		t.Errorf("the manifest says %s", got)
	}
}

func TestAClientDoesNotWinByItsServersWork(t *testing.T) {
	revision := revisionOf(1, "ab")
	revision.Sweep.Runs = 1
	record := recordOf(1, "x", cellOf('a', "5", 2e6), cellOf('b', "5", 10e6))
	record.Cells[0].Runs[0].WaitedNanos = 98e6
	dir := t.TempDir()
	m := testenv.Sure(Write(t.Context(), dir, sourceOf(t, revision, []string{"i"}, record)))
	if table := read(t, dir, bundle.MetadataFile); m.Solvers[0].Wins != 0 || m.Solvers[0].WaitedRuns != 1 || !strings.HasSuffix(table, "i,files,0.1,0.01\n") {
		t.Errorf("%+v\n%s", m.Solvers, table)
	}
}

func TestLogsMetricsAndIncumbentsReachTheBundle(t *testing.T) {
	revision := revisionOf(1, "a")
	revision.Sweep.Columns[0].Metrics = []string{"gap"}
	record := recordOf(1, "x", cellOf('a', "5", 4))
	run := record.Cells[0].Runs[0]
	run.LogId, run.Metrics, run.Incumbents = []byte("printed"), []float64{0.25}, []*pluginpb.Incumbent{{Nanos: second / 2, Objective: 7.5}}
	for _, name := range []string{"folder", "archive.zip"} {
		path := filepath.Join(t.TempDir(), name)
		testenv.Sure(Write(t.Context(), path, sourceOf(t, revision, []string{"../up/i"}, record)))
		opened := testenv.Sure(bundle.Open(path))
		defer opened.Close()
		logs := testenv.Sure(opened.OpenLogs())
		defer logs.Close()
		first := bundle.RunName{Instance: "../up/i", Solver: "a", Run: 1}
		if log := testenv.Sure(logs.Read(first)); string(log) != "printed" || !filepath.IsLocal(first.LogPath()) {
			t.Errorf("%s has the log %q at %s", name, log, first.LogPath())
		}
		// The instance is pending, since it lacks its second run. The first is shown all the same.
		for file, want := range map[string]string{bundle.RunsFile: ",node,0,0.25,7,", bundle.IncumbentsFile: "../up/i,a,1,0.5,7.5\n"} {
			if got := testenv.Sure(fs.ReadFile(opened.FS, file)); !strings.Contains(string(got), want) {
				t.Errorf("%s is\n%s", file, got)
			}
		}
	}
}
