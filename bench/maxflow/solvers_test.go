package maxflow

import (
	"math"
	"strings"
	"testing"

	"github.com/solverfarm/solverfarm/bench/internal/peer"
	"github.com/solverfarm/solverfarm/internal/testenv"
)

type contestant struct {
	name string
	// original is the C program's name in baseline.csv.
	original string
	// target is the least speed, as a multiple of Boost's, over the reference rows.
	target float64
}

var contestants = []contestant{
	{"hipr", "Hi_PR", 3.9}, {"par", "PAR", 7.2}, {"p2r", "P2R", 6.2}, {"pseudoflow", "Pseudo_Hi_FIFO", 15}, {"surge", "", 20},
}

// race times Boost and the contestants in turn, and reports and returns how many times as fast
// each contestant is, with its last result.
func race(b *testing.B, solverfarm, boost, recipe string) (map[string]float64, map[string]result) {
	file := instanceFile(b, solverfarm, recipe)
	yardstick, results := math.Inf(1), map[string]result{}
	for b.Loop() {
		theirs := runPeer(b, boost, file)
		yardstick = min(yardstick, theirs.Seconds)
		for _, c := range contestants {
			ours := runOurs(b, solverfarm, file, c.name)
			if ours.Objective != theirs.Objective {
				b.Fatalf("%s finds %s, Boost %s", c.name, ours.Objective, theirs.Objective)
			}
			if best, ok := results[c.name]; !ok || ours.Seconds < best.Seconds {
				results[c.name] = ours
			}
		}
	}
	speeds := map[string]float64{}
	for name, r := range results {
		speeds[name] = yardstick / r.Seconds
		b.ReportMetric(speeds[name], name+"-x")
	}
	b.ReportMetric(yardstick, "boost-s")
	b.ReportMetric(0, "ns/op")
	return speeds, results
}

// originalSpeed is the C program's speed as a multiple of Boost's; for surge, that of the best.
func originalSpeed(b *testing.B, row map[string]string, solver string) float64 {
	seconds := math.Inf(1)
	for _, c := range contestants {
		if c.original != "" && (c.name == solver || solver == "surge") {
			seconds = min(seconds, number(b, row[c.name]))
		}
	}
	return number(b, row["boost"]) / seconds
}

// noteLaggards logs where a solver's lead over Boost is 1.5 times smaller than the original's.
func noteLaggards(b *testing.B, row map[string]string, speeds map[string]float64) {
	for _, c := range contestants {
		if original := originalSpeed(b, row, c.name); original > 1.5*speeds[c.name] {
			b.Logf("behind: %s is %.1f times as fast as Boost, the original %.1f times on %s", c.name, speeds[c.name], original, row["parameters"])
		}
	}
}

// checkCounts holds pushes and relabels to about twice, or half, those of the originals.
func checkCounts(b *testing.B, reference map[string]string, results map[string]result) {
	for _, row := range table(b, "maxflow/baseline.csv") {
		for _, c := range contestants {
			if row["program"] != c.original || row["family"] != reference["generator"] || !strings.HasPrefix(row["parameters"], reference["parameters"]) {
				continue
			}
			counters := results[c.name].Counters
			pushes := (counters["saturating_pushes"] + counters["other_pushes"]) / number(b, row["pushes"])
			relabels := counters["relabels"] / number(b, row["relabels"])
			if max(pushes, 1/pushes, relabels, 1/relabels) > 2.1 {
				b.Errorf("%s has %.2f times the original's pushes and %.2f times its relabels", c.name, pushes, relabels)
			}
		}
	}
}

// BenchmarkReferenceRows races on the instances on which the C originals were timed beside Boost.
func BenchmarkReferenceRows(b *testing.B) {
	solverfarm, boost := testenv.Binary(b), peer.Compile(b, "boost_maxflow")
	rows, logs, done := table(b, "maxflow/reference_times.csv"), map[string]float64{}, 0
	for _, row := range rows {
		recipe := row["generator"] + " " + row["parameters"]
		if row["generator"] == "netgen" {
			recipe += " supply=886000" // what the reference instance's flow shows it to have drawn
		}
		b.Run(recipe, func(b *testing.B) {
			speeds, results := race(b, solverfarm, boost, recipe)
			noteLaggards(b, row, speeds)
			checkCounts(b, row, results)
			for name, speed := range speeds {
				logs[name] += math.Log(speed)
			}
			done++
		})
	}
	b.Run("geometric mean", func(b *testing.B) {
		if done != len(rows) {
			b.Skip("needs every row once")
		}
		for _, c := range contestants {
			mean := math.Exp(logs[c.name] / float64(done))
			b.ReportMetric(mean, c.name+"-x")
			if mean < c.target {
				b.Errorf("%s is %.1f times as fast as Boost, want %.1f", c.name, mean, c.target)
			}
		}
		b.ReportMetric(0, "ns/op")
	})
}

// BenchmarkOtherInstances races on sizes and parameters that no solver was tuned on. The originals
// were not timed on them, so their lead on the family's last reference row stands in.
func BenchmarkOtherInstances(b *testing.B) {
	solverfarm, boost := testenv.Binary(b), peer.Compile(b, "boost_maxflow")
	references := map[string]map[string]string{}
	for _, row := range table(b, "maxflow/reference_times.csv") {
		references[row["generator"]] = row
	}
	for _, size := range []struct {
		name    string
		recipes []string
	}{
		{"small", []string{
			"rmf a=6 b=7", "mesh rows=18 cols=19 cap=100", "ak k=170", "netgen n=200 m=1000 cap=100",
			"tg side=50 cap=100", "rlg rows=100 cols=40 cap=100", "line rows=300 cols=8 deg=8", "ac_dense_special n=200",
		}},
		{"medium", []string{
			"ak k=3000 cap=100000", "netgen n=2000 m=1200000 cap=100000", "rmf a=40 b=50 c1=10 c2=100000000",
			"tg side=250 cap=100000000", "mesh rows=1024 cols=128 cap=100", "rlg rows=300 cols=500 cap=1000000",
			"sqmesh side=200 deg=50 cap=10000", "line rows=512 cols=256 deg=8", "expline rows=128 cols=512 deg=8",
			"cheriyan w=625 g=81 len=125", "ac_dense_special n=701",
			"ac n=1800 cap=100000", "random n=1000 m=300000 cap=100", "tg_oneway side=500 cap=100",
			"rlg2 rows=256 cols=400 cap=1000", "dexpline rows=128 cols=512 deg=4", "goldbad k=5000",
			"dinicbad k=500000", "segment width=384 height=288 diagonal=1",
		}},
		{"large", []string{"rlg rows=128 cols=26000 cap=1000", "sqmesh side=1250 deg=32 cap=100000"}},
	} {
		for _, recipe := range size.recipes {
			b.Run(size.name+"/"+recipe, func(b *testing.B) {
				speeds, _ := race(b, solverfarm, boost, recipe)
				if row, ok := references[strings.Fields(recipe)[0]]; ok {
					noteLaggards(b, row, speeds)
				}
			})
		}
	}
}
