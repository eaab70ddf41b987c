package maxflow

import (
	"errors"
	"testing"

	"github.com/solverfarm/solverfarm/flow/generate"
)

// The clock stops when Solve returns. So the engine itself, with no further step, must pass the check.
func TestEverySpanEndsWithTheFlowOnEachArc(t *testing.T) {
	net, err := generate.Netgen().Generate(generate.Values{"n": 200, "m": 6000, "cap": 1000}, 1)
	if err != nil {
		t.Fatal(err)
	}
	for _, algorithm := range Algorithms() {
		solver := algorithm.NewSolver()
		err := errors.Join(solver.Load(net), solver.Solve(nil), Check(net, solver.engine))
		if err != nil {
			t.Errorf("%s: %v", algorithm.Name, err)
		}
	}
}
