package jobs

import (
	"crypto/rand"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/plugins/trace"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

func TestRunWithTooManyLatePathsIsNeverReused(t *testing.T) {
	list := &farmpb.LateFiles{Solver: "mine"}
	for range 60_000 {
		list.Files = append(list.Files, &pluginpb.LateFile{Path: rand.Text(), State: trace.AbsentState})
	}
	record := &farmpb.Record{Cells: []*farmpb.Cell{{LateFiles: list.Pack()}}}
	record.FitLateFiles()
	if size := proto.Size(record); size > 1000 {
		t.Fatalf("the record takes %d bytes", size)
	}
	loaded := &Loaded{Sweep: &farmpb.Sweep{Folder: t.TempDir()}}
	first := testenv.Sure(loaded.WithOutdated(record.AllLateFiles()))
	second := testenv.Sure(loaded.WithOutdated(record.AllLateFiles()))
	if len(newlyOutdated(first.Sweep, second.Sweep, "mine")) != 1 {
		t.Errorf("two submissions have the same note: %v", second.Sweep.Outdated)
	}
}
