package maxflow_test

import (
	"testing"

	"github.com/solverfarm/solverfarm/flow/internal/flowtest"
	"github.com/solverfarm/solverfarm/flow/maxflow"
	"github.com/solverfarm/solverfarm/internal/testenv"
)

// TestCountsFollowTheOriginals shows that each solver is the algorithm that it is named after.
// It takes a fixed and a random instance; the benchmarks take all twelve.
func TestCountsFollowTheOriginals(t *testing.T) {
	if testing.Short() {
		t.Skip("solves large instances")
	}
	algorithms := map[string]maxflow.Algorithm{
		"Hi_PR": maxflow.HiPR(), "Pseudo_Hi_FIFO": maxflow.Pseudoflow(), "PAR": maxflow.PAR(), "P2R": maxflow.P2R(),
	}
	for _, row := range flowtest.Table(t, testenv.Data(t, "maxflow/baseline.csv")) {
		algorithm, ok := algorithms[row["program"]]
		if !ok || row["family"] != "cheriyan" && row["family"] != "tg" {
			continue
		}
		solver := algorithm.NewSolver()
		certified(t, solver, generated(t, row["family"], row["parameters"], 1))
		c := solver.Counters()
		pushes, relabels := float64(c.Pushes)/flowtest.Number(t, row["pushes"]), float64(c.Relabels)/flowtest.Number(t, row["relabels"])
		if max(pushes, 1/pushes, relabels, 1/relabels) > 2 {
			t.Errorf("%s on %s: %.2f times the pushes and %.2f times the relabels", algorithm.Name, row["instance"], pushes, relabels)
		}
	}
}
