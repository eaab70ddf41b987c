package generate

import (
	"github.com/solverfarm/solverfarm/flow"
	"github.com/solverfarm/solverfarm/flow/internal/memory"
)

type maxFlowGenerator = Generator[*flow.Network]

// network is a maximum-flow instance under construction.
type network struct{ *flow.Network }

// newNetwork makes the first node the source and the last the sink.
func newNetwork(size Size) network {
	return network{&flow.Network{Nodes: size.Nodes, Sink: int32(size.Nodes - 1), Arcs: memory.Reserve[flow.Arc](size.Arcs)}}
}

func (n network) add(tail, head int, capacity int64) {
	n.Arcs = append(n.Arcs, flow.Arc{Tail: int32(tail), Head: int32(head), Capacity: capacity})
}

// addPair adds two opposite arcs next to each other, so that solvers can store them as one.
func (n network) addPair(a, b int, forwards, backwards int64) {
	n.add(a, b, forwards)
	n.add(b, a, backwards)
}

func (n network) sink() int { return int(n.Sink) }

// count describes a parameter that the numbers of nodes and arcs grow with.
func count(name string, least float64, summary string) Parameter {
	return whole(name, least, flow.MaxArcs, summary)
}

// capacity describes a parameter that bounds capacities.
func capacity(name, summary string) Parameter {
	return whole(name, 1, maxExact, summary)
}

func largestCapacity() Parameter {
	return capacity("cap", "largest random capacity")
}

// fits checks a bound on the capacity at a terminal. Its margin covers the bound's rounding.
func fits(total float64) error {
	if total > 9.2e18 {
		return flow.ErrOverflow
	}
	return nil
}
