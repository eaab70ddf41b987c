package plugintest_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/plugins"
	"github.com/solverfarm/solverfarm/plugins/builtin"
	"github.com/solverfarm/solverfarm/plugins/host"
	"github.com/solverfarm/solverfarm/plugins/internal/badsolvers"
	"github.com/solverfarm/solverfarm/plugins/plugintest"
)

func TestMain(m *testing.M) {
	switch append(os.Args, "")[1] {
	case badsolvers.Role:
		plugins.Serve(badsolvers.Plugin())
	case host.BuiltinRole:
		plugins.Serve(builtin.Plugin())
	case "dice":
		plugins.Serve(dice())
	default:
		os.Exit(m.Run())
	}
}

type roll uint64

func (r roll) WriteTo(w io.Writer) (int64, error) {
	n, err := fmt.Fprintln(w, uint64(r))
	return int64(n), err
}

// dice is a problem that leaves too much to chance.
func dice() plugins.Plugin {
	return plugins.Plugin{Problems: []plugins.Problem{{
		Name: "dice",
		Generators: []plugins.Generator{
			{Name: "seeded", Generate: func(_ []float64, seed uint64) (plugins.Instance, error) { return roll(seed), nil }},
			{Name: "unseeded", Generate: func([]float64, uint64) (plugins.Instance, error) { return roll(rand.Uint64()), nil }},
			{Name: "panics", Generate: func(values []float64, _ uint64) (plugins.Instance, error) { return roll(values[1]), nil }},
		},
		FeatureSets: []plugins.FeatureSet{
			{Name: "luck", Features: []string{"luck"}, Compute: func(plugins.Instance) []float64 { return []float64{rand.Float64()} }},
		},
	}}}
}

func file(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "instance")
	err := os.WriteFile(path, []byte(content), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func expect(t *testing.T, suite plugintest.Suite, fault string) {
	t.Helper()
	err := plugintest.Check(t.Context(), suite)
	if (err == nil) != (fault == "") || err != nil && !strings.Contains(err.Error(), fault) {
		t.Errorf("got %v, want %q", err, fault)
	}
}

func TestBuiltinKeepsTheContract(t *testing.T) {
	expect(t, plugintest.Suite{
		Command: []string{host.Self(), host.BuiltinRole}, Problem: "maxflow",
		Cases: []plugintest.Case{{Path: file(t, badsolvers.Instance), Objective: "5.0"}, {Generator: "ak", Values: []float64{300}}},
	}, "")
}

func TestFindsFaultsOfSolvers(t *testing.T) {
	for solver, fault := range map[string]string{
		"slow":            "",
		"lies":            "it answered 6, not 5",
		"silent":          "no objective",
		"ignores-stop":    "did not stop at its limit",
		"panics":          "panic: out of range",
		"remembers":       "inherit the work of the first",
		"lingers":         "still at work",
		"miscounts":       "1 values for 0 counters",
		"fails-its-check": "ended as wrong: arc 3",
		"detaches":        "without waiting for a process",
		"honset":          `did you mean "honest"`,
	} {
		t.Run(solver, func(t *testing.T) {
			expect(t, plugintest.Suite{
				Command: []string{host.Self(), badsolvers.Role}, Problem: "maxflow", Solvers: []string{solver},
				Settings: map[string]string{"log": os.DevNull},
				Cases:    []plugintest.Case{{Path: file(t, badsolvers.Instance), Objective: "5"}},
			}, fault)
		})
	}
}

func TestHeuristicsNeedASolutionInTime(t *testing.T) {
	for solver, fault := range map[string]string{"lies": "", "slow": "ended as timeout: it found no solution"} {
		expect(t, plugintest.Suite{
			Command: []string{host.Self(), badsolvers.Role}, Problem: "maxflow", Solvers: []string{solver}, Budget: 20 * time.Millisecond,
			Cases: []plugintest.Case{{Path: file(t, badsolvers.Instance), Objective: "5"}},
		}, fault)
	}
}

func TestFindsFaultsOfProblems(t *testing.T) {
	for generator, fault := range map[string]string{
		"unseeded": "did not give the same instance", "seeded": "the feature set luck: it gave", "panics": "panic: runtime error",
	} {
		expect(t, plugintest.Suite{Command: []string{host.Self(), "dice"}, Problem: "dice", Cases: []plugintest.Case{{Generator: generator}}}, fault)
	}
}

// TestPythonPlugin follows docs/plugin-protocol.md.
func TestPythonPlugin(t *testing.T) {
	const python = "/usr/bin/python3" // The one that sees the system's packages.
	if exec.Command(python, "-c", "import grpc, google.protobuf").Run() != nil {
		testenv.Missing(t, "python3-grpcio and python3-protobuf")
	}
	dir := t.TempDir()
	err := os.CopyFS(dir, os.DirFS("testdata"))
	if err != nil {
		t.Fatal(err)
	}
	protoc := exec.Command(testenv.Tool(t, "protoc"), "-I", "proto/pluginpb", "--python_out="+dir, "plugin.proto")
	protoc.Dir = testenv.Root(t)
	if output, err := protoc.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	expect(t, plugintest.Suite{
		Command: []string{python, filepath.Join(dir, "plugin.py")}, Problem: "numbers",
		Cases: []plugintest.Case{{Path: file(t, "3 9 4"), Objective: "9"}, {Path: file(t, strings.Repeat("1 ", 500000)+"2"), Objective: "2"}},
	}, "")
}
