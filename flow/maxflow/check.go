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
	sourceSide []bool
	parts      int
	tallies    [parallel.MostParts]tally
}

// tally is the result of checking one part of the arcs.
type tally struct {
	// A node's inflow less its outflow is balances + 2^64·carries: sums may pass 64 bits.
	balances []int64
	carries  map[int32]int
	err      error
	// flows has those of the arcs in hand.
	flows [256]int64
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
		c.sourceSide[v] = solution.OnSourceSide(int32(v))
	}
	if !c.sourceSide[net.Source] || c.sourceSide[net.Sink] {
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
		arcs, sourceSide := c.net.Arcs[first:][:len(flows)], c.sourceSide
		for i, amount := range flows {
			arc := &arcs[i]
			from, to := sourceSide[arc.Tail], sourceSide[arc.Head]
			switch {
			case amount < 0 || amount > arc.Capacity:
				return fmt.Errorf("arc %d carries %d, outside 0..%d", first+i+1, amount, arc.Capacity)
			case from == to:
			case from && amount != arc.Capacity:
				return fmt.Errorf("arc %d crosses the cut, but carries only %d of %d", first+i+1, amount, arc.Capacity)
			case to && amount != 0:
				return fmt.Errorf("arc %d carries %d back across the cut", first+i+1, amount)
			}
			t.add(arc.Head, amount)
			t.add(arc.Tail, -amount)
		}
	}
	return nil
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
