package maxflow

import (
	"errors"
	"fmt"
	"math/bits"

	"github.com/solverfarm/solverfarm/flow"
	"github.com/solverfarm/solverfarm/flow/internal/memory"
)

// Check returns nil only if the solution's flow is feasible and has the value that it claims, and
// its cut has that capacity, which proves both optimal. It shares no logic with the solvers.
// The network must be valid. Errors number nodes and arcs from 1, as DIMACS files do.
func Check(net *flow.Network, solution Solution) error {
	return new(Checker).Check(net, solution)
}

// Checker is [Check] with memory that it keeps between calls. The zero value is ready for use.
type Checker struct {
	// A node's inflow less its outflow is balances + 2^64·carries: sums may pass 64 bits.
	balances   []uint64
	carries    []int32
	sourceSide []bool
}

// Check is the function [Check].
func (c *Checker) Check(net *flow.Network, solution Solution) error {
	c.balances = memory.Zeroed(c.balances, net.Nodes)
	c.carries = memory.Zeroed(c.carries, net.Nodes)
	c.sourceSide = memory.Zeroed(c.sourceSide, net.Nodes)
	for v := range c.sourceSide {
		c.sourceSide[v] = solution.OnSourceSide(int32(v))
	}
	if !c.sourceSide[net.Source] || c.sourceSide[net.Sink] {
		return errors.New("the cut does not separate the source from the sink")
	}
	for i, arc := range net.Arcs {
		amount := solution.Flow(i)
		switch from, to := c.sourceSide[arc.Tail], c.sourceSide[arc.Head]; {
		case amount < 0 || amount > arc.Capacity:
			return fmt.Errorf("arc %d carries %d, outside 0..%d", i+1, amount, arc.Capacity)
		case from && !to && amount != arc.Capacity:
			return fmt.Errorf("arc %d crosses the cut, but carries only %d of %d", i+1, amount, arc.Capacity)
		case to && !from && amount != 0:
			return fmt.Errorf("arc %d carries %d back across the cut", i+1, amount)
		}
		var carry uint64
		c.balances[arc.Head], carry = bits.Add64(c.balances[arc.Head], uint64(amount), 0)
		c.carries[arc.Head] += int32(carry)
		c.balances[arc.Tail], carry = bits.Sub64(c.balances[arc.Tail], uint64(amount), 0)
		c.carries[arc.Tail] -= int32(carry)
	}
	for v, balance := range c.balances {
		if (balance != 0 || c.carries[v] != 0) && v != int(net.Source) && v != int(net.Sink) {
			return fmt.Errorf("the flows into and out of node %d differ", v+1)
		}
	}
	if value := solution.Value(); value < 0 || uint64(value) != c.balances[net.Sink] || c.carries[net.Sink] != 0 {
		return fmt.Errorf("the value is given as %d, but %d reaches the sink", value, int64(c.balances[net.Sink]))
	}
	return nil
}
