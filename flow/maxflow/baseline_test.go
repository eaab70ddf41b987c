package maxflow_test

import (
	"math"
	"testing"

	"github.com/solverfarm/solverfarm/flow/internal/flowtest"
	"github.com/solverfarm/solverfarm/flow/maxflow"
	"github.com/solverfarm/solverfarm/internal/testenv"
)

// TestCountsFollowTheOriginals shows that each solver is the algorithm that it is named after.
// The random instances are not the originals' own, which had other random numbers.
func TestCountsFollowTheOriginals(t *testing.T) {
	if testing.Short() {
		t.Skip("solves 48 large instances")
	}
	algorithms := map[string]maxflow.Algorithm{
		"Hi_PR": maxflow.HiPR(), "Pseudo_Hi_FIFO": maxflow.Pseudoflow(), "PAR": maxflow.PAR(), "P2R": maxflow.P2R(),
	}
	for _, row := range flowtest.Table(t, testenv.Data(t, "maxflow/baseline.csv")) {
		algorithm, ok := algorithms[row["program"]]
		if !ok {
			continue
		}
		settings := row["parameters"]
		if row["family"] == "netgen" {
			settings += " supply=886000" // what that instance's flow shows it to have drawn
		}
		solver := algorithm.NewSolver()
		certified(t, solver, generated(t, row["family"], settings, 1))
		c := solver.Counters()
		pushes, relabels := float64(c.Pushes)/flowtest.Number(t, row["pushes"]), float64(c.Relabels)/flowtest.Number(t, row["relabels"])
		t.Logf("%-10s %-40s pushes %.2f, relabels %.2f", algorithm.Name, row["family"]+" "+row["parameters"], pushes, relabels)
		if max(pushes, 1/pushes, relabels, 1/relabels) > 2.1 || math.IsNaN(pushes+relabels) {
			t.Errorf("%s on %s: %.2f times the pushes and %.2f times the relabels", algorithm.Name, row["instance"], pushes, relabels)
		}
	}
}
