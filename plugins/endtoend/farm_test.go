package endtoend

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/plugins"
	"github.com/solverfarm/solverfarm/plugins/internal/badsolvers"
	"github.com/solverfarm/solverfarm/results/bundle"
)

func TestMain(m *testing.M) {
	if append(os.Args, "")[1] == badsolvers.Role {
		plugins.Serve(badsolvers.Plugin())
		return
	}
	os.Exit(m.Run())
}

// farm is the path of the solverfarm command.
type farm string

func TestEndToEnd(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds and runs whole programs")
	}
	f := farm(testenv.Binary(t))
	t.Run("bad commands", f.badCommands)
	t.Run("bad plugin", f.badPlugin)
	t.Run("awkward paths", f.awkwardPaths)
	t.Run("bad heuristics", f.badHeuristics)
	t.Run("goplugin", f.goPluginExample)
	t.Run("sat", f.satExample)
	t.Run("heuristic", f.heuristicExample)
	t.Run("peers", f.peersExample)
}

type pulled struct {
	manifest    bundle.Manifest
	runs, table []testenv.Row
}

// run measures a sweep, and checks the exit status and that no scratch file is left.
func (f farm) run(t *testing.T, sweep string, status int) pulled {
	t.Helper()
	dir, scratch := t.TempDir(), filepath.Join(t.TempDir(), `it's "scratch"`)
	testenv.Must(t, os.Mkdir(scratch, 0o700))
	cmd := exec.CommandContext(t.Context(), string(f), "run", sweep, "--out", "out")
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "TMPDIR="+scratch)
	if output, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != status {
		t.Fatalf("exit status %d, want %d:\n%s", cmd.ProcessState.ExitCode(), status, output)
	}
	if left, _ := os.ReadDir(scratch); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
	b := pulled{runs: testenv.Rows(t, filepath.Join(dir, "out", "runs.csv")), table: testenv.Rows(t, filepath.Join(dir, "out", "metadata.csv"))}
	manifest, err := os.ReadFile(filepath.Join(dir, "out", "manifest.json"))
	testenv.Must(t, err)
	testenv.Must(t, json.Unmarshal(manifest, &b.manifest))
	return b
}

// expect checks a solver's statuses in order, and the reason of each run that is not ok.
func (b pulled) expect(t *testing.T, solver, statuses, reason string) {
	t.Helper()
	var got []string
	for _, run := range b.runs {
		if run["solver"] != solver {
			continue
		}
		got = append(got, run["status"])
		if run["status"] != "ok" && !strings.Contains(run["reason"], reason) {
			t.Errorf("%s: the reason is %q, want %q", solver, run["reason"], reason)
		}
	}
	if strings.Join(got, " ") != strings.TrimSpace(statuses) {
		t.Errorf("%s: got %v, want %s", solver, got, statuses)
	}
}

// expectFull checks that the table has that many rows, each with a value in every column named.
func (b pulled) expectFull(t *testing.T, rows int, columns ...string) {
	t.Helper()
	if len(b.table) != rows {
		t.Errorf("the table has %d rows, want %d", len(b.table), rows)
	}
	for _, r := range b.table {
		for _, column := range columns {
			if r[column] == "" {
				t.Fatalf("no %s in %v", column, r)
			}
		}
	}
	for _, solver := range b.manifest.Solvers {
		if solver.Unchecked {
			t.Errorf("%s is unchecked", solver.Name)
		}
	}
}

// write makes an executable file, and returns its path.
func write(t *testing.T, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	testenv.Must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	testenv.Must(t, os.WriteFile(path, []byte(content), 0o700))
	return path
}
