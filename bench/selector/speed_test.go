package selector_test

import (
	"math/rand/v2"
	"path/filepath"
	"testing"

	"github.com/solverfarm/solverfarm/analysis/selector"
	"github.com/solverfarm/solverfarm/bench/internal/peer"
	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/results/table/metadata"
	"github.com/solverfarm/solverfarm/results/table/tabletest"
)

// BenchmarkLarge runs the default train on 80,000 rows of 21 features and 7 solvers, and then picks with its model for one
// instance at a time, scaling included. Targets: under 10 minutes, and under 20 µs.
func BenchmarkLarge(b *testing.B) {
	binary, dir, t := testenv.Binary(b), b.TempDir(), tabletest.Study(80_000, 21, 7, 1)
	input, out := filepath.Join(dir, "table.csv"), filepath.Join(dir, "selector")
	testenv.Must(b, metadata.Save(t, input))
	b.Run("train", func(b *testing.B) { testenv.Measure(b, binary, "train", input, "--out", out) })
	b.Run("pick", func(b *testing.B) {
		model, err := selector.Load(out)
		testenv.Must(b, err)
		picker, err := model.Picker(t.FeatureNames())
		testenv.Must(b, err)
		rows, values := rand.New(rand.NewPCG(1, 1)).Perm(t.Len()), make([]float64, len(t.Features))
		for b.Loop() {
			for _, row := range rows {
				for f, feature := range t.Features {
					values[f] = feature.Values[row]
				}
				picker.Pick(values)
			}
		}
		b.ReportMetric(b.Elapsed().Seconds()*1e6/float64(b.N*len(rows)), "µs/pick")
		b.Log("the model is of the kind", model.Kind)
	})
}

// BenchmarkScenarios runs the whole default command on ASlib's scenarios, beside the release's. Target: five times as fast.
func BenchmarkScenarios(b *testing.B) {
	today, release := testenv.Binary(b), peer.Release(b)
	for _, published := range bestPublished {
		input := testenv.Data(b, "isa/aslib/"+published.scenario)
		b.Run(published.scenario+"/today", func(b *testing.B) { testenv.Measure(b, today, "train", input, "--out", b.TempDir()) })
		b.Run(published.scenario+"/release", func(b *testing.B) { testenv.Measure(b, release, "train", input, "--out", b.TempDir()) })
	}
}
