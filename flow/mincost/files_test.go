package mincost

import (
	"strconv"
	"strings"
	"testing"

	"github.com/solverfarm/solverfarm/flow/dimacs"
	"github.com/solverfarm/solverfarm/flow/generate"
	"github.com/solverfarm/solverfarm/flow/internal/flowtest"
	"github.com/solverfarm/solverfarm/internal/testenv"
)

func TestReferenceFiles(t *testing.T) {
	rows := flowtest.MinCostFiles(t, testenv.Data(t, "mincost/instances"))
	eachSolver(t, func(t *testing.T, solver *Solver) {
		for _, row := range rows {
			if testing.Short() && flowtest.Number(t, row["m"]) > 1000 {
				continue
			}
			net, err := dimacs.ReadMinCost(row["path"])
			if err != nil {
				t.Fatal(err)
			}
			solution, err := solveChecked(solver, net)
			if err != nil {
				t.Fatalf("%s: %v", row["file"], err)
			}
			status, cost := solution.Status.String(), ""
			if solution.Status == Optimal {
				cost = strconv.FormatInt(solution.Cost, 10)
			} else if solution.Status == Infeasible && strings.Contains(solution.Reason, "do not balance") {
				status = "unbalanced"
			}
			if status != row["status"] || cost != row["optimal_cost"] {
				t.Errorf("%s: %s %s, want %s %s", row["file"], status, cost, row["status"], row["optimal_cost"])
			}
		}
	})
}

func TestEverySourceFileIsVersioned(t *testing.T) {
	var listed []string
	for _, algorithm := range Algorithms() {
		listed = append(listed, algorithm.sourceFiles()...)
		if values := algorithm.NewSolver().Counters(); len(values) != len(algorithm.Counters) {
			t.Errorf("%s has %d values for the counters %v", algorithm.Name, len(values), algorithm.Counters)
		}
	}
	flowtest.NoSourceLeftOut(t, sources, listed, "algorithms.go", "check.go", "solution.go")
}

// These are large enough for what small networks never reach: renumbering, long lists, a growing ε.
func TestGeneratedNetworks(t *testing.T) {
	if testing.Short() {
		t.Skip("takes seconds")
	}
	for _, generator := range generate.MinCost() {
		net, err := generator.Generate(flowtest.Values(t, map[string]string{
			"netgen":    "n=300 m=30000 sources=9 sinks=2 supply=900 cost=1000 cap=10",
			"gridgen":   "n=900 width=30 degree=3 sources=90 sinks=90 supply=90000 cost=10 cap=100",
			"goto":      "n=300 m=3000 cap=1000 cost=1000",
			"gridgraph": "rows=30 cols=70 supply=1500 cost=1000 cap=1000",
			"roads":     "side=20 depots=9", "transport": "sources=70 sinks=70", "assignment": "n=70", "emd": "side=14", "tracking": "frames=20 objects=5",
		}[generator.Name]), 1)
		if err != nil {
			t.Fatal(err)
		}
		eachSolver(t, func(t *testing.T, solver *Solver) {
			solution, err := solveChecked(solver, net)
			if err != nil || solution.Status != Optimal {
				t.Errorf("%s: no certified optimum: %v", generator.Name, err)
			}
		})
	}
}
