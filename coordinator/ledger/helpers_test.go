package ledger_test

import (
	"context"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/solverfarm/solverfarm/coordinator/ledger"
	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/jobs/queue"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/results"
)

// open opens a ledger until the test ends.
func open(t *testing.T, dir string) *ledger.Ledger {
	t.Helper()
	store, err := ledger.Open(dir)
	testenv.Must(t, err)
	t.Cleanup(func() { store.Close() })
	return store
}

// logSource reads logs in pages so small that most logs span two.
type logSource struct{ *ledger.Ledger }

func (s logSource) Logs(_ context.Context, request *farmpb.LogsRequest) (*farmpb.Logs, error) {
	return s.Ledger.Logs(request, 200)
}

// shown spells out all that a bundle of a revision would be made from.
func shown(store *ledger.Ledger, name string, number uint32) (string, error) {
	state, err := store.Revision(name, number)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	fmt.Fprintln(&text, state.Revision)
	page, err := (&ledger.Pager{Ledger: store}).Page(&farmpb.RowsRequest{Name: name, Number: number}, 1<<30)
	if err != nil {
		return "", err
	}
	var ids [][]byte
	for _, entry := range page.Rows {
		records, err := results.Decode(entry.Records)
		if err != nil {
			return "", err
		}
		row := results.NewRules(state.Revision).Row(entry.Instance, page.CpuModel, records)
		fmt.Fprintln(&text, row.Status(), hex.EncodeToString(row.Hash), row.Answer, row.Features.GetFeatures())
		for _, run := range slices.Concat(row.Cells...) {
			fmt.Fprintln(&text, run.Result, run.Record.GetRevision())
			if id := run.Result.GetLogId(); id != nil {
				ids = append(ids, id)
			}
		}
	}
	err = queue.ReadLogs(context.Background(), logSource{store}, name, ids, func(_, log []byte) error {
		fmt.Fprintf(&text, "%x\n", log)
		return nil
	})
	return text.String(), err
}

// shownIn is shown for the latest revision in a farm's folder.
func shownIn(dir, name string) (string, error) {
	store, err := ledger.OpenReadOnly(dir)
	if err != nil {
		return "", err
	}
	defer store.Close()
	return shown(store, name, 0)
}

func fileIn(t *testing.T, dir string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, ledger.File))
	testenv.Must(t, err)
	return data
}

// folderWith makes a farm's folder whose ledger has that content.
func folderWith(t *testing.T, data []byte) string {
	t.Helper()
	dir := t.TempDir()
	testenv.Must(t, os.WriteFile(filepath.Join(dir, ledger.File), data, 0o600))
	return dir
}

func compact(t *testing.T, store *ledger.Ledger, compaction *farmpb.Compaction) *farmpb.Findings {
	t.Helper()
	findings, err := store.Compact(t.Context(), compaction)
	testenv.Must(t, err)
	return findings
}
