package mincost_test

import (
	"context"
	"fmt"
	"log"

	"github.com/solverfarm/solverfarm/flow"
	"github.com/solverfarm/solverfarm/flow/mincost"
)

func ExampleSolve() {
	net := &flow.CostNetwork{
		Supply: []int64{4, 0, -4},
		Arcs: []flow.CostArc{
			{Tail: 0, Head: 1, Capacity: 3, Cost: 1},
			{Tail: 1, Head: 2, Capacity: flow.Unlimited, Cost: 1},
			{Tail: 0, Head: 2, Capacity: 9, Cost: 5},
		},
	}
	solution, err := mincost.Solve(context.Background(), net)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(solution.Status, solution.Cost, solution.Flow)
	// Output: optimal 11 [3 3 1]
}
