package endtoend

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/solverfarm/solverfarm/internal/testenv"
)

// example copies an example's folder, so that building it leaves the repository clean.
func example(t *testing.T, name string, tools ...string) string {
	t.Helper()
	for _, tool := range tools {
		testenv.Tool(t, tool)
	}
	dir := t.TempDir()
	testenv.Must(t, os.CopyFS(dir, os.DirFS(filepath.Join(testenv.Root(t), "examples", name))))
	return dir
}

func execute(t *testing.T, dir string, arguments ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), arguments[0], arguments[1:]...)
	cmd.Dir = dir
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%q: %v\n%s", arguments, err, output)
	}
}

func (f farm) goPluginExample(t *testing.T) {
	dir := example(t, "goplugin")
	execute(t, dir, "go", "mod", "edit", "-replace", "github.com/solverfarm/solverfarm="+testenv.Root(t))
	execute(t, dir, "go", "build")
	execute(t, dir, "go", "test")
	b := f.run(t, filepath.Join(dir, "sweep.toml"), 0)
	b.expectFull(t, 4, "algo_edmonds-karp", "algo_dinic", "algo_hipr")
	if paths := b.runs[0]["paths"]; paths == "" || paths == "0" {
		t.Errorf("the first run counted no paths: %v", b.runs[0])
	}
}

func (f farm) satExample(t *testing.T) {
	b := f.run(t, filepath.Join(example(t, "sat", "python3", "minisat", "cadical", "picosat"), "sweep.toml"), 0)
	b.expectFull(t, 12, "feature_ratio", "feature_horn_share", "algo_minisat", "algo_cadical_preset=sat", "algo_cadical_preset=unsat", "algo_picosat")
	answers := map[string]int{}
	for _, run := range b.runs {
		answers[run["objective"]]++
	}
	if len(answers) != 2 || answers["SATISFIABLE"] == 0 || answers["UNSATISFIABLE"] == 0 {
		t.Errorf("the answers are %v", answers)
	}
}

func (f farm) heuristicExample(t *testing.T) {
	b := f.run(t, filepath.Join(example(t, "heuristic", "python3"), "sweep.toml"), 0)
	columns := []string{"algo_search_method=restarts", "algo_search_method=annealing"}
	b.expectFull(t, 4, columns...)
	if b.manifest.Measure != "objective" || !b.manifest.Maximize {
		t.Errorf("the manifest has the measure %q, maximize %v", b.manifest.Measure, b.manifest.Maximize)
	}
	for _, r := range b.table {
		number := func(column string) float64 {
			value, err := strconv.ParseFloat(r[column], 64)
			testenv.Must(t, err)
			return value
		}
		edges := number("feature_nodes") * number("feature_degree") / 2
		for _, column := range columns {
			if cut := number(column); cut <= edges/2 || cut > edges {
				t.Errorf("%s cut %v of %v edges", column, cut, edges)
			}
		}
	}
}

func (f farm) peersExample(t *testing.T) {
	dir := example(t, "peers", "make", "g++")
	for _, header := range []string{"boost/graph/adjacency_list.hpp", "lemon/preflow.h"} {
		if _, err := os.Stat("/usr/include/" + header); err != nil {
			testenv.Missing(t, "the header "+header)
		}
	}
	// Optimising would take most of the test's time.
	execute(t, dir, "make", "-B", "-j2", "CXXFLAGS=-O0", "CPPFLAGS=-I"+filepath.Join(testenv.Root(t), "plugins", "command"))
	b := f.run(t, filepath.Join(dir, "maxflow.toml"), 0)
	b.expectFull(t, 8, "algo_boost", "algo_lemon", "algo_hipr", "algo_pseudoflow")
	if timing := b.manifest.Solvers[0].Timing; timing != "reported" {
		t.Errorf("Boost's timing is %q", timing)
	}
	f.run(t, filepath.Join(dir, "mincost.toml"), 0).expectFull(t, 4, "algo_lemon_algorithm=ns", "algo_lemon_algorithm=cs2", "algo_ns", "algo_cs2")
}
