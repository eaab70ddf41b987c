package generate

import (
	"errors"

	"github.com/solverfarm/solverfarm/flow"
	"github.com/solverfarm/solverfarm/flow/internal/memory"
)

type minCostGenerator = Generator[*flow.CostNetwork]

// costNetwork is a minimum-cost flow instance under construction.
type costNetwork struct{ *flow.CostNetwork }

func newCostNetwork(size Size) costNetwork {
	return costNetwork{&flow.CostNetwork{Supply: make([]int64, size.Nodes), Arcs: memory.Reserve[flow.CostArc](size.Arcs)}}
}

func (n costNetwork) add(tail, head int, capacity, cost int64) {
	n.Arcs = append(n.Arcs, flow.CostArc{Tail: int32(tail), Head: int32(head), Capacity: capacity, Cost: cost})
}

func totalSupply() Parameter { return capacity("supply", "total supply") }
func largestCost() Parameter { return whole("cost", 1, maxExact, "largest random cost") }

func leastCost() Parameter {
	return whole("mincost", 0, maxExact, "least random cost").withDefault(1)
}

func leastCapacity() Parameter {
	return whole("mincap", 0, maxExact, "least random capacity").withDefault(1)
}

// checkTerminalsAndRanges checks the parameters that netgen and gridgen share.
func checkTerminalsAndRanges(v Values, nodes float64) error {
	switch {
	case v["sources"]+v["sinks"] > nodes:
		return errors.New("there are more sources and sinks than nodes")
	case v["mincost"] > v["cost"]:
		return errors.New("mincost is above cost")
	case v["mincap"] > v["cap"]:
		return errors.New("mincap is above cap")
	}
	return nil
}

// costsFit refuses what might not be a valid CostNetwork. Its margin covers rounding.
func costsFit(nodes, arcs, supply, cost float64) error {
	if (nodes+1)*cost > flow.MaxPathCost || (supply+2)*max(arcs+2, nodes*cost) > flow.MaxTotal*0.99 {
		return errors.New("supply and cost are so large that the total cost could overflow 64 bits")
	}
	return nil
}
