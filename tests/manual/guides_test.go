// Package manual holds the manual to the program: its examples run as shown, and its links lead somewhere.
package manual

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/solverfarm/solverfarm/internal/proc"
	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/tests/farmtest"
	"github.com/solverfarm/solverfarm/tests/internal/manual"
)

func TestMain(m *testing.M) { farmtest.Main(m) }

// A walk is some pages that a reader follows in one folder, since each builds on the one before.
type walk struct {
	name  string
	pages []string
	needs []string
}

var walks = []walk{
	{"Readme", []string{"README.md"}, nil},
	{"OwnSolver", []string{"docs/guides/time-your-solver.md", "docs/guides/compare-versions.md"}, []string{"python3", "picosat", "cadical"}},
	{"Tuning", []string{"docs/guides/tune-a-solver.md"}, []string{"python3", "minisat"}},
	{"Analysis", []string{"docs/guides/instance-space.md", "docs/guides/train-a-selector.md"}, nil},
}

// slurmGuide needs a cluster, so tests/slurm follows it.
const slurmGuide = "docs/guides/run-on-slurm.md"

func TestPagesRunAsShown(t *testing.T) {
	if testing.Short() {
		t.Skip("it measures real sweeps")
	}
	if err := proc.Supported(); err != nil {
		t.Skip(err)
	}
	for _, w := range walks {
		t.Run(w.name, func(t *testing.T) {
			for _, program := range w.needs {
				testenv.Tool(t, program)
			}
			f := farmtest.New(t)
			// The guides start in a clone or an unpacked archive, of which they use only the examples.
			testenv.Must(t, os.Symlink(filepath.Join(testenv.Root(t), "examples"), f.Path("examples")))
			for _, name := range w.pages {
				follow(t, f, name)
			}
		})
	}
}

func follow(t *testing.T, f *farmtest.Farm, name string) {
	page := manual.Read(t, name)
	shell := exec.CommandContext(t.Context(), "bash", "-c", page.Script())
	shell.Dir = f.Dir
	path := filepath.Dir(f.Binary) + string(os.PathListSeparator) + os.Getenv("PATH")
	shell.Env = append(os.Environ(), "PATH="+path, "TMPDIR="+f.Temp, "SOLVERFARM_DIR=")
	printed, err := shell.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", name, err, printed)
	}
	t.Logf("%s printed:\n%s", name, printed)
	page.ExpectOutput(t, string(printed))
}

func TestEveryGuideIsFollowed(t *testing.T) {
	followed := map[string]bool{slurmGuide: true}
	for _, w := range walks {
		for _, name := range w.pages {
			followed[name] = true
		}
	}
	for _, name := range pages(t) {
		if strings.HasPrefix(name, "docs/guides/") && !followed[name] {
			t.Errorf("no walk follows %s", name)
		}
	}
}
