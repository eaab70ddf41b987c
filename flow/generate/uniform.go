package generate

import (
	"errors"

	"github.com/solverfarm/solverfarm/flow"
)

// Random is Waissi's random network: m different arcs between random pairs of different nodes.
// A pair that is taken gives way to its reverse, if that is free.
func Random() Generator[*flow.Network] {
	return maxFlowGenerator{
		Name: "random", Summary: "arcs between random pairs of nodes",
		Parameters: []Parameter{count("n", 2, "nodes"), count("m", 1, "arcs"), largestCapacity()},
		files:      []string{"network.go", "uniform.go"}, scratchPerArc: 40,
		measure: func(v Values) (float64, float64, error) {
			n, m := v["n"], v["m"]
			if m > n*(n-1) {
				return 0, 0, errors.New("m is above n(n-1), the number of possible arcs")
			}
			return n, m, fits(min(n, m) * v["cap"])
		},
		build: buildRandom,
	}
}

func buildRandom(v Values, size Size, random *random) *flow.Network {
	n, most := size.Nodes, v.int64("cap")
	net := newNetwork(size)
	// Each entry holds the bits of 64 neighbouring pairs, which keeps dense networks' sets small.
	taken := make(map[int64]uint64, min(int64(size.Arcs), int64(n)*int64(n)/64))
	take := func(tail, head int) bool {
		pair := int64(tail)*int64(n) + int64(head)
		word, bit := taken[pair/64], uint64(1)<<(pair%64)
		if word&bit != 0 {
			return false
		}
		taken[pair/64] = word | bit
		net.add(tail, head, random.between(1, most))
		return true
	}
	for len(net.Arcs) < size.Arcs {
		tail, head := random.below(n), random.below(n)
		if tail != head && !take(tail, head) {
			take(head, tail)
		}
	}
	return net.Network
}
