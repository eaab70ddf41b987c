package flow

import (
	"errors"
	"fmt"
	"math"
)

// The largest network that 32-bit indices can address, with two residual arcs for each arc.
const (
	MaxNodes = 1<<30 - 1
	MaxArcs  = 1<<30 - 1
)

// ErrOverflow marks a network in which a solver's sums might not fit in 64 bits.
var ErrOverflow = errors.New("the capacities out of the source, or into the sink, add up to more than 2^63-1")

// Validate reports why the network is no maximum-flow instance that this library can solve.
func (n *Network) Validate() error {
	switch {
	case n.Nodes < 2 || n.Nodes > MaxNodes:
		return fmt.Errorf("%d nodes: want 2 to %d", n.Nodes, MaxNodes)
	case len(n.Arcs) > MaxArcs:
		return fmt.Errorf("%d arcs: want at most %d", len(n.Arcs), MaxArcs)
	case !n.has(n.Source) || !n.has(n.Sink) || n.Source == n.Sink:
		return fmt.Errorf("source %d and sink %d: want two different nodes below %d", n.Source, n.Sink, n.Nodes)
	}
	var totals TerminalTotals
	for i, arc := range n.Arcs {
		switch {
		case !n.has(arc.Tail) || !n.has(arc.Head):
			return fmt.Errorf("arc %d joins %d and %d: want nodes below %d", i, arc.Tail, arc.Head, n.Nodes)
		case arc.Capacity < 0:
			return fmt.Errorf("arc %d has the negative capacity %d", i, arc.Capacity)
		case !totals.Add(n, arc):
			return fmt.Errorf("arc %d: %w", i, ErrOverflow)
		}
	}
	return nil
}

func (n *Network) has(node int32) bool {
	return uint32(node) < uint32(n.Nodes)
}

// TerminalTotals adds up the capacities out of the source and into the sink. They bound every
// excess and deficit, so inner arcs may have any capacity.
type TerminalTotals struct {
	fromSource, intoSink uint64
}

// Merge adds other totals that fit, and reports whether the sums do.
func (t *TerminalTotals) Merge(other TerminalTotals) bool {
	t.fromSource += other.fromSource
	t.intoSink += other.intoSink
	return t.fromSource|t.intoSink <= math.MaxInt64
}

// Add counts an arc of net, and reports whether both totals still fit in an int64.
func (t *TerminalTotals) Add(net *Network, arc Arc) bool {
	if arc.Tail == net.Source {
		t.fromSource += uint64(arc.Capacity)
	}
	if arc.Head == net.Sink {
		t.intoSink += uint64(arc.Capacity)
	}
	return t.fromSource|t.intoSink <= math.MaxInt64
}
