package maxflow

import (
	"errors"
	"fmt"

	"github.com/solverfarm/solverfarm/flow"
	"github.com/solverfarm/solverfarm/flow/internal/memory"
	"github.com/solverfarm/solverfarm/flow/internal/parallel"
)

// Check returns nil only if the solution's flow is feasible and has the value that it claims, and
// its cut has that capacity, which proves both optimal. It shares no logic with the solvers.
// The network must be valid. Errors number nodes and arcs from 1, as DIMACS files do.
// On a large network it reads the solution's flows from several goroutines.
func Check(net *flow.Network, solution Solution) error {
	return new(Checker).Check(net, solution)
}

// Checker is [Check] with memory that it keeps between calls. The zero value is ready for use.
type Checker struct {
	net        *flow.Network
	solution   Solution
	sourceSide []uint8 // 1 or 0
	parts      int
	tallies    [parallel.MostParts]tally
}

// batch is how many arcs are checked together.
const batch = 256

// tally is the result of checking one part of the arcs.
type tally struct {
	// A node's inflow less its outflow is balances + 2^64·carries: sums may pass 64 bits.
	balances []int64
	carries  map[int32]int
	err      error
	// flows has those of the arcs in hand, and notable the places of some.
	flows   [batch]int64
	notable [batch]uint8
}

func (t *tally) add(v int32, amount int64) {
	before := t.balances[v]
	after := before + amount
	t.balances[v] = after
	if (before^after)&(amount^after) < 0 {
		t.carries[v] += int(amount>>63 | 1)
	}
}

// Check is the function [Check].
func (c *Checker) Check(net *flow.Network, solution Solution) error {
	c.net, c.solution, c.parts = net, solution, parallel.Parts(len(net.Arcs))
	defer func() { c.net, c.solution = nil, nil }()
	c.sourceSide = memory.Resized(c.sourceSide, net.Nodes)
	for v := range c.sourceSide {
		var side uint8
		if solution.OnSourceSide(int32(v)) {
			side = 1
		}
		c.sourceSide[v] = side
	}
	if c.sourceSide[net.Source] == 0 || c.sourceSide[net.Sink] == 1 {
		return errors.New("the cut does not separate the source from the sink")
	}
	parallel.Run((*checking)(c), c.parts)
	total, err := c.addTallies()
	if err != nil {
		return err
	}
	for v := range int32(net.Nodes) {
		unbalanced := total.balances[v] != 0 || len(total.carries) > 0 && total.carries[v] != 0
		if unbalanced && v != net.Source && v != net.Sink {
			return fmt.Errorf("the flows into and out of node %d differ", v+1)
		}
	}
	if value := solution.Value(); value < 0 || value != total.balances[net.Sink] || total.carries[net.Sink] != 0 {
		return fmt.Errorf("the value is given as %d, but %d reaches the sink", value, total.balances[net.Sink])
	}
	return nil
}

// CheckSolver is Check for the solution of a solver that has solved net. It borrows memory that the solver
// no longer needs, so nothing else may use the solver meanwhile.
func (c *Checker) CheckSolver(net *flow.Network, solver *Solver) error {
	solution := solver.Solution()
	if solution == nil {
		return errors.New("the solver has no solution")
	}
	for part := range solver.layout.parts {
		c.tallies[part].balances = solver.layout.spare(part)
	}
	defer func() {
		for part := range solver.layout.parts {
			c.tallies[part].balances = nil
		}
	}()
	return c.Check(net, solution)
}

func (c *Checker) addTallies() (*tally, error) {
	total := &c.tallies[0]
	for part := 1; part < c.parts; part++ {
		other := &c.tallies[part]
		if total.err == nil {
			total.err = other.err
		}
		for v, balance := range other.balances {
			total.add(int32(v), balance)
		}
		for v, carry := range other.carries {
			total.carries[v] += carry
		}
	}
	return total, total.err
}

type checking Checker

func (c *checking) Do(part int) {
	t := &c.tallies[part]
	t.balances = memory.Zeroed(t.balances, c.net.Nodes)
	if t.carries == nil {
		t.carries = map[int32]int{}
	}
	clear(t.carries)
	first, end := parallel.Range(len(c.net.Arcs), part, c.parts)
	t.err = c.checkArcs(t, first, end)
}

func (c *checking) checkArcs(t *tally, first, end int) error {
	for ; first < end; first += len(t.flows) {
		flows := t.flows[:min(len(t.flows), end-first)]
		c.readFlows(first, flows)
		arcs := c.net.Arcs[first:][:len(flows)]
		count := listNotable(arcs, flows, c.sourceSide, &t.notable)
		for _, i := range t.notable[:count] {
			arc, amount, number := &arcs[i], flows[i], first+int(i)+1
			from, to := c.sourceSide[arc.Tail], c.sourceSide[arc.Head]
			switch {
			case amount < 0 || amount > arc.Capacity:
				return fmt.Errorf("arc %d carries %d, outside 0..%d", number, amount, arc.Capacity)
			case from == to:
			case from > to && amount != arc.Capacity:
				return fmt.Errorf("arc %d crosses the cut, but carries only %d of %d", number, amount, arc.Capacity)
			case from < to && amount != 0:
				return fmt.Errorf("arc %d carries %d back across the cut", number, amount)
			}
			t.add(arc.Head, amount)
			t.add(arc.Tail, -amount)
		}
	}
	return nil
}

// listNotable lists the arcs that have a flow or cross the cut, and returns their number. Nothing can be wrong
// with the others, which are most. A branch between the two would often be mispredicted.
func listNotable(arcs []flow.Arc, flows []int64, sourceSide []uint8, notable *[batch]uint8) (count int) {
	for i, amount := range flows[:len(arcs)] {
		notable[uint8(count)] = uint8(i)
		signs := amount | int64(sourceSide[arcs[i].Tail]^sourceSide[arcs[i].Head])
		count += int(uint64(signs|-signs) >> 63)
	}
	return count
}

func (c *checking) readFlows(first int, flows []int64) {
	if own, ok := c.solution.(engine); ok {
		own.flows(first, flows)
		return
	}
	for i := range flows {
		flows[i] = c.solution.Flow(first + i)
	}
}
