package flow

import (
	"errors"
	"fmt"
	"math"
)

// Unlimited is the Capacity of a CostArc that has no upper bound.
const Unlimited = math.MaxInt64

// Limits of a CostNetwork. Below them every intermediate value of a solver fits in 64 bits.
const (
	// MaxPathCost bounds (nodes + 1) × the largest absolute cost.
	MaxPathCost = 1 << 52
	// MaxTotal bounds the sum of all flows and the total cost.
	MaxTotal = 1 << 62
)

// CostArc leads from Tail to Head and carries from Lower to Capacity units, at Cost each.
type CostArc struct {
	Tail, Head            int32
	Lower, Capacity, Cost int64
}

// CostNetwork is a minimum-cost flow instance. Loops, parallel arcs, negative costs and negative
// bounds are allowed. Nothing in this library changes a CostNetwork that it is given.
type CostNetwork struct {
	// Supply has an entry for every node, counting from 0. A demand is a negative supply.
	Supply   []int64
	Arcs     []CostArc
	Notation Notation
}

// Extent says how large the numbers in a CostNetwork and in its solution can be.
type Extent struct {
	// Cost is the largest absolute cost.
	Cost int64
	// Flow exceeds, on every arc, what some optimal solution carries above the lower bound.
	// So it can stand in for any larger capacity.
	Flow int64
	// Forced says that some arc is a loop or has a lower bound other than 0.
	Forced bool
	// Gain says that some arc has a negative cost, and UnlimitedGain that such an arc has no upper bound.
	Gain, UnlimitedGain bool
}

// Validate returns the network's Extent, or says why it is malformed or could overflow 64 bits.
func (n *CostNetwork) Validate() (Extent, error) {
	nodes := len(n.Supply)
	if nodes > MaxNodes || len(n.Arcs) > MaxArcs {
		return Extent{}, fmt.Errorf("%d nodes and %d arcs: the limit is %d of each", nodes, len(n.Arcs), MaxArcs)
	}
	// The bounds are summed in floating point, which cannot wrap; the limits leave room for rounding.
	var supply, forced, forcedCost, gainful, finite, cost float64
	for _, s := range n.Supply {
		supply += math.Abs(float64(s))
	}
	var signs int64
	var loops, unlimitedGain bool
	for i := range n.Arcs {
		arc := &n.Arcs[i]
		if uint(arc.Tail) >= uint(nodes) || uint(arc.Head) >= uint(nodes) {
			return Extent{}, fmt.Errorf("arc %d joins nodes %d and %d, of only %d", i, arc.Tail, arc.Head, nodes)
		}
		if arc.Capacity < arc.Lower {
			return Extent{}, fmt.Errorf("arc %d has capacity %d, below its lower bound %d", i, arc.Capacity, arc.Lower)
		}
		signs |= arc.Cost
		loops = loops || arc.Tail == arc.Head
		price := math.Abs(float64(arc.Cost))
		if price > cost {
			cost = price
		}
		if arc.Lower != 0 {
			forced += math.Abs(float64(arc.Lower))
			forcedCost += math.Abs(float64(arc.Lower)) * price
		}
		if arc.Capacity == Unlimited {
			unlimitedGain = unlimitedGain || arc.Cost < 0
			continue
		}
		finite += arc.span()
		if arc.Cost < 0 {
			gainful += arc.span()
		}
	}
	if float64(nodes+1)*cost > MaxPathCost {
		return Extent{}, fmt.Errorf("a cost of %.0f on %d nodes could overflow 64 bits: (nodes + 1) × cost may be at most 2^52", cost, nodes)
	}
	// A solution splits into paths, which carry the supply, and negative cycles. Each of those
	// holds an arc of negative cost and, if there is an optimum, an arc of finite capacity.
	if unlimitedGain {
		gainful = finite
	}
	flow := (supply/2+forced+gainful)*(1+1e-6) + 2
	err := n.validateTotals(flow, cost, supply+2*forced, forcedCost)
	if err != nil {
		return Extent{}, err
	}
	return Extent{Cost: int64(cost), Flow: int64(flow), Forced: forced > 0 || loops, Gain: signs < 0, UnlimitedGain: unlimitedGain}, nil
}

// span is the distance between the bounds. The difference wraps to the right unsigned value.
func (a *CostArc) span() float64 { return float64(uint64(a.Capacity - a.Lower)) }

// validateTotals adds the worst that the arcs can do to the fixed parts of the total flow and cost.
func (n *CostNetwork) validateTotals(flow, cost, fixedFlow, fixedCost float64) error {
	if most := flow * float64(len(n.Arcs)); fixedFlow+most <= MaxTotal && fixedCost+most*cost <= MaxTotal {
		return nil
	}
	var flows, costs float64
	for i := range n.Arcs {
		most := min(n.Arcs[i].span(), flow)
		flows += most
		costs += most * math.Abs(float64(n.Arcs[i].Cost))
	}
	if fixedFlow+flows > MaxTotal || flow > MaxTotal {
		return errors.New("the flows could overflow 64 bits: supplies and usable capacities add up to more than 2^62")
	}
	if fixedCost+min(costs, flow*cost*float64(len(n.Supply))) > MaxTotal {
		return errors.New("the total cost could overflow 64 bits: costs × usable capacities add up to more than 2^62")
	}
	return nil
}
