package features

import (
	"math"

	"github.com/solverfarm/solverfarm/flow"
)

// MinCostQuick has features for picking a solver in about a microsecond. It reads the supplies and a sample of the arcs.
// It leaves out the network's shape, from which a model learns to recognise its training families and misjudges others.
//
// supply is the sum of the positive supplies, and load is that over the typical capacity. load_per_node and
// load_per_terminal divide it by the nodes, and by those with a supply or a demand. cost is the geometric mean of 1 + the
// absolute cost, less 1, and cost_spread is the standard deviation of its binary logarithm. A capacity counts from its
// lower bound, and only up to the total supply. An arc with a negative cost or a lower bound adds one typical capacity to
// supply, and two terminals.
func MinCostQuick() Set[*flow.CostNetwork] {
	return Set[*flow.CostNetwork]{
		Name: "quick", Summary: "cheap estimates from the supplies and a sample of the arcs",
		Columns: []string{"nodes", "arcs", "supply", "load", "load_per_node", "load_per_terminal", "cost", "cost_spread"},
		files:   []string{"mincost_quick.go", "sample.go"},
		compute: quickMinCostFeatures,
	}
}

func quickMinCostFeatures(net *flow.CostNetwork) []float64 {
	var supply, terminals float64
	for _, amount := range net.Supply {
		if amount != 0 {
			supply, terminals = supply+float64(max(amount, 0)), terminals+1
		}
	}
	var costs, capacities magnitudes
	var forced float64
	usable := uint64(max(supply, 1))
	for arc := range sample(net.Arcs) {
		costs.add(math.Abs(float64(arc.Cost)) + 1)
		capacities.add(float64(int64(max(min(uint64(arc.Capacity-arc.Lower), usable), 1))))
		// Flow starts on such an arc, and must be routed on as if it were a supply.
		if arc.Cost < 0 || arc.Lower != 0 {
			forced++
		}
	}
	nodes, arcs := float64(len(net.Supply)), float64(len(net.Arcs))
	if forced > 0 {
		forced *= arcs / costs.count
		supply, terminals = supply+forced*capacities.typical(), min(terminals+2*forced, nodes)
	}
	load := supply / capacities.typical()
	return []float64{nodes, arcs, supply, load, load / nodes, load / max(terminals, 1), costs.typical() - 1, costs.spread()}
}
