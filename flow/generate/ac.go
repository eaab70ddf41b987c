package generate

import "github.com/solverfarm/solverfarm/flow"

// AC is Setubal and Waissi's dense acyclic network: an arc from each node to every later one.
func AC() Generator[*flow.Network] {
	return maxFlowGenerator{
		Name: "ac", Summary: "complete acyclic network with random capacities",
		Parameters: []Parameter{count("n", 2, "nodes"), largestCapacity()},
		files:      []string{"network.go", "ac.go"},
		measure: func(v Values) (float64, float64, error) {
			n := v["n"]
			return n, n * (n - 1) / 2, fits(n * v["cap"])
		},
		build: func(v Values, size Size, random *random) *flow.Network {
			most := v.int64("cap")
			return completeAcyclic(size, func(int, int) int64 { return random.between(1, most) })
		},
	}
}

// ACDenseSpecial is [AC] with unit capacities, except on the path through all nodes, which narrows
// towards its middle. Push-relabel takes cubic time on it.
func ACDenseSpecial() Generator[*flow.Network] {
	return maxFlowGenerator{
		Name: "ac_dense_special", Summary: "complete acyclic network, hard for push-relabel", Deterministic: true,
		Parameters: []Parameter{count("n", 2, "nodes")},
		files:      []string{"network.go", "ac.go"},
		measure: func(v Values) (float64, float64, error) {
			n := v["n"]
			return n, n * (n - 1) / 2, nil
		},
		build: func(_ Values, size Size, _ *random) *flow.Network {
			return completeAcyclic(size, func(tail, head int) int64 {
				if head != tail+1 {
					return 1
				}
				twiceOffCentre := int64(2*head - size.Nodes)
				return 1 + twiceOffCentre*twiceOffCentre/4
			})
		},
	}
}

func completeAcyclic(size Size, capacity func(tail, head int) int64) *flow.Network {
	net := newNetwork(size)
	for tail := range size.Nodes {
		for head := tail + 1; head < size.Nodes; head++ {
			net.add(tail, head, capacity(tail, head))
		}
	}
	return net.Network
}

// ACSparseSpecial is a wide path from which every node has a unit arc to the sink.
func ACSparseSpecial() Generator[*flow.Network] {
	return maxFlowGenerator{
		Name: "ac_sparse_special", Summary: "a path with a unit arc from each node to the sink", Deterministic: true,
		Parameters: []Parameter{count("n", 2, "nodes")},
		files:      []string{"network.go", "ac.go"},
		measure:    func(v Values) (float64, float64, error) { return v["n"], 2*v["n"] - 3, nil },
		build: func(_ Values, size Size, _ *random) *flow.Network {
			net := newNetwork(size)
			for node := range net.sink() {
				if node+1 < net.sink() {
					net.add(node, node+1, int64(size.Nodes))
				}
				net.add(node, net.sink(), 1)
			}
			return net.Network
		},
	}
}
