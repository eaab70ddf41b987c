package generate

import (
	"errors"
	"fmt"

	"github.com/solverfarm/solverfarm/flow"
)

// CostNetgen is NETGEN (Klingman, Napier and Stutz 1974) for minimum-cost flow. It is always feasible:
// an arc of the skeleton can carry its source's whole supply, even if that is above cap.
func CostNetgen() Generator[*flow.CostNetwork] {
	return minCostGenerator{
		Name: "netgen", Summary: "random arcs around a skeleton of paths that makes it feasible",
		Parameters: []Parameter{
			count("n", 2, "nodes"), count("m", 1, "arcs"),
			count("sources", 1, "nodes with supply").withDefault(1),
			count("sinks", 1, "nodes with demand").withDefault(1),
			totalSupply(), largestCost(), largestCapacity(), leastCost(), leastCapacity(),
			count("tsources", 0, "sources that arcs may enter").withDefault(0),
			count("tsinks", 0, "sinks that arcs may leave").withDefault(0),
			whole("dear", 0, 100, "percentage of skeleton arcs at the largest cost").withDefault(100),
			whole("capacitated", 0, 100, "percentage of arcs whose capacity is not the total supply").withDefault(100),
		},
		files:   []string{"network.go", "costnetwork.go", "netgen.go", "costnetgen.go"},
		measure: measureCostNetgen,
		build:   buildCostNetgen,
	}
}

func costNetgenOf(v Values) netgen {
	return netgen{
		nodes: v.int("n"), arcs: v.int("m"), sources: v.int("sources"), sinks: v.int("sinks"),
		openSources: v.int("tsources"), openSinks: v.int("tsinks"), supply: v.int64("supply"),
	}
}

func measureCostNetgen(v Values) (nodes, arcs float64, err error) {
	g := costNetgenOf(v)
	nodes, arcs = v["n"], float64(g.mostArcs())
	err = checkTerminalsAndRanges(v, nodes)
	if err != nil {
		return 0, 0, err
	}
	switch {
	case g.openSources > g.sources || g.openSinks > g.sinks:
		return 0, 0, errors.New("tsources and tsinks may not be above sources and sinks")
	case g.supply < int64(g.sources):
		return 0, 0, errors.New("supply is below sources, each of which needs a unit")
	case g.arcs < g.nodes:
		return 0, 0, errors.New("m is below n")
	case v["m"] > g.possibleArcs():
		return 0, 0, fmt.Errorf("m is above %s, the number of possible arcs", plain(g.possibleArcs()))
	}
	return nodes, arcs, costsFit(nodes, arcs, v["supply"], v["cost"])
}

func buildCostNetgen(v Values, size Size, random *random) *flow.CostNetwork {
	g, net := costNetgenOf(v), newCostNetwork(Size{Arcs: size.Arcs})
	leastCost, mostCost := v.int64("mincost"), v.int64("cost")
	leastCapacity, mostCapacity := v.int64("mincap"), v.int64("cap")
	dear, capacitated := v.int("dear"), v.int("capacitated")
	chance := func(percent int) bool { return percent == 100 || random.below(100) < percent }
	net.Supply = g.build(random, func(tail, head int, load int64) {
		capacity, cost := max(load, leastCapacity), mostCost
		if !chance(capacitated) {
			capacity = g.supply
		} else if load == 0 {
			capacity = random.between(leastCapacity, mostCapacity)
		}
		if load == 0 || !chance(dear) {
			cost = random.between(leastCost, mostCost)
		}
		net.add(tail, head, capacity, cost)
	})
	return net.CostNetwork
}
