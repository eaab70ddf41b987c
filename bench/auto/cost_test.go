package auto

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/plugins"
	"github.com/solverfarm/solverfarm/plugins/builtin"
	"github.com/solverfarm/solverfarm/solve"
)

func netgen(tb testing.TB, problem plugins.Problem, arcs float64) plugins.Instance {
	instance, err := generate(problem, "netgen", values{"n": arcs / 8, "m": arcs, "supply": 1000, "cap": 1000, "cost": 1000})
	if err != nil {
		tb.Fatal(err)
	}
	return instance
}

// BenchmarkFeatures times every feature set with warm caches. Give it a -benchtime in seconds.
func BenchmarkFeatures(b *testing.B) {
	for _, problem := range builtin.Plugin().Problems {
		for _, arcs := range []float64{1 << 12, 1 << 20} {
			instance := netgen(b, problem, arcs)
			for _, set := range problem.FeatureSets {
				b.Run(fmt.Sprintf("%s/%.0f/%s", problem.Name, arcs, set.Name), func(b *testing.B) {
					for b.Loop() {
						set.Compute(instance)
					}
				})
			}
		}
	}
}

// BenchmarkCommand reports the medians of what auto adds to one `solverfarm solve`, in which all code runs for the first time.
func BenchmarkCommand(b *testing.B) {
	binary := testenv.Binary(b)
	for _, problem := range builtin.Plugin().Problems {
		b.Run(problem.Name, func(b *testing.B) {
			file, err := os.Create(filepath.Join(b.TempDir(), "instance"))
			if err != nil {
				b.Fatal(err)
			}
			if _, err := netgen(b, problem, 1<<12).WriteTo(file); errors.Join(err, file.Close()) != nil {
				b.Fatalf("writing %s: %v", file.Name(), err)
			}
			seconds := map[string][]float64{}
			for range 41 {
				command := exec.CommandContext(b.Context(), binary, "solve", file.Name(), "--solver", solve.Auto, "--json")
				output, err := command.Output()
				var report struct{ Selection solve.Selection }
				if err := errors.Join(err, json.Unmarshal(output, &report)); err != nil {
					b.Fatal(err)
				}
				process := command.ProcessState.UserTime() + command.ProcessState.SystemTime()
				for name, value := range map[string]float64{"load": report.Selection.LoadSeconds, "pick": report.Selection.Seconds, "process": process.Seconds()} {
					seconds[name] = append(seconds[name], value)
				}
			}
			for name, values := range seconds {
				b.ReportMetric(1e6*testenv.Median(values), "µs-"+name)
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}
