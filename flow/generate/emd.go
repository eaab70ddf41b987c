package generate

import "github.com/solverfarm/solverfarm/flow"

// EMD is the earth mover's distance between two pictures under the L1 metric, which needs arcs only
// between neighbouring pixels: Ling and Okada, "An efficient earth mover's distance algorithm for
// robust histogram comparison" (2007).
func EMD() Generator[*flow.CostNetwork] {
	return minCostGenerator{
		Name: "emd", Summary: "earth mover's distance between two pictures, on their grid",
		Parameters: []Parameter{
			count("side", 1, "pixels along each side"),
			whole("mass", 1, 1e6, "mean mass of a pixel").withDefault(250),
			count("blobs", 1, "bright and dark patches along each side").withDefault(6),
		},
		files: []string{"network.go", "costnetwork.go", "field.go", "masses.go", "emd.go"},
		measure: func(v Values) (float64, float64, error) {
			nodes, arcs := v["side"]*v["side"], 4*v["side"]*(v["side"]-1)
			return nodes, arcs, costsFit(nodes, arcs, nodes*v["mass"], 1)
		},
		build: buildEMD,
	}
}

func buildEMD(v Values, size Size, random *random) *flow.CostNetwork {
	net, side := newCostNetwork(size), v.int("side")
	total := v.int64("mass") * int64(size.Nodes)
	for _, signed := range []int64{total, -total} {
		picture := newField(side, side, 1, side/v.int("blobs"), random)
		addMasses(net.Supply, signed, func(pixel int) int64 {
			return picture.at(pixel%side, pixel/side, 0) + random.between(1, fieldTop/10)
		})
	}
	join := func(a, b int) {
		net.add(a, b, total, 1)
		net.add(b, a, total, 1)
	}
	for pixel := range size.Nodes {
		if pixel%side+1 < side {
			join(pixel, pixel+1)
		}
		if pixel+side < size.Nodes {
			join(pixel, pixel+side)
		}
	}
	return net.CostNetwork
}
