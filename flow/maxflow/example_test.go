package maxflow_test

import (
	"context"
	"fmt"
	"log"

	"github.com/solverfarm/solverfarm/flow"
	"github.com/solverfarm/solverfarm/flow/generate"
	"github.com/solverfarm/solverfarm/flow/maxflow"
)

func ExampleSolve() {
	net := &flow.Network{Nodes: 4, Source: 0, Sink: 3, Arcs: []flow.Arc{
		{Tail: 0, Head: 1, Capacity: 9},
		{Tail: 0, Head: 2, Capacity: 2},
		{Tail: 1, Head: 3, Capacity: 3},
		{Tail: 2, Head: 3, Capacity: 7},
	}}
	solution, err := maxflow.Solve(context.Background(), net)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("value:", solution.Value())
	for i, arc := range net.Arcs {
		if solution.OnSourceSide(arc.Tail) && !solution.OnSourceSide(arc.Head) {
			fmt.Printf("cut: %d to %d carries %d\n", arc.Tail, arc.Head, solution.Flow(i))
		}
	}
	fmt.Println("fault:", maxflow.Check(net, solution))
	// Output:
	// value: 5
	// cut: 0 to 2 carries 2
	// cut: 1 to 3 carries 3
	// fault: <nil>
}

// A Solver keeps its memory from one network to the next.
func ExampleSolver() {
	solver := maxflow.HiPR().NewSolver()
	for _, k := range []float64{100, 10} {
		net, err := generate.AK().Generate(generate.Values{"k": k}, 1)
		if err != nil {
			log.Fatal(err)
		}
		err = solver.Load(net)
		if err != nil {
			log.Fatal(err)
		}
		err = solver.Solve(nil)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(solver.Solution().Value(), "after", solver.Counters().Relabels, "relabels")
	}
	// Output:
	// 203 after 506 relabels
	// 23 after 56 relabels
}
