package generate

import (
	"errors"

	"github.com/solverfarm/solverfarm/flow"
)

// CostRoads sends goods from depots to as many shops over a road map, in the least total time.
// It is infeasible where the streets around some of them are too narrow.
func CostRoads() Generator[*flow.CostNetwork] {
	return minCostGenerator{
		Name: "roads", Summary: "deliveries from depots to shops over a road map",
		Parameters: append(streetParameters(),
			count("depots", 1, "depots, and shops"),
			whole("amount", 1, 1e9, "what each sends or takes").withDefault(50)),
		files: []string{"network.go", "costnetwork.go", "streets.go", "costroads.go"},
		measure: func(v Values) (float64, float64, error) {
			nodes, arcs := v["side"]*v["side"], mostStreetArcs(v)
			if 2*v["depots"] > nodes {
				return 0, 0, errors.New("there are more depots and shops than crossings")
			}
			return nodes, arcs, costsFit(nodes, arcs, v["depots"]*v["amount"], longestStreet)
		},
		build: func(v Values, size Size, random *random) *flow.CostNetwork {
			net := newCostNetwork(size)
			for i, crossing := range random.sample(sequence(0, size.Nodes), 2*v.int("depots")) {
				net.Supply[crossing] = v.int64("amount") * int64(1-i%2*2)
			}
			eachStreet(v, random, func(s street) {
				net.add(s.from, s.to, s.capacity, s.time)
				net.add(s.to, s.from, s.capacity, s.time)
			})
			return net.CostNetwork
		},
	}
}
