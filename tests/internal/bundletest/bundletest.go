// Package bundletest checks bundles as a researcher's own script would: from their files alone.
package bundletest

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/results/bundle"
)

// Row is a line of a CSV file, by column.
type Row = testenv.Row

// Bundle is a bundle's folder, read.
type Bundle struct {
	Manifest bundle.Manifest
	// Instances is by name, and Runs by instance, solver and run.
	Instances, Runs map[string]Row
}

// Read fails the test if a checksum is wrong, or an instance or a run is there twice.
func Read(tb testing.TB, dir string) *Bundle {
	tb.Helper()
	check := exec.Command("sha256sum", "--check", bundle.ChecksumsFile)
	check.Dir = dir
	if output, err := check.CombinedOutput(); err != nil {
		tb.Fatalf("checking %s: %v\n%s", dir, err, output)
	}
	read := &Bundle{
		Instances: readRows(tb, filepath.Join(dir, bundle.InstancesFile), "instance"),
		Runs:      readRows(tb, filepath.Join(dir, bundle.RunsFile), "instance", "solver", "run"),
	}
	manifest, err := os.ReadFile(filepath.Join(dir, bundle.ManifestFile))
	if err == nil {
		err = json.Unmarshal(manifest, &read.Manifest)
	}
	if err != nil {
		tb.Fatal(err)
	}
	return read
}

func readRows(tb testing.TB, path string, keyColumns ...string) map[string]Row {
	tb.Helper()
	rows := map[string]Row{}
	for _, row := range testenv.Rows(tb, path) {
		key := ""
		for _, column := range keyColumns {
			key += "/" + row[column]
		}
		if rows[key] != nil {
			tb.Fatalf("%s holds %s twice", path, key)
		}
		rows[key] = row
	}
	return rows
}

// ExpectWhole checks that each of the jobs was measured in full, and that every run of the earlier bundles stands unchanged.
func (b *Bundle) ExpectWhole(tb testing.TB, jobs int, earlier ...*Bundle) {
	tb.Helper()
	runs := jobs * len(b.Manifest.Solvers) * b.Manifest.Runs
	if !b.Manifest.Complete || len(b.Instances) != jobs || len(b.Runs) != runs || runs == 0 {
		tb.Errorf("complete: %v, with %d instances and %d runs; want %d and %d", b.Manifest.Complete, len(b.Instances), len(b.Runs), jobs, runs)
	}
	for key, run := range b.Runs {
		if run["status"] != "ok" {
			tb.Errorf("run %s: %v", key, run)
		}
	}
	for _, before := range earlier {
		if len(before.Runs) == 0 {
			tb.Error("the earlier bundle has no runs to compare")
		}
		for key, run := range before.Runs {
			if !maps.Equal(run, b.Runs[key]) {
				tb.Errorf("run %s has changed from %v to %v", key, run, b.Runs[key])
			}
		}
	}
}
