package mincost

import (
	"errors"
	"testing"
)

// The clock stops when Solve returns. So the problem's own arrays, with no further step, must pass the check.
func TestEverySpanEndsWithFlowsAndPotentials(t *testing.T) {
	for _, recipe := range []string{"transport sources=70 sinks=70", "tracking frames=60 objects=5"} {
		net := generated(t, recipe)
		want, err := Solve(t.Context(), net)
		if err != nil {
			t.Fatal(err)
		}
		eachSolver(t, func(t *testing.T, solver *Solver) {
			err := errors.Join(solver.Load(net), solver.Solve(nil))
			if err == nil {
				err = Check(net, &Solution{Status: Optimal, Cost: want.Cost, Flow: solver.graph.flow, Potential: solver.graph.potential})
			}
			if err != nil {
				t.Errorf("%s: %v", recipe, err)
			}
		})
	}
}
