package farm

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/solverfarm/solverfarm/tests/farmtest"
)

const racingSweep = `problem = "mincost"
solvers = ["ns", "cs2", "ssp", "cas"]
[[instances]]
generator = "netgen"
params = { n = [128, 512], m = "8 * n", sources = [1, 4], sinks = "sources", supply = [20, 200, 20000], cost = [10, 10000], cap = [1, 100, 10000] }
[[instances]]
generator = "gridgraph"
params = { rows = [10, 30], cols = [20, 70], supply = [5, 50, 500], cost = [10, 10000], cap = [1000, 10000] }
[[instances]]
generator = "goto"
params = { n = [64, 256], m = "8 * n", cap = [10, 1000], cost = [10, 1000] }
`

// verdicts returns each instance's winner, and the solvers within 5% of it.
func verdicts(bundle *farmtest.Bundle) (winners []string, good [][]string) {
	for _, row := range bundle.Table {
		best, winner := math.Inf(1), ""
		for _, solver := range bundle.Solvers {
			if seconds := row.Number("algo_" + solver.Name); seconds > 0 && seconds < best {
				best, winner = seconds, solver.Name
			}
		}
		var near []string
		for _, solver := range bundle.Solvers {
			if seconds := row.Number("algo_" + solver.Name); seconds > 0 && seconds <= 1.05*best {
				near = append(near, solver.Name)
			}
		}
		winners, good = append(winners, winner), append(good, near)
	}
	return winners, good
}

// BenchmarkRacing runs one sweep twice without racing and once with it. Racing must change the
// verdicts no more than measuring again does, and never cut a solver that is good.
func BenchmarkRacing(b *testing.B) {
	for b.Loop() {
		f := farmtest.New(b)
		run := func(name, top string) (*farmtest.Bundle, float64) {
			f.Write(name+".toml", top+racingSweep)
			started := time.Now()
			return f.Run(0, name), time.Since(started).Seconds()
		}
		plain, plainTime := run("plain", "")
		raced, racedTime := run("raced", "cutoff = 2.0\n")
		again, _ := run("again", "")
		winners, good := verdicts(plain)
		for name, other := range map[string]*farmtest.Bundle{"raced": raced, "again": again} {
			otherWinners, otherGood := verdicts(other)
			var newWinners, newGood float64
			for i := range winners {
				if winners[i] != otherWinners[i] {
					newWinners++
				}
				if !slices.Equal(good[i], otherGood[i]) {
					newGood++
				}
			}
			b.ReportMetric(newWinners, name+"-other-winner")
			b.ReportMetric(newGood, name+"-other-good-set")
		}
		var goodCut float64
		for i, solvers := range good {
			for _, solver := range solvers {
				if raced.Table[i]["algo_"+solver] == "" {
					goodCut++
				}
			}
		}
		b.ReportMetric(goodCut, "good-solvers-cut")
		b.ReportMetric(float64(raced.RunCounts["cutoff"]), "cuts")
		b.ReportMetric(float64(len(winners)), "instances")
		b.ReportMetric(plainTime/racedTime, "speed-up")
	}
}
