package farm

import (
	"flag"
	"math"
	"path/filepath"
	"testing"
	"time"

	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/tests/farmtest"
)

var keptBundles = flag.String("bundles", "", "a `folder` in which BenchmarkTimeLeft leaves the studies' bundles")

// BenchmarkTimeLeft runs both studies, and compares the time left that status gave with what was left.
// Target: within 30% after the first fifth. The last twentieth is left out, since there a few seconds are that much.
func BenchmarkTimeLeft(b *testing.B) {
	for _, study := range []string{"maxflow", "mincost"} {
		b.Run(study, func(b *testing.B) {
			for b.Loop() {
				timeLeft(b, study)
			}
		})
	}
}

func timeLeft(b *testing.B, study string) {
	type estimate struct{ at, left float64 }
	f, name := farmtest.New(b), study+"-study"
	args := []string{"run", filepath.Join(testenv.Root(b), "examples", "studies", study+".toml")}
	if *keptBundles != "" {
		args = append(args, "--out", filepath.Join(*keptBundles, name+".bundle"))
	}
	started := time.Now()
	run := f.Start(args...)
	var estimates []estimate
	var total float64
	for !run.Exited() {
		time.Sleep(3 * time.Second)
		status := f.Status(name)
		if status.State == "running" {
			total = time.Since(started).Seconds()
			estimates = append(estimates, estimate{total, status.SecondsLeft})
		}
	}
	if run.Wait() != 0 {
		b.Fatal("the study failed")
	}
	b.ReportMetric(time.Since(started).Seconds(), "run-s")

	var errors []float64
	var worst, within float64
	for i, e := range estimates {
		if i%max(1, len(estimates)/8) == 0 {
			b.Logf("after %.0f s: %.0f s left, estimated %.0f s", e.at, total-e.at, e.left)
		}
		if e.at < total/5 || e.at > total*19/20 {
			continue
		}
		off := math.Abs(e.left/(total-e.at) - 1)
		errors = append(errors, off)
		worst = max(worst, off)
		if off <= 0.3 {
			within++
		}
	}
	b.ReportMetric(100*testenv.Median(errors), "median-error-%")
	b.ReportMetric(100*worst, "worst-error-%")
	b.ReportMetric(100*within/float64(len(errors)), "within-30-%")
}
