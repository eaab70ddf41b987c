package defaults

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/solverfarm/solverfarm/bench/internal/peer"
	"github.com/solverfarm/solverfarm/internal/testenv"
)

// An application is a recipe that no solver was tuned on, and the peers that finish it within seconds.
type application struct {
	recipe string
	peers  []string
}

// BenchmarkApplications races the default solvers against the best of Boost and LEMON on each
// instance, and prints the rows of a table.
func BenchmarkApplications(b *testing.B) {
	b.Run("maxflow", func(b *testing.B) {
		both := []string{"Boost", "LEMON"}
		race(b, "maxflow", map[string][]string{"Boost": {peer.Compile(b, "boost_maxflow")}, "LEMON": {peer.Compile(b, "lemon_maxflow")}}, []application{
			{"segment width=420 height=300 diagonal=1", both},
			{"segment width=56 height=56 depth=48 smooth=40", both},
			{"stereo width=110 height=80 labels=14", both},
			{"matching n=50000 deg=12", both},
			{"pit side=90 depth=24", both},
			{"roads side=420", both},
			{"rmf a=28 b=90", both},
			{"rlg rows=256 cols=400 cap=10000", both},
		})
	})
	b.Run("mincost", func(b *testing.B) {
		lemon := peer.Compile(b, "lemon_mincost", "-llemon")
		scaling, paths := []string{"simplex", "cost scaling"}, []string{"simplex", "cost scaling", "capacity scaling"}
		race(b, "mincost", map[string][]string{"simplex": {lemon, "ns"}, "cost scaling": {lemon, "cs2"}, "capacity scaling": {lemon, "cas"}}, []application{
			{"transport sources=1300 sinks=1500", scaling[:1]},
			{"assignment n=1400 dims=3", scaling},
			{"emd side=150 blobs=4", scaling},
			{"roads side=300 depots=60", paths},
			{"roads side=220 depots=900 amount=30", paths},
			{"tracking frames=1500 objects=12 gap=8", paths},
			{"netgen n=30000 m=300000 sources=170 sinks=170 supply=170000 cost=10000 cap=1000", scaling},
			{"goto n=9000 m=90000 cap=10000 cost=1000", scaling},
		})
	})
}

func race(b *testing.B, problem string, peers map[string][]string, applications []application) {
	solverfarm := testenv.Binary(b)
	var solving, whole []float64
	for _, a := range applications {
		file := generate(b, solverfarm, problem+"/"+a.recipe)
		ours, theirs, fastest := noRun(), noRun(), ""
		for range *rounds {
			ours = ours.least(solve(b, solverfarm, file, ""))
			for _, name := range a.peers {
				r := solveByPeer(b, append(slices.Clone(peers[name]), file)...)
				if r.objective != ours.objective {
					b.Fatalf("%s: we find %s, %s %s", a.recipe, ours.objective, name, r.objective)
				}
				if r.flow < theirs.flow {
					fastest = name
				}
				theirs = theirs.least(r)
			}
		}
		solving, whole = append(solving, theirs.flow/ours.flow), append(whole, theirs.wall/ours.wall)
		fmt.Printf("| `%s` | %.0f | %s | %.1f | %.1f | %.0f |\n",
			a.recipe, 1000*ours.flow, fastest, theirs.flow/ours.flow, theirs.wall/ours.wall, ours.peakMiB)
	}
	fmt.Printf("| **geometric mean** | | | %.1f | %.1f | |\n", stat.GeometricMean(solving, nil), stat.GeometricMean(whole, nil))
	b.ReportMetric(stat.GeometricMean(solving, nil), "x-solving")
	b.ReportMetric(stat.GeometricMean(whole, nil), "x-whole")
	b.ReportMetric(0, "ns/op")
}

func generate(tb testing.TB, solverfarm, recipe string) string {
	tb.Helper()
	file, err := os.Create(filepath.Join(tb.TempDir(), "instance"))
	testenv.Must(tb, err)
	command := exec.CommandContext(tb.Context(), solverfarm, strings.Fields(fmt.Sprint("generate ", recipe, " --seed ", *seed))...)
	command.Stdout, command.Stderr = file, os.Stderr
	testenv.Must(tb, errors.Join(command.Run(), file.Close()))
	return file.Name()
}
