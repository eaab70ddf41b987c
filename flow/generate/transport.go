package generate

import "github.com/solverfarm/solverfarm/flow"

// Transport is discrete optimal transport between two clouds of weighted points, with an arc
// for every pair, at the squared distance (Kantorovich 1942).
func Transport() Generator[*flow.CostNetwork] {
	return minCostGenerator{
		Name: "transport", Summary: "dense optimal transport between two clouds of points",
		Parameters: []Parameter{
			count("sources", 1, "points with a supply"),
			count("sinks", 1, "points with a demand"),
			whole("mass", 1, 1e6, "mean mass of a point on the side that has more").withDefault(1000),
			dimensions(),
		},
		files: []string{"network.go", "costnetwork.go", "cloud.go", "masses.go", "transport.go"},
		measure: func(v Values) (float64, float64, error) {
			nodes, arcs := v["sources"]+v["sinks"], v["sources"]*v["sinks"]
			return nodes, arcs, costsFit(nodes, arcs, v["mass"]*max(v["sources"], v["sinks"]), farthest)
		},
		build: buildTransport,
	}
}

func buildTransport(v Values, size Size, random *random) *flow.CostNetwork {
	net, sources, sinks := newCostNetwork(size), v.int("sources"), v.int("sinks")
	total := v.int64("mass") * int64(max(sources, sinks))
	weight := func(int) int64 { return random.between(1, 100) }
	addMasses(net.Supply[:sources], total, weight)
	addMasses(net.Supply[sources:], -total, weight)
	from, to := cloud(sources, v.int("dims"), random), cloud(sinks, v.int("dims"), random)
	for tail, a := range from {
		for head, b := range to {
			net.add(tail, sources+head, total, a.squaredDistance(b))
		}
	}
	return net.CostNetwork
}
