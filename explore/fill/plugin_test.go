package fill

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/solverfarm/solverfarm/internal/proc"
	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/results/table/load"
)

const boxesSweep = `
problem = "boxes"
solvers = ["area"]
measure = "objective"
runs    = 1
plugins.boxes.run = ["./boxes"]

[[instances]]
generator = "flat"
where     = "width * height <= 400"
params    = { width = [10, 20, 50, 100, 200], height = [1, 2, 4, 8] }
`

func TestAPluginsGeneratorIsSearched(t *testing.T) {
	if err := proc.Supported(); err != nil {
		t.Skip(err)
	}
	binary, dir := testenv.Binary(t), t.TempDir()
	testenv.Build(t, "./explore/fill/testdata/boxes", filepath.Join(dir, "boxes"))
	if err := os.WriteFile(filepath.Join(dir, "first.toml"), []byte(boxesSweep), 0o666); err != nil {
		t.Fatal(err)
	}
	for _, args := range [][]string{{"run", "first.toml"}, {"fill", "first.bundle", "--out", "next.toml", "--count", "30", "--tries", "200"}, {"run", "next.toml"}} {
		cmd := exec.CommandContext(t.Context(), binary, args...)
		cmd.Dir = dir
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %v\n%s", args, err, output)
		}
	}
	both, err := load.Table(filepath.Join(dir, "first.bundle"), filepath.Join(dir, "next.bundle"))
	if err != nil {
		t.Fatal(err)
	}
	if both.Len() != 17+30 || both.Worst() > 401 {
		t.Errorf("%d instances, of which the largest has the area %g", both.Len(), both.Worst())
	}
}
