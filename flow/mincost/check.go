package mincost

import (
	"cmp"
	"errors"
	"fmt"
	"math/bits"

	"github.com/solverfarm/solverfarm/flow"
	"github.com/solverfarm/solverfarm/flow/internal/parallel"
)

// Check returns nil if the solution's certificate proves its status and cost. It shares nothing with
// the solvers, and sums in 128 bits so that no wrong answer can pass by overflowing. The arcs of net
// must join nodes that exist.
func Check(net *flow.CostNetwork, solution *Solution) error {
	switch solution.Status {
	case Optimal:
		proof := &optimum{net: net, solution: solution, parts: min(parallel.Parts(len(net.Arcs)), 2)}
		parallel.Run(proof, proof.parts)
		return cmp.Or(proof.infeasible, proof.suboptimal)
	case Infeasible:
		return checkCut(net, solution.Cut)
	case Unbounded:
		err := checkFeasible(net, solution.Flow)
		if err != nil {
			return err
		}
		return checkCycle(net, solution.Cycle)
	default:
		return errors.New("there is no answer to check")
	}
}

// optimum checks the two halves of a proof, on a core each if there are two parts.
type optimum struct {
	net                    *flow.CostNetwork
	solution               *Solution
	parts                  int
	infeasible, suboptimal error
}

func (o *optimum) Do(part int) {
	if part == 0 {
		o.infeasible = checkFeasible(o.net, o.solution.Flow)
	}
	// checkOptimal relies on one flow for each arc.
	if part == o.parts-1 && len(o.solution.Flow) == len(o.net.Arcs) {
		o.suboptimal = checkOptimal(o.net, o.solution)
	}
}

func checkFeasible(net *flow.CostNetwork, flows []int64) error {
	if len(flows) != len(net.Arcs) {
		return fmt.Errorf("%d flows for %d arcs", len(flows), len(net.Arcs))
	}
	sent := make([]wide, len(net.Supply))
	for i, carried := range flows {
		arc := &net.Arcs[i]
		if carried < arc.Lower || carried > arc.Capacity {
			return fmt.Errorf("arc %d carries %d, outside its bounds %d and %d", i, carried, arc.Lower, arc.Capacity)
		}
		if carried != 0 {
			sent[arc.Tail] = sent[arc.Tail].plus(widen(carried))
			sent[arc.Head] = sent[arc.Head].minus(widen(carried))
		}
	}
	for v, supply := range net.Supply {
		if sent[v] != widen(supply) {
			return fmt.Errorf("node %d does not send out its supply of %d", v, supply)
		}
	}
	return nil
}

// checkOptimal tests complementary slackness and the total.
func checkOptimal(net *flow.CostNetwork, solution *Solution) error {
	potential := solution.Potential
	if len(potential) != len(net.Supply) {
		return fmt.Errorf("%d potentials for %d nodes", len(potential), len(net.Supply))
	}
	var total wide
	for i, carried := range solution.Flow {
		arc := &net.Arcs[i]
		reduced := widen(arc.Cost).plus(widen(potential[arc.Tail])).minus(widen(potential[arc.Head]))
		if reduced.negative() && (carried != arc.Capacity || arc.Capacity == flow.Unlimited) {
			return fmt.Errorf("arc %d has a negative reduced cost but is not full", i)
		}
		if carried != arc.Lower && reduced.positive() {
			return fmt.Errorf("arc %d has a positive reduced cost but is above its lower bound", i)
		}
		total = total.plus(product(carried, arc.Cost))
		if total.high > 1<<61 || total.high < -1<<61 {
			return errors.New("the flow's cost is beyond any limit")
		}
	}
	if total != widen(solution.Cost) {
		return fmt.Errorf("the flow does not cost %d", solution.Cost)
	}
	return nil
}

// checkCut tests that the nodes' supply is more than can leave them, or less than must.
func checkCut(net *flow.CostNetwork, cut []int32) error {
	inside := make([]bool, len(net.Supply))
	var supply, least, most wide
	for _, v := range cut {
		if v < 0 || int(v) >= len(inside) || inside[v] {
			return fmt.Errorf("the cut names node %d, which is repeated or does not exist", v)
		}
		inside[v] = true
		supply = supply.plus(widen(net.Supply[v]))
	}
	var unlimitedOut, unlimitedIn bool
	for i := range net.Arcs {
		switch arc := &net.Arcs[i]; {
		case inside[arc.Tail] == inside[arc.Head]:
		case inside[arc.Tail]:
			least, most = least.plus(widen(arc.Lower)), most.plus(widen(arc.Capacity))
			unlimitedOut = unlimitedOut || arc.Capacity == flow.Unlimited
		default:
			least, most = least.minus(widen(arc.Capacity)), most.minus(widen(arc.Lower))
			unlimitedIn = unlimitedIn || arc.Capacity == flow.Unlimited
		}
	}
	if !unlimitedOut && supply.minus(most).positive() || !unlimitedIn && supply.minus(least).negative() {
		return nil
	}
	return errors.New("the cut's supply can cross its boundary")
}

func checkCycle(net *flow.CostNetwork, cycle []int32) error {
	for _, i := range cycle {
		if i < 0 || int(i) >= len(net.Arcs) {
			return fmt.Errorf("the cycle names arc %d, which does not exist", i)
		}
	}
	var cost wide
	for k, i := range cycle {
		arc := &net.Arcs[i]
		if arc.Capacity != flow.Unlimited {
			return fmt.Errorf("arc %d of the cycle has an upper bound", i)
		}
		if arc.Head != net.Arcs[cycle[(k+1)%len(cycle)]].Tail {
			return fmt.Errorf("the cycle breaks after arc %d", i)
		}
		cost = cost.plus(widen(arc.Cost))
	}
	if !cost.negative() {
		return errors.New("the cycle's cost is not negative")
	}
	return nil
}

// wide is a signed integer of 128 bits. math/big would make checking slower than solving.
type wide struct {
	high int64
	low  uint64
}

func widen(x int64) wide { return wide{x >> 63, uint64(x)} }

func product(x, y int64) wide {
	high, low := bits.Mul64(uint64(x), uint64(y))
	return wide{int64(high) - x>>63&y - y>>63&x, low}
}

func (a wide) plus(b wide) wide {
	low, carry := bits.Add64(a.low, b.low, 0)
	return wide{a.high + b.high + int64(carry), low}
}

func (a wide) minus(b wide) wide {
	low, borrow := bits.Sub64(a.low, b.low, 0)
	return wide{a.high - b.high - int64(borrow), low}
}

func (a wide) negative() bool { return a.high < 0 }
func (a wide) positive() bool { return a.high >= 0 && a != wide{} }
