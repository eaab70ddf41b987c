// Package testenv finds what tests and benchmarks need from outside the module.
// What is missing skips the test, or fails it when CI=true.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

// Missing ends the test because it lacks something.
func Missing(tb testing.TB, what string) {
	tb.Helper()
	if os.Getenv("CI") == "true" {
		tb.Fatalf("missing under CI: %s", what)
	}
	tb.Skipf("missing: %s", what)
}

// Root returns the folder that holds go.mod.
func Root(tb testing.TB) string {
	tb.Helper()
	dir, err := os.Getwd()
	if err != nil {
		tb.Fatal(err)
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	tb.Fatal("no go.mod above the working folder")
	return ""
}

// Data returns the path of a file or folder under ../shared/data.
func Data(tb testing.TB, name string) string {
	tb.Helper()
	path := filepath.Join(Root(tb), "..", "shared", "data", name)
	if _, err := os.Stat(path); err != nil {
		Missing(tb, "../shared/data/"+name)
	}
	return path
}

// Tool returns the path of an installed program.
func Tool(tb testing.TB, name string) string {
	tb.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(tb, "the program "+name)
	}
	return path
}

// Binary builds the solverfarm command and returns its path.
func Binary(tb testing.TB) string {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), "solverfarm")
	Build(tb, "./cmd/solverfarm", path)
	return path
}

// Build compiles a main package, named from the module's root, to path.
func Build(tb testing.TB, pkg, path string, flags ...string) {
	tb.Helper()
	build := exec.CommandContext(tb.Context(), "go", slices.Concat([]string{"build", "-o", path}, flags, []string{pkg})...)
	build.Dir = Root(tb)
	output, err := build.CombinedOutput()
	if err != nil {
		tb.Fatalf("building %s: %v\n%s", pkg, err, output)
	}
}
