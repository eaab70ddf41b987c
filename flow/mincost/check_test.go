package mincost

import (
	"math"
	"strings"
	"testing"

	"github.com/solverfarm/solverfarm/flow"
)

func TestCheckRejectsCorruptedAnswers(t *testing.T) {
	// Three units go from 0 to 2: two by way of 1, and one directly. Arcs 1 and 3 are a cycle of cost 0.
	net := &flow.CostNetwork{Supply: []int64{3, 0, -3}, Arcs: []flow.CostArc{
		{Tail: 0, Head: 1, Capacity: 2, Cost: 1},
		{Tail: 1, Head: 2, Capacity: flow.Unlimited, Cost: 1},
		{Tail: 0, Head: 2, Lower: 1, Capacity: 5, Cost: 7},
		{Tail: 2, Head: 1, Capacity: flow.Unlimited, Cost: -1},
	}}
	right := func() *Solution {
		return &Solution{Status: Optimal, Cost: 11, Flow: []int64{2, 2, 1, 0}, Potential: []int64{0, 6, 7}}
	}
	err := Check(net, right())
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		cause   string
		corrupt func(*Solution)
	}{
		{"no answer", func(s *Solution) { s.Status = Unsolved }},
		{"does not cost", func(s *Solution) { s.Cost-- }},
		{"3 flows", func(s *Solution) { s.Flow = s.Flow[:3] }},
		{"0 potentials", func(s *Solution) { s.Potential = nil }},
		{"outside its bounds", func(s *Solution) { s.Flow, s.Cost = []int64{3, 3, 0, 0}, 6 }},
		{"outside its bounds", func(s *Solution) { s.Flow = []int64{2, 1, 1, -1} }},
		{"does not send", func(s *Solution) { s.Flow[1], s.Cost = 1, 10 }},
		{"not full", func(s *Solution) { s.Flow, s.Cost = []int64{1, 1, 2, 0}, 16 }},
		{"above its lower bound", func(s *Solution) { s.Flow, s.Potential = []int64{1, 1, 2, 0}, []int64{0, 1, 2} }},
		{"reduced cost", func(s *Solution) { s.Potential = []int64{math.MaxInt64 - 6, math.MaxInt64, math.MinInt64} }},
		{"can cross", func(s *Solution) { s.Status = Infeasible }},
		{"can cross", func(s *Solution) { s.Status, s.Cut = Infeasible, []int32{0} }},
		{"can cross", func(s *Solution) { s.Status, s.Cut = Infeasible, []int32{2} }},
		{"can cross", func(s *Solution) { s.Status, s.Cut = Infeasible, []int32{0, 1, 2} }},
		{"repeated", func(s *Solution) { s.Status, s.Cut = Infeasible, []int32{0, 0, 0} }},
		{"not negative", func(s *Solution) { s.Status = Unbounded }},
		{"not negative", func(s *Solution) { s.Status, s.Cycle = Unbounded, []int32{1, 3} }},
		{"breaks", func(s *Solution) { s.Status, s.Cycle = Unbounded, []int32{3} }},
		{"upper bound", func(s *Solution) { s.Status, s.Cycle = Unbounded, []int32{0} }},
		{"does not exist", func(s *Solution) { s.Status, s.Cycle = Unbounded, []int32{4} }},
		{"0 flows", func(s *Solution) { s.Status, s.Flow = Unbounded, nil }},
	} {
		solution := right()
		c.corrupt(solution)
		err := Check(net, solution)
		if err == nil || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%+v: got %v, want %q", solution, err, c.cause)
		}
	}
}

func TestCheckIsNotFooledByOverflow(t *testing.T) {
	loop := &flow.CostNetwork{Supply: []int64{0}, Arcs: []flow.CostArc{{Capacity: 1 << 32, Cost: -1 << 32}}}
	err := Check(loop, &Solution{Status: Optimal, Flow: []int64{1 << 32}, Potential: []int64{0}})
	if err == nil {
		t.Error("a cost of -2^64 passed as 0")
	}
}
