package farmtest

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/results/bundle"
)

// Bundle is a bundle in memory.
type Bundle struct {
	bundle.Manifest
	Dir                            string
	Table, RunLines, InstanceLines []testenv.Row
}

// Pull pulls a sweep into a new folder, and reads it.
func (f *Farm) Pull(name string, args ...string) *Bundle {
	f.tb.Helper()
	dir, err := os.MkdirTemp(f.Dir, "pulled")
	if err != nil {
		f.tb.Fatal(err)
	}
	f.Expect(0, append([]string{"pull", name, "--out", dir}, args...)...)
	return f.Read(filepath.Base(dir))
}

// Run runs NAME.toml, which must end with that status, and reads its bundle.
func (f *Farm) Run(status int, name string, args ...string) *Bundle {
	f.tb.Helper()
	f.Expect(status, append([]string{"run", name + ".toml"}, args...)...)
	return f.Read(name + ".bundle")
}

// Read reads a bundle in the working folder, and checks its checksums.
func (f *Farm) Read(dir string) *Bundle {
	f.tb.Helper()
	read := func(name string) string {
		data, err := os.ReadFile(f.Path(filepath.Join(dir, name)))
		if err != nil {
			f.tb.Fatal(err)
		}
		return string(data)
	}
	sums := read(bundle.ChecksumsFile)
	checked := func(name string) string {
		text := read(name)
		if !strings.Contains(sums, fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte(text)), name)) {
			f.tb.Fatalf("the checksum of %s is wrong", name)
		}
		return text
	}
	rows := func(name string) []testenv.Row {
		checked(name)
		return testenv.Rows(f.tb, f.Path(filepath.Join(dir, name)))
	}
	b := &Bundle{Dir: f.Path(dir), Table: rows(bundle.MetadataFile), RunLines: rows(bundle.RunsFile), InstanceLines: rows(bundle.InstancesFile)}
	if err := json.Unmarshal([]byte(checked(bundle.ManifestFile)), &b.Manifest); err != nil {
		f.tb.Fatal(err)
	}
	return b
}

// Statuses counts a solver's runs by status.
func (b *Bundle) Statuses(solver string) map[string]int {
	counts := map[string]int{}
	for _, run := range b.RunLines {
		if run["solver"] == solver {
			counts[run["status"]]++
		}
	}
	return counts
}

// Kept counts the runs of an earlier bundle that this one has, to the last digit.
func (b *Bundle) Kept(earlier *Bundle) (kept int) {
	text := func(run testenv.Row) string {
		return strings.Join([]string{run["instance"], run["solver"], run["run"], run["status"], run["cpu_seconds"], run["wall_seconds"], run["objective"]}, ",")
	}
	have := map[string]bool{}
	for _, run := range b.RunLines {
		have[text(run)] = true
	}
	for _, run := range earlier.RunLines {
		if have[text(run)] {
			kept++
		}
	}
	return kept
}
