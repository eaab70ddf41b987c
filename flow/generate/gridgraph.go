package generate

import "github.com/solverfarm/solverfarm/flow"

// Gridgraph is the grid of Herrmann, Meyer, Ruzika, Schäfer and von der Warth, "A machine learning
// based algorithm selection method to solve the minimum cost flow problem" (2022). Arcs lead right and
// down, from the source to the first column, and from the last column to the sink. Unlike Resende's
// generator of that name it takes the supply as given, so an instance may be infeasible.
func Gridgraph() Generator[*flow.CostNetwork] {
	return minCostGenerator{
		Name: "gridgraph", Summary: "an acyclic grid between one source and one sink; may be infeasible",
		Parameters: []Parameter{count("rows", 1, "rows"), count("cols", 2, "columns"), totalSupply(), largestCost(), largestCapacity()},
		files:      []string{"network.go", "costnetwork.go", "gridgraph.go"},
		measure: func(v Values) (float64, float64, error) {
			rows, columns := v["rows"], v["cols"]
			nodes, arcs := rows*columns+2, 2*rows*columns+rows-columns
			return nodes, arcs, costsFit(nodes, arcs, v["supply"], v["cost"])
		},
		build: buildGridgraph,
	}
}

func buildGridgraph(v Values, size Size, random *random) *flow.CostNetwork {
	columns, mostCapacity, mostCost := v.int("cols"), v.int64("cap"), v.int64("cost")
	net, sink := newCostNetwork(size), size.Nodes-1
	net.Supply[0], net.Supply[sink] = v.int64("supply"), -v.int64("supply")
	add := func(tail, head int) {
		net.add(tail, head, random.between(1, mostCapacity), random.between(1, mostCost))
	}
	for node := 1; node < sink; node++ {
		if node+columns < sink {
			add(node, node+columns)
		}
		if node%columns == 0 {
			add(node, sink)
		} else {
			add(node, node+1)
		}
		if node%columns == 1 {
			add(0, node)
		}
	}
	return net.CostNetwork
}
