// Package versions times what it takes to find a sweep's versions: with trial runs, and with the last revision's lists.
package versions

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	_ "github.com/solverfarm/solverfarm/farm" // Trial runs start this executable again, in the roles that farm gives it.
	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/jobs"
	"github.com/solverfarm/solverfarm/jobs/sweep"
	"github.com/solverfarm/solverfarm/plugins"
	"github.com/solverfarm/solverfarm/plugins/builtin"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

func newSpec(b *testing.B, instance string, command sweep.Command) *sweep.Spec {
	return &sweep.Spec{
		Path: filepath.Join(b.TempDir(), "sweep.toml"), Problem: "mip", Solvers: []string{"mine"},
		Instances: []sweep.Instances{{Files: []string{testenv.Data(b, "mip/"+instance)}}},
		Commands:  map[string]sweep.Command{"mine": command},
	}
}

func hardInstance(b *testing.B) *sweep.Spec {
	testenv.Tool(b, "glpsol")
	return newSpec(b, "markshare1.gz", sweep.Command{Preset: "glpk"})
}

func manySettings(b *testing.B) *sweep.Spec {
	spec := newSpec(b, "p0033.gz", sweep.Command{Run: []string{testenv.Tool(b, "glpsol"), "--seed", "{start}", "--freemps", "{instance}"}, Check: new(false)})
	var values []string
	for i := range 100 {
		values = append(values, strconv.Itoa(i))
	}
	spec.Settings = map[string]sweep.Settings{"mine": {"start": sweep.Texts(values...)}}
	return spec
}

func manyModules(b *testing.B) *sweep.Spec {
	spec := newSpec(b, "p0033.gz", sweep.Command{Run: []string{testenv.Tool(b, "/usr/bin/python3"), "-m", "large"}, Check: new(false)})
	folder := filepath.Join(spec.Dir(), "large")
	testenv.Must(b, os.Mkdir(folder, 0o755))
	var imports []byte
	for i := range 3000 {
		imports = fmt.Appendf(imports, "import large.m%d\n", i)
		testenv.Must(b, os.WriteFile(filepath.Join(folder, fmt.Sprintf("m%d.py", i)), fmt.Append(nil, "value = ", i), 0o644))
	}
	testenv.Must(b, os.WriteFile(filepath.Join(folder, "__main__.py"), imports, 0o644))
	return spec
}

func BenchmarkVersions(b *testing.B) {
	planner := plugins.NewService(builtin.Plugin())
	for _, c := range []struct {
		name string
		spec func(*testing.B) *sweep.Spec
	}{{"glpsol on a hard instance", hardInstance}, {"100 settings", manySettings}, {"3000 modules", manyModules}} {
		b.Run(c.name, func(b *testing.B) {
			spec := c.spec(b)
			var previous *farmpb.Sweep
			b.Run("new", func(b *testing.B) {
				for b.Loop() {
					previous = testenv.Sure(jobs.Load(b.Context(), spec, planner, jobs.Options{})).Sweep
				}
			})
			b.Run("unchanged", func(b *testing.B) {
				for b.Loop() {
					testenv.Sure(jobs.Load(b.Context(), spec, planner, jobs.Options{Previous: func(string) *farmpb.Sweep { return previous }}))
				}
			})
		})
	}
}
