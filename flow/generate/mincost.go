package generate

import "github.com/solverfarm/solverfarm/flow"

// MinCost lists the generators of minimum-cost flow instances.
func MinCost() []Generator[*flow.CostNetwork] {
	return []minCostGenerator{
		CostNetgen(), Gridgen(), Goto(), Gridgraph(),
		CostRoads(), Transport(), Assignment(), EMD(), Tracking(),
	}
}
