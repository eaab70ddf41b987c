package generate

import (
	"errors"

	"github.com/solverfarm/solverfarm/flow"
)

// Netgen is NETGEN (Klingman, Napier and Stutz 1974) with one source and one sink: a wide path
// through all the nodes in random order, and random arcs around it. Unlike the original, it sends
// no arc back into the source. As there, a network has at most (n-1)(n-2) arcs, whatever m is.
func Netgen() Generator[*flow.Network] {
	return maxFlowGenerator{
		Name: "netgen", Summary: "random arcs around a wide path through all nodes",
		Parameters: []Parameter{
			count("n", 4, "nodes"), count("m", 4, "arcs"), largestCapacity(),
			whole("supply", 0, maxExact, "capacity of the path; 0 draws one below a million, as the original does").withDefault(0),
		},
		files: []string{"network.go", "netgen.go", "maxnetgen.go"},
		measure: func(v Values) (float64, float64, error) {
			n, m := v["n"], v["m"]
			if m < n || m > n*(n-1) {
				return 0, 0, errors.New("m is outside n..n(n-1)")
			}
			return n, min(m, (n-1)*(n-2)), fits(n*v["cap"] + v["supply"])
		},
		build: buildNetgen,
	}
}

func buildNetgen(v Values, size Size, random *random) *flow.Network {
	most, supply := v.int64("cap"), v.int64("supply")
	if supply == 0 {
		supply = drawSupply(random)
	}
	net := newNetwork(size)
	core := netgen{nodes: size.Nodes, arcs: size.Arcs, sources: 1, sinks: 1, supply: supply}
	core.build(random, func(tail, head int, capacity int64) {
		if capacity == 0 {
			capacity = random.between(1, most)
		}
		net.add(tail, head, capacity)
	})
	return net.Network
}

// drawSupply has the distribution of the path's capacity in the published instances, whose
// features depend on it more than on anything else.
func drawSupply(random *random) int64 {
	const half = 500_000
	supply := int64(half)
	if random.coin() {
		supply = random.between(1, half)
	}
	if random.coin() {
		supply += random.between(0, half-1)
	}
	return supply
}
