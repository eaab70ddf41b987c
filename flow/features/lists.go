package features

import "github.com/solverfarm/solverfarm/flow"

// MaxFlow lists the feature sets for maximum flow. The first is the default.
func MaxFlow() []Set[*flow.Network] {
	return []Set[*flow.Network]{MaxFlowPaper(), MaxFlowPublished(), MaxFlowQuick()}
}

// MinCost lists the feature sets for minimum-cost flow. The first is the default.
func MinCost() []Set[*flow.CostNetwork] {
	return []Set[*flow.CostNetwork]{MinCostPaper(), MinCostQuick(), MinCostRoutes()}
}
