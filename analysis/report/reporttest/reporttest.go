// Package reporttest serves the tests of reports.
package reporttest

import (
	"testing"

	"github.com/solverfarm/solverfarm/analysis/report"
	"github.com/solverfarm/solverfarm/internal/testenv"
)

// Written writes a result into a new folder.
func Written[S any](t *testing.T, r *report.Result[S], formats ...report.Format) (dir string) {
	t.Helper()
	dir = t.TempDir()
	folder := testenv.Sure(report.OpenFolder(dir, "test"))
	defer folder.Close()
	testenv.Must(t, r.Write(folder, formats))
	return dir
}
