package features

import (
	"math"

	"github.com/solverfarm/solverfarm/flow"
)

// MinCostPaper has the 21 features of Herrmann, Meyer, Ruzika, Schäfer and von der Warth, "A machine
// learning based algorithm selection method to solve the minimum cost flow problem" (2022), and the
// number of demand nodes. Unlike the authors' program it counts parallel and antiparallel arcs, and
// among spanning trees of least cost takes one of least capacity, so the order of arcs has no effect.
// Lower bounds are ignored, and whatever depends on an unlimited capacity is undefined.
func MinCostPaper() Set[*flow.CostNetwork] {
	return Set[*flow.CostNetwork]{
		Name: "paper", Summary: "the 21 features of Herrmann et al., and the number of demand nodes",
		Columns: []string{
			"number_of_nodes", "number_of_arcs",
			"min_cost", "max_cost", "sum_cost", "mean_cost", "std_cost",
			"min_cap", "max_cap", "sum_cap", "mean_cap", "std_cap",
			"supply", "number_of_supply_nodes", "arcs_source_sink",
			"mst_sum_cost", "mst_mean_cost", "mst_std_cost",
			"mst_sum_cap", "mst_mean_cap", "mst_std_cap",
			"number_of_demand_nodes",
		},
		files:   []string{"mincost.go", "moments.go", "forest.go", "adjacency.go"},
		compute: minCostFeatures,
	}
}

func minCostFeatures(net *flow.CostNetwork) []float64 {
	var supply, sources, sinks float64
	source, sink := -1, -1
	for node := len(net.Supply) - 1; node >= 0; node-- {
		supply += math.Abs(float64(net.Supply[node])) / 2
		if net.Supply[node] > 0 {
			sources, source = sources+1, node
		} else if net.Supply[node] < 0 {
			sinks, sink = sinks+1, node
		}
	}
	cost, capacity := describeArcs(net.Arcs)
	treeCost, treeCapacity := describeArcs(spanningForest(net))
	costScale, flowScale := math.Pow10(net.Notation.CostDecimals), math.Pow10(net.Notation.FlowDecimals)
	return []float64{
		float64(len(net.Supply)), float64(len(net.Arcs)),
		cost.least / costScale, cost.most / costScale, cost.sum / costScale, cost.mean, cost.deviation,
		capacity.least / flowScale, capacity.most / flowScale, capacity.sum / flowScale, capacity.mean, capacity.deviation,
		supply / flowScale, sources, fewestArcs(net, source, sink),
		treeCost.sum / costScale, treeCost.mean, treeCost.deviation,
		treeCapacity.sum / flowScale, treeCapacity.mean, treeCapacity.deviation,
		sinks,
	}
}

func describeArcs(arcs []flow.CostArc) (cost, capacity description) {
	costs, capacities := newMoments(), newMoments()
	for i := range arcs {
		costs.add(arcs[i].Cost)
		capacities.add(arcs[i].Capacity)
	}
	cost, capacity = costs.describe(), capacities.describe()
	if nan := math.NaN(); capacities.most == flow.Unlimited {
		capacity = description{capacity.least, nan, nan, nan, nan}
		if capacities.least == flow.Unlimited {
			capacity.least = nan
		}
	}
	return cost, capacity
}

// fewestArcs is the length of a shortest directed path, or NaN if there is none or an end is -1.
func fewestArcs(net *flow.CostNetwork, source, sink int) float64 {
	if source < 0 || sink < 0 {
		return math.NaN()
	}
	g, nodesOnPath := newAdjacency(net), make([]int32, len(net.Supply))
	nodesOnPath[source] = 1
	for queue := append(make([]int32, 0, len(net.Supply)), int32(source)); len(queue) > 0; queue = queue[1:] {
		node := queue[0]
		for _, arc := range g.from(node) {
			head := net.Arcs[arc].Head
			if int(head) == sink {
				return float64(nodesOnPath[node])
			}
			if nodesOnPath[head] == 0 {
				nodesOnPath[head] = nodesOnPath[node] + 1
				queue = append(queue, head)
			}
		}
	}
	return math.NaN()
}
