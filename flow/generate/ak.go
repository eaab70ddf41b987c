package generate

import "github.com/solverfarm/solverfarm/flow"

// AK is the family of Cherkassky and Goldberg, "On implementing the push-relabel method for the
// maximum flow problem" (1997). One half takes push-relabel quadratic time, the other Dinic's method.
func AK() Generator[*flow.Network] {
	return maxFlowGenerator{
		Name: "ak", Summary: "Cherkassky and Goldberg's hard case for push-relabel and Dinic", Deterministic: true,
		Parameters: []Parameter{
			count("k", 2, "length of the paths"),
			capacity("cap", "capacity of the four terminal arcs").withDefault(1e6),
		},
		files:   []string{"network.go", "ak.go"},
		measure: func(v Values) (float64, float64, error) { return 4*v["k"] + 6, 6*v["k"] + 7, nil },
		build:   buildAK,
	}
}

func buildAK(v Values, size Size, _ *random) *flow.Network {
	k, terminal := v.int("k"), v.int64("cap")
	net := newNetwork(size)
	net.Sink = 1
	upper, lower, nested, last := 2, k+3, 2*k+4, size.Nodes-1
	for i := range k {
		net.add(upper+i, upper+i+1, int64(k+1-i))
		net.add(upper+i, lower, 1)
	}
	net.add(upper+k, lower+k, 1)
	net.add(upper+k, lower, 1)
	for i := range k {
		net.add(lower+i, lower+i+1, int64(k+1))
	}
	for node := nested; node < last; node++ {
		net.add(node, node+1, int64(k))
	}
	for i := range k {
		net.add(nested+i, last-i, 1)
	}
	net.add(0, upper, terminal)
	net.add(0, nested, terminal)
	net.add(lower+k, net.sink(), terminal)
	net.add(last, net.sink(), terminal)
	return net.Network
}
