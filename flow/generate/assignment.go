package generate

import (
	"errors"
	"slices"

	"github.com/solverfarm/solverfarm/flow"
)

// Assignment matches two clouds of points one to one, at the squared distance. Where a point has
// arcs to only some others, one of them belongs to a hidden perfect matching.
func Assignment() Generator[*flow.CostNetwork] {
	return minCostGenerator{
		Name: "assignment", Summary: "least-cost matching of two clouds of points",
		Parameters: []Parameter{
			count("n", 1, "points on each side"),
			count("degree", 0, "arcs from each point, or 0 for all n").withDefault(0),
			dimensions(),
		},
		files: []string{"network.go", "costnetwork.go", "cloud.go", "assignment.go"},
		measure: func(v Values) (float64, float64, error) {
			if v["degree"] > v["n"] {
				return 0, 0, errors.New("degree is above n")
			}
			nodes, arcs := 2*v["n"], v["n"]*float64(assignmentDegree(v))
			return nodes, arcs, costsFit(nodes, arcs, v["n"], farthest)
		},
		build: buildAssignment,
	}
}

func assignmentDegree(v Values) int {
	if v["degree"] == 0 {
		return v.int("n")
	}
	return v.int("degree")
}

func buildAssignment(v Values, size Size, random *random) *flow.CostNetwork {
	net, n, degree := newCostNetwork(size), v.int("n"), assignmentDegree(v)
	from, to := cloud(n, v.int("dims"), random), cloud(n, v.int("dims"), random)
	partners, pool := random.sample(sequence(0, n), n), sequence(0, n)
	var heads []int32
	for tail, partner := range partners {
		net.Supply[tail], net.Supply[n+tail] = 1, -1
		heads = append(heads[:0], random.sample(pool, degree)...)
		if !slices.Contains(heads, partner) {
			heads[0] = partner
		}
		slices.Sort(heads)
		for _, head := range heads {
			net.add(tail, n+int(head), 1, from[tail].squaredDistance(to[head]))
		}
	}
	return net.CostNetwork
}
