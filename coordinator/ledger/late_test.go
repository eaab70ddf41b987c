package ledger_test

import (
	"fmt"
	"testing"

	"github.com/solverfarm/solverfarm/coordinator/ledger"
	"github.com/solverfarm/solverfarm/coordinator/ledger/ledgertest"
	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

func TestLateFilesComeInPagesAndOutlastACompaction(t *testing.T) {
	const jobs = 700
	store := open(t, t.TempDir())
	survey := ledgertest.New(t, "late", jobs).Submit(store)
	change := &ledger.Change{View: survey.View, Progress: survey.Progress}
	for job := range uint32(jobs) {
		record := &farmpb.Record{Revision: 1, Host: &farmpb.Host{}, LateFiles: fmt.Appendf(nil, "%1000d", job)}
		testenv.Sure(change.Add(job, record))
	}
	testenv.Must(t, store.Commit(change))

	check := func() {
		t.Helper()
		found, pages := map[string]bool{}, 0
		for from := uint32(1); from != 0; pages++ {
			page := testenv.Sure(store.LateFiles(&farmpb.LateFilesRequest{Sweep: "late", From: from}))
			for _, list := range page.Lists {
				found[string(list)] = true
			}
			from = page.Next
		}
		if len(found) != jobs || pages < 2 {
			t.Errorf("found %d lists in %d pages, want %d in several", len(found), pages, jobs)
		}
	}
	check()
	compact(t, store, &farmpb.Compaction{})
	check()
}
